package scale

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/test/sandbox"
)

// BenchmarkHistory times the real binary's `history -A`, from its start to its exit.
func BenchmarkHistory(b *testing.B) {
	const records, runs = 10000, 5

	ctx := b.Context()
	box, err := sandbox.Start(ctx, sandbox.Options{HubKinds: []string{"DRRecord"}})
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, box.Stop()) })

	now, second := metav1.Now(), metav1.Duration{Duration: time.Second}
	wait := v1alpha1.Wait{Reason: "WaitForReadiness", Message: "Waiting for the volumes to be restored on west", Length: second}

	sandbox.Must(b, inParallel(records, func(i int) error {
		return box.Hub.Create(ctx, &v1alpha1.DRRecord{
			ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.RamenNamespace, Name: fmt.Sprint("record-", i)},
			Spec: v1alpha1.DRRecordSpec{
				DRPC: appName(i / 10), Action: v1alpha1.Failover, OrderedBy: "admin", From: "east", To: "west", SchedulingInterval: "5m",
				Ordered: now, Placed: &now, Up: &now, CleanedUp: &now, LastSync: &now, RecoveryTime: &second, RecoveryPoint: &second,
				Waits: []v1alpha1.Wait{wait, wait, wait}, Outcome: v1alpha1.Completed,
			},
		})
	}))

	var took []float64

	for range runs {
		start := time.Now()
		out, err := box.Hub.Command(ctx, box.Binary, "history", "-A").CombinedOutput()

		took = append(took, time.Since(start).Seconds())

		if rows := bytes.Count(out, []byte("Completed")); err != nil || rows != records {
			b.Fatalf("%d records are listed: %v\n%.1000s", rows, err, out)
		}
	}

	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[runs/2], "median-s")
	b.ReportMetric(took[runs-1], "slowest-s")
}
