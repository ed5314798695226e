package scale

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

// BenchmarkUnprotected times the real binary's `unprotected`, from its start to its exit. One API server is both the hub
// and the cluster, which its policy lists, and none of its PVCs is protected, so that each gets a row and a remedy.
func BenchmarkUnprotected(b *testing.B) {
	const namespaces, each, runs = 500, 20, 5

	ctx := b.Context()
	box, err := sandbox.Start(ctx, sandbox.Options{HubKinds: sandbox.With(upstream.Kinds, "VolumeReplicationGroup")})
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, box.Stop()) })

	hub := upstream.Hub()
	hub.Policies[0].Spec.DRClusters = []string{box.Hub.Name, "west"}
	sandbox.Must(b, upstream.Store(ctx, box.Hub, hub))

	var group errgroup.Group

	group.SetLimit(16)

	for i := range namespaces {
		sandbox.Must(b, box.Hub.EnsureNamespace(ctx, appName(i)))

		for j := range each {
			group.Go(func() error { return box.Hub.Create(ctx, standin.Claim(appName(i), fmt.Sprint("data-", j), "block")) })
		}
	}

	sandbox.Must(b, group.Wait())

	var took []time.Duration

	for range runs {
		cmd, start := box.Hub.Command(ctx, box.Binary, "unprotected", "--contexts", box.Hub.Name), time.Now()
		out, err := cmd.CombinedOutput()

		took = append(took, time.Since(start))

		if rows := bytes.Count(out, []byte("no DRPC")); err != nil || rows != namespaces*each {
			b.Fatalf("%d PVCs are listed: %v\n%.1000s", rows, err, out)
		}
	}

	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[runs/2].Seconds(), "median-s")
	b.ReportMetric(took[runs-1].Seconds(), "slowest-s")
}
