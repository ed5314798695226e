package scale

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/test/sandbox"
)

// BenchmarkForeignWorks compares drlatch's peak memory at start-up with and without works of 32 KiB that are not Ramen's.
func BenchmarkForeignWorks(b *testing.B) {
	bySize(b, []int{3000}, func(b *testing.B, count int) {
		ctx, r := b.Context(), newHubRig(b, nil)
		r.setUpPair()
		r.awaitIdle()

		without := peakMiB(b, r.operator.Replicas()[0].PID())

		r.stopClusters()
		sandbox.Must(b, r.sb.Hub.EnsureNamespace(ctx, "elsewhere"))

		payload := &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "payload"},
			Data:       map[string]string{"text": strings.Repeat("x", 32<<10)},
		}

		sandbox.Must(b, inParallel(count, func(i int) error {
			work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: "elsewhere", Name: fmt.Sprint("foreign-", i)}}
			work.Spec.Workload.Manifests = []workv1.Manifest{{RawExtension: runtime.RawExtension{Object: payload}}}

			return r.sb.Hub.Create(ctx, work)
		}))

		restartErr := r.operator.Restart(ctx)
		_, err := r.operator.Leader(ctx)
		sandbox.Must(b, errors.Join(restartErr, err))
		r.awaitIdle()

		with := peakMiB(b, r.operator.Replicas()[0].PID())
		b.ReportMetric(with, "peak-MiB")
		b.ReportMetric((with-without)*1024/float64(count), "KiB/work")
	})
}
