package drpc

import (
	"context"
	"errors"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/internal/tiers"
)

// Priorities in the work queue. An application that is down goes before all that are merely busy.
const (
	ordinary = 0
	urgent   = 100
)

func (r *reconciler) route(concerned kube.Router) handler.EventHandler {
	return prioritized(func(ctx context.Context, q kube.Queue, object client.Object) {
		for _, request := range concerned.Requests(ctx, object) {
			kube.Enqueue(q, request, r.priority(ctx, request.NamespacedName))
		}
	})
}

// prioritized is not handler.Funcs, which would put a failover found at start-up behind every other object.
type prioritized func(context.Context, kube.Queue, client.Object)

func (h prioritized) Create(ctx context.Context, e event.CreateEvent, q kube.Queue) {
	h(ctx, q, e.Object)
}

func (h prioritized) Update(ctx context.Context, e event.UpdateEvent, q kube.Queue) {
	h(ctx, q, e.ObjectNew)
}

func (h prioritized) Delete(ctx context.Context, e event.DeleteEvent, q kube.Queue) {
	h(ctx, q, e.Object)
}

func (h prioritized) Generic(ctx context.Context, e event.GenericEvent, q kube.Queue) {
	h(ctx, q, e.Object)
}

func (r *reconciler) priority(ctx context.Context, key client.ObjectKey) int {
	drpc, _ := r.cachedDRPC(ctx, key)
	if drpc != nil && (plan.UnderWay(drpc, ramen.ActionFailover) || plan.UnderWay(drpc, ramen.ActionRelocate) || drpc.Spec.DryRun) {
		return urgent
	}

	return ordinary
}

// itselfAndNeighbours also wakes the DRPCs that may be waiting for this one: to agree, to take its turn, or to get out of the way.
func (r *reconciler) itselfAndNeighbours(ctx context.Context, object client.Object) ([]client.ObjectKey, error) {
	drpc, _ := object.(*ramen.DRPlacementControl)
	searches := []client.MatchingFields{{hub.ByEarlierTier: tiers.KeyOf(drpc).String()}}

	if group := drpc.Labels[wire.LabelGlobalGroup]; group != "" {
		searches = append(searches, client.MatchingFields{hub.ByGlobalGroup: group})
	}

	for _, conflict := range rules.Conflicts(drpc) {
		searches = append(searches, client.MatchingFields{hub.ByProtected: conflict.Key})
	}

	keys, err := r.routers.Where(ctx, client.InNamespace(drpc.Namespace), client.MatchingFields{hub.ByPlacement: drpc.Spec.PlacementRef.Name})
	for _, search := range searches {
		found, listErr := r.routers.Where(ctx, search)
		keys, err = append(keys, found...), errors.Join(err, listErr)
	}

	return append(append(keys, r.relocatingEarlierTiers(ctx, drpc)...), client.ObjectKeyFromObject(drpc)), err
}

func (r *reconciler) placedBy(placement func(client.Object) string) kube.Router {
	return func(ctx context.Context, object client.Object) ([]client.ObjectKey, error) {
		return r.routers.Where(ctx, client.InNamespace(object.GetNamespace()), client.MatchingFields{hub.ByPlacement: placement(object)})
	}
}

func placementOfDecision(decision client.Object) string {
	return decision.GetLabels()[wire.LabelPlacement]
}

func placementOfSet(object client.Object) string {
	set, _ := object.(*argocd.ApplicationSet)

	return set.Placement()
}

func (r *reconciler) configuredBy(ctx context.Context, configMap client.Object) ([]client.ObjectKey, error) {
	if configMap.GetName() != wire.HubConfigMap {
		return nil, nil
	}

	return r.routers.Where(ctx)
}

// relocatingEarlierTiers names the DRPCs that may be waiting for this one to stop.
func (r *reconciler) relocatingEarlierTiers(ctx context.Context, drpc *ramen.DRPlacementControl) []client.ObjectKey {
	earlier, _ := tiers.After(drpc)

	return slices.DeleteFunc(earlier, func(key tiers.Key) bool {
		other, _ := r.cachedDRPC(ctx, key)

		return other == nil || !plan.UnderWay(other, ramen.ActionRelocate)
	})
}

// cachedDRPC returns the cache's own object, or nil: do not change it.
func (r *reconciler) cachedDRPC(ctx context.Context, key client.ObjectKey) (*ramen.DRPlacementControl, error) {
	return kube.GetOrNil[ramen.DRPlacementControl](ctx, r.client, key.Namespace, key.Name, kube.Peek)
}
