package scale

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

const (
	volumesPerUsage    = 50
	usagesPerNamespace = 10
	volumeBytes        = 1 << 20
)

// supervisor is a cluster of volumes, and a watch on the usages that they are charged to.
type supervisor struct {
	*testing.B

	hub    *sandbox.Cluster
	client client.WithWatch
	events watch.Interface
	// used holds each usage's total as the watch last showed it.
	used map[client.ObjectKey]cns.Quantity
}

// BenchmarkQuota measures the quota component's memory, how soon a change shows, and what a burst costs.
func BenchmarkQuota(b *testing.B) {
	for _, usages := range []int{100, 1000} {
		b.Run(fmt.Sprintf("volumes=%d", usages*volumesPerUsage), func(b *testing.B) {
			s := newSupervisor(b, usages)
			b.ReportMetric(0, "ns/op")

			operator, err := s.hub.Deploy(b.Context(), "quota")
			sandbox.Must(b, err)

			start := time.Now()
			replica, err := operator.AddReplica(b.Context())
			sandbox.Must(b, err)

			for i := range usages {
				s.await(i, volumesPerUsage*volumeBytes)
			}

			b.ReportMetric(time.Since(start).Seconds(), "first-totals-s")

			s.measureLatency(usages)
			s.measureBurst()
			b.ReportMetric(peakMiB(b, replica.PID()), "peak-MiB")
			sandbox.Must(b, operator.Check())
		})
	}
}

func newSupervisor(b *testing.B, usages int) *supervisor {
	ctx := b.Context()
	box, err := sandbox.Start(ctx, sandbox.Options{HubKinds: sandbox.SupervisorKinds})
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, box.Stop()) })

	scheme := kube.NewScheme()
	_, err = kube.RegisterCNS(box.Hub.Config, scheme)
	sandbox.Must(b, err)
	c, err := client.NewWithWatch(box.Hub.Config, client.Options{Scheme: scheme})
	sandbox.Must(b, err)

	sandbox.Must(b, box.Hub.EnsureNamespace(ctx, syncer.DriverNamespace))

	for i := 0; i < usages; i += usagesPerNamespace {
		sandbox.Must(b, box.Hub.EnsureNamespace(ctx, nthUsage(i).Namespace))
	}

	sandbox.Must(b, inParallel(usages, func(i int) error { return c.Create(ctx, nthUsage(i)) }))
	sandbox.Must(b, inParallel(usages*volumesPerUsage, func(i int) error { return c.Create(ctx, nthVolume(i%usages, i/usages)) }))

	// A watch from the latest version would wait for word of progress, which etcd 3.4 does not give.
	events, err := c.Watch(ctx, &cns.StoragePolicyUsageList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	sandbox.Must(b, err)
	b.Cleanup(events.Stop)

	return &supervisor{B: b, hub: box.Hub, client: c, events: events, used: map[client.ObjectKey]cns.Quantity{}}
}

func nthUsage(i int) *cns.StoragePolicyUsage {
	return syncer.Usage(fmt.Sprintf("tenant-%03d", i/usagesPerNamespace), fmt.Sprintf("class-%d", i%usagesPerNamespace))
}

// nthVolume has a name as long as a real volume's ID.
func nthVolume(usage, n int) *cns.VolumeInfo {
	u := nthUsage(usage)

	return syncer.Volume(u.Namespace, fmt.Sprintf("%012d-%012d", usage, n), u.Spec.StorageClassName, cns.QuantityOf(volumeBytes))
}

func (s *supervisor) resize(usage, n int, bytes int64) error {
	patch := fmt.Appendf(nil, `{"spec":{"aggregatedsnapshotsize":%q}}`, cns.QuantityOf(bytes))

	return s.client.Patch(s.Context(), nthVolume(usage, n), client.RawPatch(types.MergePatchType, patch))
}

func (s *supervisor) await(usage int, bytes int64) {
	key, want, deadline := client.ObjectKeyFromObject(nthUsage(usage)), cns.QuantityOf(bytes), time.After(2*time.Minute)
	for s.used[key] != want {
		select {
		case event := <-s.events.ResultChan():
			changed, ok := event.Object.(*cns.StoragePolicyUsage)
			if !ok {
				s.Fatalf("the watch ended: %v", event.Object)
			}

			s.used[client.ObjectKeyFromObject(changed)] = changed.Status.QuotaUsage.Used
		case <-deadline:
			s.Fatalf("%s shows %q, want %s", key, s.used[key], want)
		}
	}
}

// measureLatency times single changes, from the volume's write being answered to the new total reaching a watcher.
func (s *supervisor) measureLatency(usages int) {
	const changes = 300

	took := make([]time.Duration, changes)
	for i := range changes {
		usage, extra := i%usages, int64(i+1)
		sandbox.Must(s, s.resize(usage, 0, volumeBytes+extra))

		start := time.Now()

		s.await(usage, volumesPerUsage*volumeBytes+extra)

		took[i] = time.Since(start)
	}

	slices.Sort(took)
	s.ReportMetric(took[changes/2].Seconds()*1000, "p50-ms")
	s.ReportMetric(took[changes*99/100].Seconds()*1000, "p99-ms")
}

// measureBurst changes all the volumes of one usage at once, and counts the writes that follow.
func (s *supervisor) measureBurst() {
	start := time.Now()

	sandbox.Must(s, inParallel(volumesPerUsage, func(n int) error { return s.resize(0, n, 2*volumeBytes) }))
	s.await(0, 2*volumesPerUsage*volumeBytes)
	writes, err := s.hub.Writes(start)
	sandbox.Must(s, err)
	s.ReportMetric(float64(len(writes)), fmt.Sprintf("writes-per-%d-changes", volumesPerUsage))
}
