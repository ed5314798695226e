package drpc

import (
	"context"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/rules"
)

// Priorities in the work queue. An application that is down goes before all that are merely busy.
const (
	ordinary = 0
	urgent   = 100
)

type (
	queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	// router names the DRPCs that an object concerns.
	router func(context.Context, client.Object) []client.ObjectKey
)

func (r *reconciler) route(concerned router) handler.EventHandler {
	add := func(ctx context.Context, q queue, object client.Object) {
		for _, key := range concerned(ctx, object) {
			enqueue(q, key, r.priority(ctx, key))
		}
	}

	return prioritized{add}
}

// prioritized is not handler.Funcs, which would put a failover found at start-up behind every other object.
type prioritized struct {
	add func(context.Context, queue, client.Object)
}

func (h prioritized) Create(ctx context.Context, e event.CreateEvent, q queue) {
	h.add(ctx, q, e.Object)
}

func (h prioritized) Update(ctx context.Context, e event.UpdateEvent, q queue) {
	h.add(ctx, q, e.ObjectNew)
}

func (h prioritized) Delete(ctx context.Context, e event.DeleteEvent, q queue) {
	h.add(ctx, q, e.Object)
}

func (h prioritized) Generic(ctx context.Context, e event.GenericEvent, q queue) {
	h.add(ctx, q, e.Object)
}

func enqueue(q queue, drpc client.ObjectKey, priority int) {
	request := reconcile.Request{NamespacedName: drpc}

	if ranked, ok := q.(priorityqueue.PriorityQueue[reconcile.Request]); ok {
		ranked.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
	} else {
		q.Add(request)
	}
}

func (r *reconciler) priority(ctx context.Context, key client.ObjectKey) int {
	drpc, _ := r.cachedDRPC(ctx, key)
	if drpc != nil && (plan.UnderWay(drpc, ramen.ActionFailover) || plan.UnderWay(drpc, ramen.ActionRelocate) || drpc.Spec.DryRun) {
		return urgent
	}

	return ordinary
}

func markedDRPC(_ context.Context, object client.Object) []client.ObjectKey {
	if key, marked := ocm.DRPCOf(object); marked {
		return []client.ObjectKey{key}
	}

	return nil
}

// itselfAndNeighbours also wakes the DRPCs that may be waiting for this one: to agree, to take its turn, or to get out of the way.
func (r *reconciler) itselfAndNeighbours(ctx context.Context, object client.Object) []client.ObjectKey {
	drpc, _ := object.(*ramen.DRPlacementControl)
	keys := r.keysWhere(ctx, client.InNamespace(drpc.Namespace), client.MatchingFields{hub.ByPlacement: drpc.Spec.PlacementRef.Name})

	if group := drpc.Labels[wire.LabelGlobalGroup]; group != "" {
		keys = append(keys, r.keysWhere(ctx, client.MatchingFields{byGlobalGroup: group})...)
	}

	for _, conflict := range rules.Conflicts(drpc) {
		keys = append(keys, r.keysWhere(ctx, client.MatchingFields{byProtected: conflict.Key})...)
	}

	return append(append(keys, r.waitingTiers(ctx, drpc)...), client.ObjectKeyFromObject(drpc))
}

func (r *reconciler) placedBy(placement func(client.Object) string) router {
	return func(ctx context.Context, object client.Object) []client.ObjectKey {
		return r.keysWhere(ctx, client.InNamespace(object.GetNamespace()), client.MatchingFields{hub.ByPlacement: placement(object)})
	}
}

func placementOfDecision(decision client.Object) string {
	return decision.GetLabels()[wire.LabelPlacement]
}

func placementOfSet(object client.Object) string {
	set, _ := object.(*argocd.ApplicationSet)

	return set.Placement()
}

func (r *reconciler) usingPolicy(ctx context.Context, policy client.Object) []client.ObjectKey {
	return r.keysWhere(ctx, client.MatchingFields{hub.ByPolicy: policy.GetName()})
}

func (r *reconciler) onCluster(ctx context.Context, cluster client.Object) []client.ObjectKey {
	policies, err := hub.PoliciesOf(ctx, r.client, cluster.GetName())
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not route an event")
	}

	var keys []client.ObjectKey
	for i := range policies {
		keys = append(keys, r.usingPolicy(ctx, &policies[i])...)
	}

	return keys
}

func (r *reconciler) configuredBy(ctx context.Context, configMap client.Object) []client.ObjectKey {
	if configMap.GetName() != wire.HubConfigMap {
		return nil
	}

	return r.keysWhere(ctx)
}

func (r *reconciler) keysWhere(ctx context.Context, where ...client.ListOption) []client.ObjectKey {
	drpcs, err := r.drpcsWhere(ctx, where...)
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not route an event")
	}

	keys := make([]client.ObjectKey, len(drpcs))
	for i, drpc := range drpcs {
		keys[i] = client.ObjectKeyFromObject(drpc)
	}

	return keys
}
