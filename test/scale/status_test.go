package scale

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

// BenchmarkStatus times the real binary's `status -A` over settled applications, from its start to its exit.
func BenchmarkStatus(b *testing.B) {
	const applications, runs = 1000, 5

	ctx := b.Context()
	box, err := sandbox.Start(ctx, sandbox.Options{HubKinds: upstream.Kinds})
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, box.Stop()) })

	names := make([]string, applications)
	for i := range names {
		names[i] = appName(i)
	}

	sandbox.Must(b, upstream.Store(ctx, box.Hub, upstream.Hub(names...)))

	var (
		took []time.Duration
		cpu  time.Duration
	)

	for range runs {
		cmd, start := box.Hub.Command(ctx, box.Binary, "status", "-A"), time.Now()
		out, err := cmd.CombinedOutput()

		took = append(took, time.Since(start))

		if rows := bytes.Count(out, []byte(" yes")); err != nil || rows != applications {
			b.Fatalf("%d applications can fail over: %v\n%.1000s", rows, err, out)
		}

		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}

	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[runs/2].Seconds(), "median-s")
	b.ReportMetric(took[runs-1].Seconds(), "slowest-s")
	b.ReportMetric(cpu.Seconds()/runs, "cpu-s")
}
