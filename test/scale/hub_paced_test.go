package scale

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/agents"
)

type delayingQueue = workqueue.TypedDelayingInterface[client.ObjectKey]

// pacedCluster takes one of the memoryClusters over, and answers as slowly as OCM's agents and the storage would.
type pacedCluster struct {
	*memoryClusters

	name                   string
	applies, reads, looks  delayingQueue
	toSelf, toHub, forView flowcontrol.RateLimiter
	// requests counts the work agent's requests to its own cluster.
	requests atomic.Int64

	mu sync.Mutex
	// watched holds the works whose VRG is watched, and shown the object that each view last showed.
	watched map[client.ObjectKey]bool
	shown   map[client.ObjectKey]any
}

// pace leaves one cluster answering, at the real pace. The others fall silent.
func (r *hubRig) pace(name string) *pacedCluster {
	ctx, newQueue := r.Context(), workqueue.NewTypedDelayingQueue[client.ObjectKey]
	c := &pacedCluster{
		memoryClusters: r.clusters, name: name, applies: newQueue(), reads: newQueue(), looks: newQueue(),
		toSelf: agents.NewWorkBudget(), toHub: agents.NewWorkBudget(), forView: agents.NewViewBudget(),
		watched: map[client.ObjectKey]bool{}, shown: map[client.ObjectKey]any{},
	}
	r.clusters.silent.Store(true)

	c.watch(r, &view.ManagedClusterView{}, c.looks, nil)
	c.watch(r, &workv1.ManifestWork{}, c.reads, c.applies)

	r.serve(ctx, c.looks, 1, c.look)
	r.serve(ctx, c.reads, agents.WorkWorkers, c.readStatus)
	r.serve(ctx, c.applies, agents.WorkWorkers, c.applyWork)

	return c
}

// watch queues every event in the cluster's namespace, and each change of a spec in onSpec too, if that is set.
func (c *pacedCluster) watch(r *hubRig, kind client.Object, onEvent, onSpec delayingQueue) {
	informer, err := r.cache.GetInformer(r.Context(), kind)
	sandbox.Must(r, err)

	handle := func(old, updated any) {
		object := updated.(client.Object)
		if object.GetNamespace() != c.name {
			return
		}

		key := client.ObjectKeyFromObject(object)

		switch {
		case old == nil && onSpec == nil:
			// An agent that has run for a while has its views spread over their interval.
			_, interval := agents.ViewSchedule(updated.(*view.ManagedClusterView).Spec.Scope.UpdateIntervalSeconds, nil)
			onEvent.AddAfter(key, randomUpTo(interval))
		case old == nil:
			onEvent.AddAfter(key, randomUpTo(agents.UntilStatusSync()))
		case onSpec != nil && old.(client.Object).GetGeneration() != object.GetGeneration():
			onSpec.Add(key)
			onEvent.Add(key)
		default:
			onEvent.Add(key)
		}
	}

	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(added any) { handle(nil, added) }, UpdateFunc: handle,
	})
	sandbox.Must(r, err)
}

func (r *hubRig) serve(ctx context.Context, queue delayingQueue, workers int, do func(context.Context, client.ObjectKey) error) {
	var running sync.WaitGroup

	context.AfterFunc(ctx, queue.ShutDown)
	r.Cleanup(running.Wait)

	for range workers {
		running.Go(func() {
			for key, done := queue.Get(); !done && ctx.Err() == nil; key, done = queue.Get() {
				if err := do(ctx, key); ctx.Err() == nil {
					r.complain(client.IgnoreNotFound(err))
				}

				queue.Done(key)
			}
		})
	}
}

func (c *pacedCluster) request() {
	c.requests.Add(1)
	c.toSelf.Accept()
}

func (c *pacedCluster) stored(at located) any {
	c.memoryClusters.mu.Lock()
	defer c.memoryClusters.mu.Unlock()

	return c.objects[at]
}

