package scale

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

// repository returns a hub's worth of YAML documents: for each application a DRPC, its Placement, its VRG and its work.
func repository(b *testing.B, objects int) []string {
	b.Helper()

	var documents, application []string

	asYAML := func(object writes.Object) string {
		text, err := yaml.JSONToYAML(object)
		sandbox.Must(b, err)

		return string(text)
	}

	for _, object := range writes.SoundHub()[:5] {
		documents = append(documents, asYAML(object))
	}

	vrg := writes.VRG("spec: {s3Profiles: [east, west]}")
	for _, object := range []writes.Object{writes.Placement("shop"), writes.DRPC("shop"), vrg, writes.Work(vrg)} {
		application = append(application, asYAML(object))
	}

	for i := 0; len(documents) < objects; i++ {
		documents = append(documents, strings.ReplaceAll(application[i%len(application)], "shop", appName(i/len(application))))
	}

	return documents
}

// BenchmarkCheck runs the binary's `check` over objects in each of the forms that they come in.
func BenchmarkCheck(b *testing.B) {
	binary, err := sandbox.Binary(b.Context())
	sandbox.Must(b, err)

	for _, objects := range []int{1000, 10_000, 50_000} {
		documents, dir := repository(b, objects), b.TempDir()
		save := func(name, text string) { sandbox.Must(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }

		var list strings.Builder

		sandbox.Must(b, os.Mkdir(filepath.Join(dir, "folder"), 0o700))

		for i, document := range documents {
			save(fmt.Sprintf("folder/%d.yaml", i), document)
			list.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n")
		}

		stream := strings.Join(documents, "---\n")
		save("stream.yaml", stream)
		save("list.yaml", "apiVersion: v1\nkind: List\nitems:\n"+list.String())
		save("flipped.yaml", strings.ReplaceAll(stream, "replicationID: r1", "replicationID: ''"))

		for _, form := range []struct{ name, args, summary string }{
			{"stream", "stream.yaml", " 0 refusals, 0 warnings"},
			{"list", "list.yaml", " 0 refusals, 0 warnings"},
			{"folder", "folder", " 0 refusals, 0 warnings"},
			{"against-all-refused", "flipped.yaml --against stream.yaml", fmt.Sprintf(" %d refusals", objects/2-3)},
		} {
			b.Run(fmt.Sprintf("objects=%d/%s", objects, form.name), func(b *testing.B) {
				command := exec.CommandContext(b.Context(), binary, strings.Fields("check "+form.args)...)
				command.Dir = dir
				timeCheck(b, command, form.summary)
			})
		}
	}
}

// timeCheck samples the peak memory while the command runs: what wait reports would include that of this process.
func timeCheck(b *testing.B, command *exec.Cmd, summary string) {
	b.Helper()

	var (
		output  bytes.Buffer
		peakKiB float64
	)

	command.Stdout, command.Stderr = &output, &output
	start, done := time.Now(), make(chan error)

	sandbox.Must(b, command.Start())

	go func() { done <- command.Wait() }()

	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(5 * time.Millisecond):
			// The file goes when the process does.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(peak, &peakKiB)
		}
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "cpu-s")
	b.ReportMetric(peakKiB/1024, "peak-MiB")

	if tail := output.Bytes()[max(0, output.Len()-300):]; !bytes.Contains(tail, []byte(summary)) {
		b.Fatalf("want %q, got %s", summary, tail)
	}
}
