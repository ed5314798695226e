package scale

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

// urgentApp is the one that fails over while the others deploy.
const urgentApp = "urgent"

// hubRig is the hub overlay on a real API server, with managed clusters in memory.
type hubRig struct {
	*testing.B
	sb       *sandbox.Sandbox
	operator *sandbox.Operator
	clusters *memoryClusters
	cache    cache.Cache
	user     sender
	pprof    string
	// stopClusters also ends the rig's own watches.
	stopClusters func()
}

// newHubRig starts everything. If there is a recorder, every party's writes pass through it.
func newHubRig(b *testing.B, record *recorder, args ...string) *hubRig {
	b.Helper()
	// Real clusters have CPUs of their own, so this process should take as little of the hub's as it can.
	usual := debug.SetGCPercent(400)

	b.Cleanup(func() { debug.SetGCPercent(usual) })
	ctx := b.Context()
	sb, err := sandbox.Start(ctx, sandbox.Options{})
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, errors.Join(sb.Check(), sb.Stop())) })
	r := &hubRig{B: b, sb: sb}
	r.operator, err = sb.Hub.Deploy(ctx, "hub")
	sandbox.Must(b, err)

	config := sb.Hub.Config

	if record != nil {
		r.operator.Proxy = record.intercept
		config, err = sb.Hub.Proxy(record.intercept)
		sandbox.Must(b, err)
	}

	r.user, err = newSender(config)
	sandbox.Must(b, err)
	r.startClusters()
	r.operator.Args = append(r.profilingArgs(), args...)
	_, err = r.operator.AddReplica(ctx)
	sandbox.Must(b, err)

	return r
}

func (r *hubRig) startClusters() {
	ctx, cancel := context.WithCancel(r.Context())

	var running sync.WaitGroup

	r.stopClusters = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(r.stopClusters)

	var err error

	config := rest.CopyConfig(r.sb.Hub.Config)
	config.Wrap(kube.NormalizeDurations)
	r.cache, err = cache.New(config, cache.Options{Scheme: sandbox.Scheme, DefaultUnsafeDisableDeepCopy: new(true)})
	sandbox.Must(r, err)

	r.clusters = newMemoryClusters(r.cache, r.user, urgentApp)
	for kind, isView := range map[client.Object]bool{&workv1.ManifestWork{}: false, &view.ManagedClusterView{}: true} {
		informer, err := r.cache.GetInformer(ctx, kind)
		sandbox.Must(r, err)

		add := func(obj any) { r.clusters.add(task{client.ObjectKeyFromObject(obj.(client.Object)), isView}) }
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(old, obj any) {
			if old.(client.Object).GetGeneration() != obj.(client.Object).GetGeneration() {
				add(obj)
			}
		}})
		sandbox.Must(r, err)
	}

	running.Go(func() { r.complain(r.cache.Start(ctx)) })
	running.Go(func() { r.clusters.run(ctx, r.complain) })
	r.cache.WaitForCacheSync(ctx)
}

func (r *hubRig) complain(err error) {
	if err != nil {
		r.Error(err)
	}
}

// join adds an available cluster and its DRCluster.
func (r *hubRig) join(name, profile string) error {
	ctx, hub := r.Context(), r.sb.Hub

	cluster := &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1.ManagedClusterSpec{HubAcceptsClient: true}}
	if err := errors.Join(hub.EnsureNamespace(ctx, name), hub.Create(ctx, cluster)); err != nil {
		return err
	}

	cluster.Status.ClusterClaims = []clusterv1.ManagedClusterClaim{{Name: "id.k8s.io", Value: standin.ClusterID(name)}}
	cluster.Status.Conditions = []metav1.Condition{
		met(clusterv1.ManagedClusterConditionJoined, "Joined", 0), met(clusterv1.ManagedClusterConditionAvailable, "Available", 0),
	}

	return errors.Join(hub.Status().Update(ctx, cluster), hub.Create(ctx, sandbox.DRCluster(name, profile)))
}