// look spends a read whether or not the result has changed.
func (c *pacedCluster) look(ctx context.Context, key client.ObjectKey) error {
	var v view.ManagedClusterView
	if err := c.cache.Get(ctx, key, &v); err != nil {
		return err
	}

	read, again := agents.ViewSchedule(v.Spec.Scope.UpdateIntervalSeconds, v.Status.Conditions)
	defer c.looks.AddAfter(key, again)

	if !read {
		return nil
	}

	c.forView.Accept()

	found := c.stored(located{c.name, v.Spec.Scope.Kind, v.Spec.Scope.Namespace, v.Spec.Scope.Name})
	if last, looked := c.shown[key]; looked && last == found {
		return nil
	}

	c.shown[key] = found

	return c.answer(ctx, key)
}

// applyWork is for a VRG's work that the cluster has applied before. It reads the VRG, and updates it if it differs.
func (c *pacedCluster) applyWork(ctx context.Context, key client.ObjectKey) error {
	var work workv1.ManifestWork
	if err := c.cache.Get(ctx, key, &work); err != nil {
		return err
	}

	vrg := &ramen.VolumeReplicationGroup{}
	if err := wire.Decode(work.Spec.Workload.Manifests[0].Raw, vrg); err != nil || vrg.Kind != wire.KindVRG {
		return err
	}

	c.request()

	at := located{c.name, wire.KindVRG, vrg.Namespace, vrg.Name}
	if old := c.stored(at).(*ramen.VolumeReplicationGroup); !reflect.DeepEqual(old.Spec, vrg.Spec) {
		c.request()

		done, pending := reconciled(vrg, old), vrg.DeepCopy()
		pending.Status = old.Status

		c.change(at, func(any) any { return pending })

		time.AfterFunc(agents.StorageStep, func() {
			c.change(at, func(any) any { return done })

			if c.follow(key, true, false) {
				c.reads.Add(key)
			}
		})
	}

	return c.patchWork(ctx, key, "/status/conditions", []any{
		met(workv1.WorkApplied, "Applied", work.Generation), met(workv1.WorkAvailable, "Available", work.Generation),
	})
}

// follow reports whether a work's VRG is watched. With start, it first takes or gives up one of the agent's watches.
func (c *pacedCluster) follow(key client.ObjectKey, wanted, start bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()

	if start && !wanted {
		delete(c.watched, key)
	} else if start && len(c.watched) < agents.MaxWatches {
		c.watched[key] = true
	}

	return c.watched[key]
}

// readStatus costs one request for each object that is not watched, with feedback rules or without.
func (c *pacedCluster) readStatus(ctx context.Context, key client.ObjectKey) error {
	var work workv1.ManifestWork
	if err := c.cache.Get(ctx, key, &work); err != nil {
		return err
	}

	defer c.reads.AddAfter(key, agents.UntilStatusSync())

	for i, manifest := range work.Status.ResourceStatus.Manifests {
		of := manifest.ResourceMeta
		config := agents.FeedbackConfig(&work, of)

		if !c.follow(key, true, false) {
			c.request()
		}

		c.follow(key, config != nil && config.FeedbackScrapeType == workv1.FeedbackWatchType, true)

		if of.Kind != wire.KindVRG || config == nil && len(manifest.StatusFeedbacks.Values) == 0 {
			continue
		}

		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(c.stored(located{c.name, of.Kind, of.Namespace, of.Name}))
		if err != nil {
			return err
		}

		values, synced := agents.ReadFeedback(fields, config)
		if reflect.DeepEqual(values, manifest.StatusFeedbacks.Values) {
			continue
		}

		manifest.StatusFeedbacks.Values, manifest.Conditions = values, slices.Clone(manifest.Conditions)
		meta.SetStatusCondition(&manifest.Conditions, synced)

		if err := c.patchWork(ctx, key, fmt.Sprint("/status/resourceStatus/manifests/", i), manifest); err != nil {
			return err
		}
	}

	return nil
}

func (c *pacedCluster) patchWork(ctx context.Context, key client.ObjectKey, path string, value any) error {
	c.toHub.Accept()

	_, err := c.sender.send(ctx, write{
		http.MethodPatch, fmt.Sprintf("/apis/%s/namespaces/%s/manifestworks/%s/status", workv1.GroupVersion, key.Namespace, key.Name),
		"application/json-patch+json", toJSON([]map[string]any{{"op": "replace", "path": path, "value": value}}),
	})

	return err
}
