package scale

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/agents"
)

func randomUpTo(limit time.Duration) time.Duration { return rand.N(limit) }

// recoveryRig times one application after another, against agents that keep the real pace.
type recoveryRig struct {
	*testing.B

	sb *sandbox.Sandbox
}

// BenchmarkRecovery reports the slowest of a few runs of each action, and the storage's own share of it as the floor. With
// the variables of `make conformance`, it runs Ramen's operator and OCM's work agent in place of their stand-ins.
func BenchmarkRecovery(b *testing.B) {
	const runs = 4

	ctx, r := b.Context(), newRecoveryRig(b)
	east := r.sb.Cluster("east")

	apps := make([]sandbox.App, 2*runs)
	for i := range apps {
		apps[i].Name = appName(i)
		sandbox.Must(b, r.sb.CreateApp(ctx, apps[i]))
	}

	r.time("protect", 0, apps, func(app sandbox.App) error { return r.sb.Hub.Create(ctx, app.DRPC()) }, r.completed)
	r.settle(apps, ramen.Deployed)

	failOver := r.order(`{"spec":{"action":"Failover","failoverCluster":"west"}}`)

	sandbox.Must(b, east.Site.Disconnect(ctx))
	r.time("failover", 1, apps[:runs], failOver, r.placedOn("west"))

	east.S3.Hang()
	r.await(func() error { return r.storeIsUnreachable("east") })
	r.time("failover-hung-store", 1, apps[runs:], failOver, r.placedOn("west"))

	sandbox.Must(b, east.Restore(ctx))
	r.settle(apps, ramen.FailedOver)

	r.time("relocation", 2, apps[:runs], r.order(`{"spec":{"action":"Relocate","preferredCluster":"east"}}`), r.placedOn("east"))
	r.settle(apps[:runs], ramen.Relocated)

	r.time("disable", 0, apps[:runs], func(app sandbox.App) error { return r.sb.Hub.Delete(ctx, app.DRPC()) }, r.gone)
	b.ReportMetric(0, "ns/op")
}

func newRecoveryRig(b *testing.B) *recoveryRig {
	b.Helper()

	options := sandbox.Options{Clusters: []string{"east", "west"}, Volumes: true, Paced: true}

	if os.Getenv("DRLATCH_RAMEN") != "" {
		programs, err := sandbox.ProgramsFromEnvironment()
		sandbox.Must(b, err)

		options.Programs = programs
	}

	sb, err := sandbox.Start(b.Context(), options)
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, errors.Join(sb.Check(), sb.Stop())) })

	_, err = sb.Hub.Install(b.Context(), "hub")
	sandbox.Must(b, errors.Join(err, sb.SetUpDR(b.Context())))

	r := &recoveryRig{B: b, sb: sb}
	r.await(func() error {
		var policy ramen.DRPolicy

		err := sb.Hub.Get(b.Context(), client.ObjectKey{Name: sandbox.Policy}, &policy)
		if err != nil || len(policy.Status.Async.PeerClasses) < 2 {
			return errors.Join(err, errors.New("the policy lacks a class"))
		}

		return nil
	})

	return r
}

func (r *recoveryRig) await(check func() error) {
	r.Helper()

	ctx, cancel := context.WithTimeout(r.Context(), 4*time.Minute)
	defer cancel()

	sandbox.Must(r, sandbox.Wait(ctx, check))
}

func (r *recoveryRig) settle(apps []sandbox.App, phase ramen.DRState) {
	r.Helper()

	for _, app := range apps {
		r.await(func() error { return r.sb.Settled(r.Context(), app, phase) })
	}
}

// time pauses before each run, so that the runs meet the agents' polls at different moments.
func (r *recoveryRig) time(name string, storageSteps int, apps []sandbox.App, start, done func(sandbox.App) error) {
	r.Helper()

	var seconds []float64

	for _, app := range apps {
		time.Sleep(3*time.Second + randomUpTo(time.Second))

		began := time.Now()

		sandbox.Must(r, start(app))
		r.await(func() error { return done(app) })

		seconds = append(seconds, time.Since(began).Seconds())
	}

	r.Logf("%s: %.1f", name, seconds)
	r.ReportMetric(slices.Max(seconds), name+"-s")
	r.ReportMetric(float64(storageSteps)*agents.StorageStep.Seconds(), name+"-floor-s")
}

func (r *recoveryRig) order(patch string) func(sandbox.App) error {
	return func(app sandbox.App) error {
		return r.sb.Hub.Patch(r.Context(), app.DRPC(), client.RawPatch(types.MergePatchType, []byte(patch)))
	}
}

