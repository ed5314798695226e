package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestNothingOutlivesAKilledRun(t *testing.T) {
	const victimVariable = "DRLATCH_SANDBOX_TEST_FIFO"
	if fifo := os.Getenv(victimVariable); fifo != "" {
		h, err := newHost()
		Must(t, err)
		_, err = h.start("server", nil, "sh", "-c", `exec >"$1"; pwd; exec sleep 120`, "sh", fifo)
		Must(t, err)
		time.Sleep(time.Minute)
		Must(t, h.close())

		return
	}

	// The server holds the pipe's other end, so the pipe ends exactly when the server does.
	fifo := filepath.Join(t.TempDir(), "fifo")
	Must(t, exec.CommandContext(t.Context(), "mkfifo", fifo).Run())
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")

	victim.Env = append(os.Environ(), victimVariable+"="+fifo)
	Must(t, victim.Start())

	pipe, err := os.Open(fifo)
	Must(t, err)

	defer pipe.Close()

	dir, err := bufio.NewReader(pipe).ReadString('\n')
	Must(t, err)

	Must(t, victim.Process.Kill())
	_ = victim.Wait()
	ended := make(chan error, 1)

	go func() {
		_, err := io.Copy(io.Discard, pipe)
		ended <- err
	}()

	select {
	case err := <-ended:
		Must(t, err)
	case <-time.After(waitTimeout):
		t.Fatal("the server outlived the run")
	}

	if _, err := os.Stat(strings.TrimSpace(dir)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the state folder is left behind (%v)", err)
	}
}

func isolateCache(t *testing.T) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
}

func TestCachedFetchesOnceAndNeverTrustsAnInterruptedFetch(t *testing.T) {
	isolateCache(t)

	var fetches atomic.Int32

	interrupted := errors.New("interrupted")

	fetch := func(prefix string) error {
		err := errors.Join(os.MkdirAll(filepath.Join(prefix, "bin"), 0o700), os.WriteFile(filepath.Join(prefix, "bin", "tool"), nil, 0o700))

		if fetches.Add(1) == 1 {
			return interrupted
		}

		return err
	}
	if _, err := cached(t.Context(), "tool", []string{"tool"}, fetch); !errors.Is(err, interrupted) {
		t.Fatalf("got %v, want the fetch's error", err)
	}

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := cached(t.Context(), "tool", []string{"tool"}, fetch); err != nil {
				t.Error(err)
			}
		})
	}

	group.Wait()

	if got := fetches.Load(); got != 2 {
		t.Errorf("fetched %d times, want the interrupted one and one more", got)
	}
}

func TestAssetsTakesKubebuilderAssetsOrNamesWhatItLacks(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", dir)

	for _, name := range controlPlane {
		if _, err := Assets(t.Context(), io.Discard); err == nil || !strings.HasSuffix(err.Error(), name) {
			t.Errorf("got %v, want an error that names %s", err, name)
		}

		Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o700))
	}

	if got, err := Assets(t.Context(), io.Discard); got != dir || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, dir)
	}
}

func TestModuleBuildIsStampedWithItsRelease(t *testing.T) {
	module, err := os.ReadFile("../../hack/kubernetes/go.mod")
	Must(t, err)

	if want := "k8s.io/kubernetes v" + moduleKubernetes; !strings.Contains(string(module), want) {
		t.Errorf("hack/kubernetes/go.mod does not require %s", want)
	}
}

func TestOverrideFlags(t *testing.T) {
	got := overrideFlags([]string{"serve", "--enable=webhooks,dr", "--leader-elect"},
		[]string{"--enable=quota", "--enable=dr"}, []string{"--leader-elect=false"})
	if want := []string{"serve", "--enable=quota", "--enable=dr", "--leader-elect=false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAlarming(t *testing.T) {
	for line, want := range map[string]bool{
		`{"error":"secrets is forbidden: User \"` + OperatorUser + `\" cannot list resource"}`:             true,
		`is forbidden: user "` + OperatorUser + `" (groups=["x"]) is attempting to grant RBAC permissions`: true,
		"panic: runtime error":         true,
		`{"msg":"Observed a panic"}`:   true,
		"WARNING: DATA RACE":           true,
		`User \"klusterlet\" cannot x`: false,
		"is forbidden: unable to create new content in namespace x because it is being terminated": false,
	} {
		if got := alarming.MatchString("before\n" + line + "\nafter"); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}

func TestSumSeries(t *testing.T) {
	const text = "# HELP a help\na{rule=\"x y\",to=\"1\"} 2\na{subrule=\"x y\",to=\"1\"} 3\nab 7\n"
	for want, labels := range map[float64][]string{5: {`to="1"`}, 2: {`rule="x y"`, `to="1"`}} {
		if got, err := SumSeries(text, "a", labels...); got != want || err != nil {
			t.Errorf("%v: got %v, %v, want %v", labels, got, err, want)
		}
	}

	if _, err := SumSeries(text, "a", `to="2"`); !errors.Is(err, ErrNoSeries) {
		t.Errorf("got %v, want ErrNoSeries", err)
	}
}

func loneStore(t *testing.T) *Store {
	t.Helper()

	h, err := newHost()
	Must(t, err)

	s := &Sandbox{host: h}

	t.Cleanup(func() { Must(t, s.Stop()) })
	store, err := s.NewStore(t.Context(), "s3")
	Must(t, err)

	return store
}

func TestStoreFaults(t *testing.T) {
	store := loneStore(t)
	list := func(timeout time.Duration) error {
		_, err := fetch(t.Context(), &http.Client{Timeout: timeout}, fmt.Sprintf("%s/%s", store.Endpoint, store.Bucket))

		return err
	}

	store.Hang()

	if err := list(100 * time.Millisecond); !os.IsTimeout(err) {
		t.Errorf("a hung store gave %v, want a timeout", err)
	}

	store.Kill()

	if err := list(waitTimeout); err == nil || os.IsTimeout(err) {
		t.Errorf("a killed store gave %v, want a refused connection", err)
	}

	Must(t, store.Restore(t.Context()))
	Must(t, list(waitTimeout))
}

func TestAStoreGetsItsPortWhileProcessesStart(t *testing.T) {
	store := loneStore(t)

	started := make(chan error, 1)

	go func() {
		var err error
		for i := 0; i < 100 && err == nil; i++ {
			err = exec.CommandContext(t.Context(), "true").Run()
		}

		started <- err
	}()

	for len(started) == 0 {
		store.Kill()
		Must(t, store.Restore(t.Context()))
	}

	Must(t, <-started)
}
