package kube

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Router names the keys that an object concerns. It runs in an event handler, so it must never wait for a write: give it
// the manager's cache to read, or read with Peek.
type Router func(context.Context, client.Object) ([]client.ObjectKey, error)

// Requests logs an error, since an event handler cannot return one.
func (r Router) Requests(ctx context.Context, object client.Object) []reconcile.Request {
	keys, err := r(ctx, object)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not route an event", "object", client.ObjectKeyFromObject(object))
	}

	requests := make([]reconcile.Request, len(keys))
	for i, key := range keys {
		requests[i].NamespacedName = key
	}

	return requests
}

// Route returns the handler that queues what a router names.
func Route(router Router) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(router.Requests)
}

// RouteByName is Route for a controller of cluster-scoped objects. Empty names are passed over.
func RouteByName(router func(context.Context, client.Object) ([]string, error)) handler.EventHandler {
	return Route(func(ctx context.Context, object client.Object) (keys []client.ObjectKey, err error) {
		names, err := router(ctx, object)
		for _, name := range names {
			if name != "" {
				keys = append(keys, client.ObjectKey{Name: name})
			}
		}

		return keys, err
	})
}

// Enqueue adds a request at a priority, where the queue has priorities.
func Enqueue(queue Queue, request reconcile.Request, priority int) {
	if ranked, ok := queue.(priorityqueue.PriorityQueue[reconcile.Request]); ok {
		ranked.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
	} else {
		queue.Add(request)
	}
}

// IgnoreUpdatesWhere drops the updates that leave all that a reconciler reads as it was. Whatever same overlooks wakes no
// reconciler that waits for it.
func IgnoreUpdatesWhere[T client.Object](same func(old, updated T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		old, _ := e.ObjectOld.(T)
		updated, _ := e.ObjectNew.(T)

		// A watch that was cut can report a deletion and a creation as one update.
		return old.GetUID() != updated.GetUID() || !old.GetDeletionTimestamp().Equal(updated.GetDeletionTimestamp()) ||
			!same(old, updated)
	}})
}