func (r *recoveryRig) completed(app sandbox.App) error {
	var drpc ramen.DRPlacementControl
	if err := r.sb.Hub.Get(r.Context(), app.Key(), &drpc); err != nil || drpc.Status.Progression != ramen.ProgressionCompleted {
		return errors.Join(err, fmt.Errorf("%s is not Completed: %v", app.Name, drpc.Status.Conditions))
	}

	return nil
}

func (r *recoveryRig) gone(app sandbox.App) error {
	if err := r.sb.Hub.Get(r.Context(), app.Key(), app.DRPC()); !apierrors.IsNotFound(err) {
		return errors.Join(err, errors.New(app.Name+" is still there"))
	}

	return nil
}

func (r *recoveryRig) placedOn(cluster string) func(sandbox.App) error {
	return func(app sandbox.App) error {
		if count, err := countPlaced(r.Context(), r.sb.Hub, cluster, client.InNamespace(app.Name)); count == 0 {
			return errors.Join(err, errors.New(app.Name+" is not placed on "+cluster), r.completed(app))
		}

		return nil
	}
}

func (r *recoveryRig) storeIsUnreachable(name string) error {
	var cluster ramen.DRCluster

	err := r.sb.Hub.Get(r.Context(), client.ObjectKey{Name: name}, &cluster)
	if err == nil && !meta.IsStatusConditionFalse(cluster.Status.Conditions, wire.ConditionS3Reachable) {
		return errors.New("the probe has not failed yet")
	}

	return err
}

func countPlaced(ctx context.Context, hub client.Reader, cluster string, where ...client.ListOption) (count int, err error) {
	var list clusterv1beta1.PlacementDecisionList

	err = hub.List(ctx, &list, where...)

	for i := range list.Items {
		if slices.ContainsFunc(list.Items[i].Status.Decisions, func(d clusterv1beta1.ClusterDecision) bool {
			return d.ClusterName == cluster && d.Reason != wire.DecisionRetained
		}) {
			count++
		}
	}

	return count, err
}

// BenchmarkDeadSite fails every application over at once, to a cluster whose agents keep the real pace. The floor is the
// work agent's: two requests to update each VRG, and one to read it back.
func BenchmarkDeadSite(b *testing.B) {
	deadSite(b, []int{300, 1000}, 1)
}

// BenchmarkTiers is BenchmarkDeadSite for businesses of three tiers. A tier is up once it is placed, so all that this takes
// beyond that benchmark is the cost of the order itself.
func BenchmarkTiers(b *testing.B) {
	deadSite(b, []int{1000}, 3)
}

func deadSite(b *testing.B, sizes []int, tiers int) {
	b.Helper()
	bySize(b, sizes, func(b *testing.B, count int) {
		ctx, r := b.Context(), newHubRig(b, nil)
		r.setUpPair()
		sandbox.Must(b, forEachApp(count, r.prepare))
		sandbox.Must(b, inParallel(count, func(i int) error {
			// The last tier is ordered first, which makes the most applications wait.
			app := sandbox.App{Name: appName(i)}
			if earlier := i + (count+tiers-1)/tiers; earlier < count {
				app.After = appName(earlier)
			}

			return r.sb.Hub.Create(ctx, app.DRPC())
		}))
		r.awaitSettled(count, ramen.Deployed)
		r.awaitIdle()

		west := r.pace("west")
		east := &clusterv1.ManagedCluster{}
		sandbox.Must(b, r.sb.Hub.Get(ctx, client.ObjectKey{Name: "east"}, east))
		meta.RemoveStatusCondition(&east.Status.Conditions, clusterv1.ManagedClusterConditionAvailable)
		sandbox.Must(b, r.sb.Hub.Status().Update(ctx, east))

		// The hub has long seen the outage by the time that someone orders the failover.
		time.Sleep(5*time.Second + time.Duration(count)*15*time.Millisecond)

		pid := r.operator.Replicas()[0].PID()
		began, cpu, requests := time.Now(), cpuTime(b, pid), west.requests.Load()

		sandbox.Must(b, forEachApp(count, r.failOver))

		for placed := 0; placed < count && time.Since(began) < 10*time.Minute; time.Sleep(200 * time.Millisecond) {
			var err error

			placed, err = countPlaced(ctx, r.cache, "west")
			sandbox.Must(b, err)
		}

		b.ReportMetric(time.Since(began).Seconds(), "placed-s")
		b.ReportMetric(3*float64(count)/agents.WorkRequestsPerSecond, "floor-s")
		b.ReportMetric(float64(west.requests.Load()-requests)/float64(count), "agent-requests/app")
		b.ReportMetric((cpuTime(b, pid) - cpu).Seconds(), "cpu-s")

		writes, _ := r.requests(began)
		b.Logf("until the last is placed, for each application: %s", tally(writes, count))
	})
}
