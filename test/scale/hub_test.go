package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

// phase is a thing that a user asks of every application at once.
type phase struct {
	name string
	ask  func(r *hubRig, app string) error
	ends ramen.DRState
}

var phases = []phase{{"protect", (*hubRig).protect, ramen.Deployed}, {"failover", (*hubRig).failOver, ramen.FailedOver}}

func (p phase) run(r *hubRig, count int) {
	sandbox.Must(r, forEachApp(count, func(app string) error { return p.ask(r, app) }))
	r.awaitSettled(count, p.ends)
}

func bySize(b *testing.B, sizes []int, run func(b *testing.B, count int)) {
	b.Helper()

	for _, count := range sizes {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			run(b, count)
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkApplications protects applications, fails them all over, and then watches the settled hub.
func BenchmarkApplications(b *testing.B) {
	bySize(b, []int{100, 1000, 5000}, func(b *testing.B, count int) {
		r := newHubRig(b, nil)
		r.setUpPair()
		sandbox.Must(b, forEachApp(count, r.prepare))
		r.awaitIdle()

		for _, p := range phases {
			c := r.measure(p.name, func() { p.run(r, count) })
			b.ReportMetric(c.elapsed.Seconds(), p.name+"-s")
			b.ReportMetric(c.cpu.Seconds(), p.name+"-cpu-s")
			b.ReportMetric(c.apiServerCPU.Seconds(), p.name+"-apiserver-cpu-s")
			b.ReportMetric(float64(len(c.writes))/float64(count), p.name+"-writes/app")
			b.ReportMetric(float64(len(c.reads))/float64(count), p.name+"-reads/app")
			b.Logf("%s, for each application: %s", p.name, tally(slices.Concat(c.writes, c.reads), count))
		}

		b.ReportMetric(peakMiB(b, r.operator.Replicas()[0].PID()), "peak-MiB")
		r.measureSettled()
	})
}

func (r *hubRig) measureSettled() {
	idle := r.measure("idle", func() { time.Sleep(5 * time.Second) })
	r.ReportMetric(float64(len(idle.writes)), "idle-writes")

	app, at := sandbox.App{Name: appName(0)}, time.Now().Add(time.Second).Truncate(time.Second)
	synced := r.measure("sync", func() {
		r.clusters.sync("west", app.Name, at)
		sandbox.Eventually(r, func() error {
			var drpc ramen.DRPlacementControl
			if err := r.cache.Get(r.Context(), app.Key(), &drpc); err != nil || drpc.Status.LastGroupSyncTime.Time.Equal(at) {
				return err
			}

			return errors.New("the DRPC lacks the new sync time")
		})
	})
	r.ReportMetric(float64(len(synced.writes)), "sync-writes")

	start := time.Now()

	sandbox.Must(r, r.operator.Restart(r.Context()))
	_, err := r.operator.Leader(r.Context())
	sandbox.Must(r, err)
	r.awaitIdle()
	writes, _ := r.requests(start)
	pid := r.operator.Replicas()[0].PID()
	r.ReportMetric(float64(len(writes)), "restart-writes")
	r.ReportMetric(cpuTime(r, pid).Seconds(), "restart-cpu-s")
	r.ReportMetric(peakMiB(r, pid), "restart-peak-MiB")

	if all := slices.Concat(idle.writes, writes); len(all) > 0 {
		r.Logf("the settled hub wrote: %s", tally(all, 1))
	}
}

// BenchmarkFloor records every write that a sample of applications causes, whether drlatch, the user or a managed
// cluster sends it. It then sends the same writes for as many applications as BenchmarkApplications has, straight to
// an API server with no operator, no webhook and no watcher.
func BenchmarkFloor(b *testing.B) {
	const sample = 100

	bySize(b, []int{100, 1000}, func(b *testing.B, count int) {
		record := &recorder{}
		r := newHubRig(b, record)
		r.setUpPair()
		sandbox.Must(b, forEachApp(sample, r.prepare))

		scripts := map[string]script{}

		for _, p := range phases {
			p.run(r, sample)
			r.awaitIdle()

			scripts[p.name] = record.take()
		}

		r.stopClusters()
		ctx, hub := b.Context(), r.sb.Hub
		direct, err := newSender(hub.Config)
		sandbox.Must(b, errors.Join(err, r.operator.Stop(ctx),
			hub.DeleteAllOf(ctx, &admissionregistrationv1.ValidatingWebhookConfiguration{}),
			hub.DeleteAllOf(ctx, &admissionregistrationv1.MutatingWebhookConfiguration{})))

		replays := make([]replay, count)
		sandbox.Must(b, inParallel(count, func(i int) error {
			replays[i] = replay{from: appName(i % sample), to: appName(sample + i), versions: map[string]string{}}

			return r.prepare(replays[i].to)
		}))

		for _, p := range phases {
			start, cpu, writes := time.Now(), cpuTime(b, hub.APIServerPID()), 0
			sandbox.Must(b, inParallel(count, func(i int) error { return replays[i].play(ctx, direct, scripts[p.name]) }))
			b.ReportMetric(time.Since(start).Seconds(), p.name+"-s")
			b.ReportMetric((cpuTime(b, hub.APIServerPID()) - cpu).Seconds(), p.name+"-apiserver-cpu-s")

			for _, recorded := range scripts[p.name] {
				writes += len(recorded)
			}

			b.ReportMetric(float64(writes)/sample, p.name+"-all-writes/app")
		}
	})
}

// BenchmarkFailoverGoesFirst fails one application over just after many others were asked to deploy.
func BenchmarkFailoverGoesFirst(b *testing.B) {
	bySize(b, []int{1000}, func(b *testing.B, count int) {
		r := newHubRig(b, nil)
		r.setUpPair()
		sandbox.Must(b, errors.Join(forEachApp(count, r.prepare), r.prepare(urgentApp), r.protect(urgentApp)))
		r.awaitSettled(1, ramen.Deployed)
		sandbox.Must(b, forEachApp(count, r.protect))

		start := time.Now()

		sandbox.Must(b, r.failOver(urgentApp))
		sandbox.Eventually(b, func() error {
			var list clusterv1beta1.PlacementDecisionList
			if err := r.sb.Hub.List(b.Context(), &list, client.InNamespace(urgentApp)); err != nil {
				return err
			}

			if !slices.ContainsFunc(list.Items[0].Status.Decisions, func(d clusterv1beta1.ClusterDecision) bool { return d.ClusterName == "west" }) {
				return errors.New("the application is not placed on west")
			}

			return nil
		})
		b.ReportMetric(time.Since(start).Seconds(), "placed-s")

		deployed, _ := r.settled(ramen.Deployed)
		b.ReportMetric(float64(count-deployed), "still-deploying")
	})
}

// BenchmarkKeyRotation puts each cluster in a policy with each of the next two in a ring, so five need each key.
// Keys travel by ManifestWork here: by Policy, a rotation is one write whatever the number of clusters.
func BenchmarkKeyRotation(b *testing.B) {
	bySize(b, []int{100}, func(b *testing.B, count int) {
		ctx, r := b.Context(), newHubRig(b, nil, "--secret-transport=manifestwork")
		name := func(i int) string { return fmt.Sprintf("cluster-%03d", (i+count)%count) }
		server, err := r.sb.NewStore(ctx, "shared")
		sandbox.Must(b, err)

		stores := make([]*sandbox.Store, count)
		for i := range stores {
			stores[i] = &sandbox.Store{Profile: "s3-" + name(i), Endpoint: server.Endpoint, Bucket: server.Bucket}
			sandbox.Must(b, r.sb.Hub.Create(ctx, stores[i].Secret()))
		}

		sandbox.Must(b, r.sb.Hub.Create(ctx, sandbox.HubConfigMap(sandbox.RamenConfig(stores...))))
		setUp := r.measure("setup", func() {
			sandbox.Must(b, inParallel(count, func(i int) error { return r.join(name(i), stores[i].Profile) }))
			sandbox.Must(b, inParallel(2*count, func(i int) error {
				return r.sb.Hub.Create(ctx, sandbox.DRPolicy(fmt.Sprint("policy-", i), sandbox.Interval, name(i/2), name(i/2+1+i%2)))
			}))
			r.awaitDelivered(count)
		})
		b.ReportMetric(setUp.cpu.Seconds(), "setup-cpu-s")
		b.ReportMetric(float64(len(setUp.writes))/float64(count), "setup-writes/cluster")
		b.Logf("setup, for each cluster: %s", tally(setUp.writes, count))

		rotation := r.measure("rotation", func() {
			secret := stores[0].Secret()
			secret.Data[wire.KeySecretAccessKey] = []byte("rotated")
			sandbox.Must(b, r.sb.Hub.Update(ctx, secret))
		})

		written := clustersWritten(rotation.writes)
		if want := []string{name(0), name(1), name(2), name(-2), name(-1)}; !slices.Equal(written, want) {
			b.Errorf("the rotation wrote to %v, want %v", written, want)
		}

		b.ReportMetric(float64(len(written)), "clusters-written")
		b.ReportMetric(float64(len(rotation.writes)), "writes")
		b.ReportMetric(rotation.cpu.Seconds(), "cpu-s")
		b.ReportMetric(peakMiB(b, r.operator.Replicas()[0].PID()), "peak-MiB")
		b.Logf("rotation: %s", tally(rotation.writes, 1))
	})
}

func clustersWritten(writes []sandbox.Request) []string {
	var clusters []string

	for _, w := range writes {
		switch w.Object.Resource {
		case "drclusters":
			clusters = append(clusters, w.Object.Name)
		case "manifestworks", "managedclusterviews", "managedclusteraddons":
			clusters = append(clusters, w.Object.Namespace)
		}
	}

	slices.Sort(clusters)

	return slices.Compact(clusters)
}

func (r *hubRig) awaitDelivered(want int) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Minute)
	defer cancel()

	sandbox.Must(r, sandbox.Wait(ctx, func() error {
		var list ramen.DRClusterList
		if err := r.cache.List(ctx, &list); err != nil || len(list.Items) < want {
			return errors.Join(errors.New("not every DRCluster is listed"), err)
		}

		for _, cluster := range list.Items {
			for _, kind := range []string{wire.ConditionS3ProfilesDelivered, ramen.DRClusterValidated} {
				if !meta.IsStatusConditionTrue(cluster.Status.Conditions, kind) {
					return fmt.Errorf("%s is not %s: %v", cluster.Name, kind, cluster.Status.Conditions)
				}
			}
		}

		return nil
	}))
}