// setUpPair makes the policy that applications use, and waits until they can.
func (r *hubRig) setUpPair() {
	ctx, policy := r.Context(), sandbox.DRPolicy(sandbox.Policy, sandbox.Interval, "east", "west")
	sandbox.Must(r, errors.Join(r.sb.Hub.Create(ctx, sandbox.HubConfigMap(sandbox.RamenConfig())),
		r.join("east", wire.NoS3), r.join("west", wire.NoS3), r.sb.Hub.Create(ctx, policy)))
	sandbox.Eventually(r, func() error {
		if err := r.sb.Hub.Get(ctx, client.ObjectKeyFromObject(policy), policy); err != nil {
			return err
		}

		if len(policy.Status.Async.PeerClasses) == 0 || !meta.IsStatusConditionTrue(policy.Status.Conditions, ramen.DRPolicyValidated) {
			return fmt.Errorf("the policy is not ready: %v", policy.Status)
		}

		return nil
	})
}

// prepare creates what an application has before anyone protects it.
func (r *hubRig) prepare(app string) error {
	return errors.Join(r.sb.Hub.EnsureNamespace(r.Context(), app), r.sb.Hub.Create(r.Context(), sandbox.App{Name: app}.Placement()))
}

func drpcsPath(app string) string {
	return "/apis/" + ramen.GroupVersion.String() + "/namespaces/" + app + "/drplacementcontrols"
}

func (r *hubRig) protect(app string) error {
	drpc := sandbox.App{Name: app}.DRPC()
	drpc.SetGroupVersionKind(ramen.GroupVersion.WithKind("DRPlacementControl"))
	_, err := r.user.send(r.Context(), write{http.MethodPost, drpcsPath(app), "application/json", toJSON(drpc)})

	return err
}

func (r *hubRig) failOver(app string) error {
	_, err := r.user.send(r.Context(), write{
		http.MethodPatch, drpcsPath(app) + "/" + app, mergePatch, []byte(`{"spec":{"action":"Failover","failoverCluster":"west"}}`),
	})

	return err
}

func forEachApp(count int, do func(app string) error) error {
	return inParallel(count, func(i int) error { return do(appName(i)) })
}

// settled counts the DRPCs that have completed a phase and are protected, and returns one that has not.
func (r *hubRig) settled(phase ramen.DRState) (count int, straggler *ramen.DRPlacementControl) {
	var list ramen.DRPlacementControlList
	sandbox.Must(r, r.cache.List(r.Context(), &list))

	for i := range list.Items {
		status := &list.Items[i].Status
		if status.Phase == phase && status.Progression == ramen.ProgressionCompleted &&
			meta.IsStatusConditionTrue(status.Conditions, ramen.ConditionPeerReady) &&
			meta.IsStatusConditionTrue(status.Conditions, ramen.ConditionProtected) {
			count++
		} else {
			straggler = &list.Items[i]
		}
	}

	return count, straggler
}

func (r *hubRig) awaitSettled(want int, phase ramen.DRState) {
	r.Helper()

	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second+time.Duration(want)*300*time.Millisecond)
	defer cancel()

	sandbox.Must(r, sandbox.Wait(ctx, func() error {
		count, straggler := r.settled(phase)
		switch {
		case count >= want:
			return nil
		case straggler == nil:
			return fmt.Errorf("only %d of %d DRPCs exist", count, want)
		}

		return fmt.Errorf("%d of %d are %s; %s is %+v", count, want, phase, straggler.Name, straggler.Status)
	}))
}

// awaitIdle waits until drlatch has nothing queued and has not reconciled for a second.
func (r *hubRig) awaitIdle() {
	r.Helper()

	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Minute)
	defer cancel()

	last := -1.0

	sandbox.Must(r, sandbox.Wait(ctx, func() error {
		// A scrape is counted in drlatch's CPU, so there are as few as can be.
		if last >= 0 {
			time.Sleep(time.Second)
		}

		text, scrapeErr := r.operator.Metrics(ctx)
		reconciles, err := sandbox.SumSeries(text, "controller_runtime_reconcile_total")
		queued, _ := sandbox.SumSeries(text, "workqueue_depth") // There is no series before the first item.
		idle := reconciles > 0 && reconciles == last && queued == 0
		last = reconciles

		if !idle {
			return errors.Join(errors.New("drlatch is still reconciling"), scrapeErr, err)
		}

		return nil
	}))
}
