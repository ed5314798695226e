package objectstore

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const seaweedFSVersion = "4.18"

// TestSeaweedFS runs against a real S3 server, which checks signatures and grants.
func TestSeaweedFS(t *testing.T) {
	endpoint := startSeaweedFS(t)
	store := newBucket(t, endpoint, "probed")

	t.Run("probe", func(t *testing.T) {
		must(t, store.Probe(t.Context()))
		put(t, store, "object", "content")
		must(t, store.Probe(t.Context()))

		wantFailure(t, open(t, profileOf(endpoint, "nowhere"), testKeys).Probe(t.Context()), BucketMissing)

		for _, keys := range []ramenconfig.Keys{
			{ID: testKeys.ID, Secret: []byte("mistyped")},
			{ID: []byte("unknown"), Secret: testKeys.Secret},
			{ID: []byte("other-team"), Secret: []byte("other-secret")},
		} {
			wantFailure(t, open(t, profileOf(endpoint, "probed"), keys).Probe(t.Context()), KeysRefused)
		}
	})
	t.Run("read a VRG", func(t *testing.T) { testReadVRG(t, endpoint) })
	t.Run("fill", func(t *testing.T) { testFill(t, endpoint) })
}

// findWeed takes SeaweedFS from PATH, or installs it from conda-forge into the user's cache.
func findWeed(t *testing.T) string {
	t.Helper()

	if weed, err := exec.LookPath("weed"); err == nil {
		return weed
	}

	cache, err := os.UserCacheDir()
	must(t, err)

	prefix := filepath.Join(cache, "drlatch", "seaweedfs-"+seaweedFSVersion)

	weed := filepath.Join(prefix, "bin", "weed")
	if _, err := exec.LookPath(weed); err == nil {
		return weed
	}

	if _, err := exec.LookPath("micromamba"); err != nil {
		const message = "this test needs SeaweedFS: put weed on PATH, or micromamba to install it"
		if os.Getenv("CI") == "true" {
			t.Fatal(message)
		}

		t.Skip(message)
	}

	output, err := exec.CommandContext(t.Context(), "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "seaweedfs="+seaweedFSVersion).CombinedOutput()
	if err != nil {
		t.Fatalf("installing SeaweedFS: %v\n%s", err, output)
	}

	return weed
}

func freePorts(t *testing.T, names ...string) map[string]int {
	t.Helper()

	ports := map[string]int{}

	for _, name := range names {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")

		must(t, err)
		defer func() { must(t, listener.Close()) }() // Only at the end, so that no port is given twice.

		ports[name] = int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	}

	return ports
}

// startSeaweedFS tries again if the server exits, since another process can take a port before it does.
func startSeaweedFS(t *testing.T) string {
	t.Helper()

	weed := findWeed(t)
	for attempt := 1; ; attempt++ {
		endpoint, err := runSeaweedFS(t, weed)
		if err == nil {
			return endpoint
		}

		if attempt == 3 {
			t.Fatal(err)
		}
	}
}

func runSeaweedFS(t *testing.T, weed string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	identities := fmt.Sprintf(`{"identities": [
		{"name": "ramen", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]},
		{"name": "other", "credentials": [{"accessKey": "other-team", "secretKey": "other-secret"}], "actions": ["List:other"]}
	]}`, testKeys.ID, testKeys.Secret)
	must(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))

	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=400", "-volume.minFreeSpace=1MiB",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
	}

	ports := freePorts(t, "master.port", "master.port.grpc", "volume.port", "volume.port.grpc",
		"filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc")
	for name, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", name, port))
	}

	logPath := filepath.Join(dir, "log")
	logFile, err := os.Create(logPath)
	must(t, err)

	running, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	server := exec.CommandContext(running, weed, args...)
	server.Dir, server.Stdout, server.Stderr = dir, logFile, logFile
	server.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	must(t, server.Start())

	exited := make(chan struct{})

	go func() {
		_ = server.Wait() // It is killed in the end, so it never exits cleanly.
		_ = logFile.Close()

		stop()
		close(exited)
	}()

	t.Cleanup(func() {
		<-exited

		for _, part := range []string{"master", "volume", "filer", "s3"} {
			// No flag moves these sockets, and not every part makes one.
			_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[part+".port.grpc"]))
		}

		if output, _ := os.ReadFile(logPath); t.Failed() {
			t.Logf("SeaweedFS logged:\n%s", output)
		}
	})

	// It answers before it can store, and just after its start it stores in the first bucket alone.
	endpoint := fmt.Sprintf("http://127.0.0.1:%d", ports["s3.port"])
	client := open(t, profileOf(endpoint, "first"), testKeys).client
	stores := func(ctx context.Context, bucket string) bool {
		_ = client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}) // The upload shows whether it worked.
		_, err := client.PutObject(ctx, bucket, "object", strings.NewReader("x"), 1, minio.PutObjectOptions{})

		return err == nil
	}

	err = wait.PollUntilContextTimeout(running, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return stores(ctx, "first") && stores(ctx, "second"), nil
	})
	if err != nil {
		stop()

		return "", fmt.Errorf("SeaweedFS did not start: %w", err)
	}

	return endpoint, nil
}
