// Package drrecord writes a DRRecord for each action. It only watches the DRPCs, so nothing in it can hold up an action.
package drrecord

import (
	"context"
	"fmt"
	"sync"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/record"
)

const (
	// workers is few, which leaves the API server to the failovers that are still under way.
	workers = 2

	firstRetry, longestRetry = 200 * time.Millisecond, 5 * time.Minute
)

type drpc = *ramen.DRPlacementControl

type reconciler struct {
	// client has no cache. An informer that could not list the records would keep the whole replica from being ready.
	client    client.Client
	events    recorder.EventRecorder
	retention record.Retention

	mutex    sync.Mutex
	journals map[types.UID]*record.Journal
	// due holds the records that are still to be stored.
	due map[client.ObjectKey]*v1alpha1.DRRecord
}

// Setup adds the controller, its metrics and the pruning of records to a manager.
func Setup(mgr ctrl.Manager, retention record.Retention) error {
	direct, err := client.New(mgr.GetConfig(), client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(), FieldOwner: "drlatch",
	})
	if err != nil {
		return err
	}

	r := &reconciler{
		client: direct, events: mgr.GetEventRecorder("drlatch"), retention: retention,
		journals: map[types.UID]*record.Journal{}, due: map[client.ObjectKey]*v1alpha1.DRRecord{},
	}

	if err := registerMetrics(); err != nil {
		return err
	}

	if err := mgr.Add(&pruner{client: direct, retention: retention}); err != nil {
		return err
	}

	return ctrl.NewControllerManagedBy(mgr).
		Named("drrecord").
		WatchesRawSource(source.Kind(mgr.GetCache(), &ramen.DRPlacementControl{}, r.handler())).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, longestRetry),
		}).
		Complete(r)
}

// handler shows the journals every state of a DRPC. A reconcile would see only the latest, and miss the short waits.
func (r *reconciler) handler() handler.TypedEventHandler[drpc, reconcile.Request] {
	return handler.TypedFuncs[drpc, reconcile.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[drpc], q kube.Queue) { r.observe(e.Object, false, q) },
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[drpc], q kube.Queue) { r.observe(e.Object, true, q) },
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[drpc], q kube.Queue) {
			// A watch that was cut can report a deletion and a creation as one update.
			if e.ObjectOld.UID != e.ObjectNew.UID {
				r.observe(e.ObjectOld, true, q)
			}

			r.observe(e.ObjectNew, false, q)
		},
	}
}

func (r *reconciler) observe(object drpc, gone bool, q kube.Queue) {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	if r.journals[object.UID] == nil {
		r.journals[object.UID] = &record.Journal{}
	}

	for _, change := range r.journals[object.UID].Observe(object, gone, time.Now()) {
		r.announce(object, change)

		// A record that has been pruned must not come back with the next restart.
		if key := client.ObjectKeyFromObject(change.Record); !r.retention.TooOld(change.Record, time.Now()) {
			r.due[key] = change.Record
			q.Add(reconcile.Request{NamespacedName: key})
		}
	}

	if gone {
		delete(r.journals, object.UID)
	}
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r.mutex.Lock()
	due := r.due[request.NamespacedName]
	r.mutex.Unlock()

	if due == nil {
		return reconcile.Result{}, nil
	}

	switch err := r.store(ctx, due); {
	case meta.IsNoMatchError(err):
		log.FromContext(ctx).Info("Keeping no record of an action, since the CRD drrecords.drlatch.io is not installed")
	case err != nil && !namespaceGone(err):
		return reconcile.Result{}, fmt.Errorf("writing the record: %w", err)
	}

	r.mutex.Lock()
	defer r.mutex.Unlock()

	if r.due[request.NamespacedName] == due {
		delete(r.due, request.NamespacedName)
	}

	return reconcile.Result{}, nil
}

func (r *reconciler) store(ctx context.Context, due *v1alpha1.DRRecord) error {
	stored, err := kube.GetOrNil[v1alpha1.DRRecord](ctx, r.client, due.Namespace, due.Name)

	switch {
	case err != nil:
		return err
	case stored == nil:
		return r.client.Create(ctx, due.DeepCopy())
	default:
		return kube.Patch(ctx, r.client, stored, func() { record.Finish(&stored.Spec, due.Spec) })
	}
}

func namespaceGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
