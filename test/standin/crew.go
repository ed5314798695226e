package standin

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	workersPerQueue = 8
	// The real agents back off for up to 1000 s, which no test could wait for.
	firstRetry, slowestRetry = 10 * time.Millisecond, time.Second
)

type queue = workqueue.TypedRateLimitingInterface[client.ObjectKey]

// crew is a set of goroutines and event handlers that stop together. Unlike a controller manager it leaves the
// caches running, so that a site comes back at once.
type crew struct {
	ctx     context.Context
	cancel  context.CancelFunc
	log     logr.Logger
	running sync.WaitGroup
}

func newCrew(parent context.Context, log logr.Logger) *crew {
	ctx, cancel := context.WithCancel(parent)

	return &crew{ctx: ctx, cancel: cancel, log: log}
}

func (c *crew) stop() {
	c.cancel()
	c.running.Wait()
}

// onStop runs f when the crew stops, before stop returns.
func (c *crew) onStop(f func()) {
	c.running.Go(func() {
		<-c.ctx.Done()
		f()
	})
}

// loop calls reconcile for each key added to the queue it returns, and again after a failure.
func (c *crew) loop(name string, reconcile func(context.Context, client.ObjectKey) error) queue {
	q := workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[client.ObjectKey](firstRetry, slowestRetry))
	c.onStop(q.ShutDown)

	for range workersPerQueue {
		c.running.Go(func() {
			for key, done := q.Get(); !done && c.ctx.Err() == nil; key, done = q.Get() {
				if err := reconcile(c.ctx, key); err != nil {
					c.log.V(1).Info("Retrying", "standin", name, "key", key, "reason", err.Error())
					q.AddRateLimited(key)
				} else {
					q.Forget(key)
				}

				q.Done(key)
			}
		})
	}

	return q
}

// A handler gets the object of an event, and for an update the object as it was.
type handler func(old, obj client.Object)

// watch hands every existing object of a kind, and then every event, to handle.
func (c *crew) watch(from *cluster, kind client.Object, handle handler) error {
	// An API server turns away the first watch of a custom kind for a second, so the kinds must not wait in turn.
	informer, err := from.cache.GetInformer(c.ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return fmt.Errorf("watching %T: %w", kind, err)
	}

	deliver := func(before, after any) {
		if tombstone, ok := after.(toolscache.DeletedFinalStateUnknown); ok {
			after = tombstone.Obj
		}

		old, _ := before.(client.Object)
		if obj, ok := after.(client.Object); ok {
			handle(old, obj)
		}
	}

	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { deliver(nil, obj) },
		UpdateFunc: deliver,
		DeleteFunc: func(obj any) { deliver(nil, obj) },
	})
	if err != nil {
		return fmt.Errorf("watching %T: %w", kind, err)
	}

	context.AfterFunc(c.ctx, func() { _ = informer.RemoveEventHandler(registration) })

	return nil
}

// watchIfServed is watch for a kind whose CRD may be absent.
func (c *crew) watchIfServed(from *cluster, kind client.Object, handle handler) error {
	if err := c.watch(from, kind, handle); !meta.IsNoMatchError(err) {
		return err
	}

	return nil
}

func enqueue(q queue) handler {
	return func(_, obj client.Object) { q.Add(client.ObjectKeyFromObject(obj)) }
}

// enqueueAll queues every cached object of a list's kind, whatever the event.
func (c *crew) enqueueAll(q queue, from *cluster, kind client.ObjectList, opts ...client.ListOption) handler {
	return func(_, _ client.Object) {
		objects, err := listObjects(c.ctx, from.cache, kind, opts...)
		if err != nil && c.ctx.Err() == nil {
			c.log.Error(err, "Cannot list the objects to queue")
		}

		for _, obj := range objects {
			q.Add(client.ObjectKeyFromObject(obj))
		}
	}
}

// specChanged is false for an update that touched only status or metadata.
func specChanged(old, obj client.Object) bool {
	return old == nil || old.GetUID() != obj.GetUID() || old.GetGeneration() != obj.GetGeneration()
}

// ledger is what an agent remembers for each key, across a restart. The real agents keep it in API objects.
type ledger[T any] struct{ entries sync.Map }

func (l *ledger[T]) get(key client.ObjectKey) T {
	stored, _ := l.entries.Load(key)
	value, _ := stored.(T)

	return value
}

func (l *ledger[T]) set(key client.ObjectKey, value T) { l.entries.Store(key, value) }

// requeue queues every key, since its object may have been deleted while the site was dead.
func (l *ledger[T]) requeue(q queue) {
	for key := range l.entries.Range {
		q.Add(key.(client.ObjectKey))
	}
}
