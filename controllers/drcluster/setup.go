package drcluster

import (
	"context"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/plan"
)

// workers keeps one cluster's slow writes from delaying another's fence.
const workers = 4

// Cache indexes.
const (
	// byModeCluster finds DRPCs by the clusters on which they ask for a maintenance mode.
	byModeCluster = "modeCluster"
	// byFailoverCluster finds the DRPCs that clusterplan.MayNeedAnyMode by their target. Those that name no target may go
	// to either cluster, and byFailoverPolicy finds them by their DRPolicy.
	byFailoverCluster = "failoverCluster"
	byFailoverPolicy  = "failoverPolicy"
	// byAwaitedAgent finds terminating works by the cluster whose agent they wait for.
	byAwaitedAgent = "awaitedAgent"
)

func indexes() []hub.Index {
	return []hub.Index{
		hub.NewIndex(&ramen.DRPlacementControl{}, byModeCluster, modeClusters),
		hub.NewIndex(&ramen.DRPlacementControl{}, byFailoverCluster, func(drpc *ramen.DRPlacementControl) []string {
			return onlyIf(clusterplan.MayNeedAnyMode(drpc), plan.Destination(drpc))
		}),
		hub.NewIndex(&ramen.DRPlacementControl{}, byFailoverPolicy, func(drpc *ramen.DRPlacementControl) []string {
			return onlyIf(clusterplan.MayNeedAnyMode(drpc) && plan.Destination(drpc) == "", drpc.Spec.DRPolicyRef.Name)
		}),
		hub.NewIndex(&workv1.ManifestWork{}, byAwaitedAgent, awaitedAgent),
	}
}

func onlyIf(indexed bool, value string) []string {
	if !indexed {
		return nil
	}

	return []string{value}
}

func modeClusters(drpc *ramen.DRPlacementControl) []string {
	var clusters []string
	for _, request := range clusterplan.ModeRequests(drpc) {
		clusters = append(clusters, request.Cluster)
	}

	return clusters
}

// Setup adds the reconciler to a manager that has hub.ClusterInfoIndex, hub.PolicyIndexes and hub.OwnerIndexes.
func Setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := hub.AddIndexes(ctx, mgr, indexes()...); err != nil {
		return err
	}

	r := &reconciler{client: mgr.GetClient()}
	clusters := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var requests []ctrl.Request

		for _, name := range r.clustersAffectedBy(ctx, object) {
			if name != "" {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
			}
		}

		return requests
	})

	return ctrl.NewControllerManagedBy(mgr).
		For(&ramen.DRCluster{}).
		Watches(&ramen.DRPolicy{}, clusters).
		Watches(&ramen.DRPlacementControl{}, clusters, builder.WithPredicates(failoverChanged())).
		Watches(&clusterv1.ManagedCluster{}, clusters, builder.WithPredicates(hub.ManagedClusterChanged())).
		Watches(&workv1.ManifestWork{}, clusters).
		Watches(&view.ManagedClusterView{}, clusters).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

func (r *reconciler) clustersAffectedBy(ctx context.Context, object client.Object) []string {
	owner := object.GetAnnotations()[wire.AnnotationDRClusterName]
	switch object := object.(type) {
	case *ramen.DRPolicy:
		return object.Spec.DRClusters
	case *ramen.DRPlacementControl:
		clusters := modeClusters(object)
		if clusterplan.MayNeedAnyMode(object) {
			clusters = append(clusters, r.policyClusters(ctx, object.Spec.DRPolicyRef.Name)...)
		}

		return clusters
	case *workv1.ManifestWork:
		if object.Name == wire.ClusterConfigWork || object.Name == wire.ClusterWork {
			return []string{object.Namespace}
		}

		return append(awaitedAgent(object), owner)
	case *view.ManagedClusterView:
		if hub.IsClusterInfoView(object) {
			return r.withPeers(ctx, object.Namespace)
		}

		return []string{owner}
	default:
		return r.withPeers(ctx, object.GetName())
	}
}

// withPeers returns a cluster and those whose fences depend on it: its policies' clusters, and the owners of the fences
// that it runs, which can outlive a policy.
func (r *reconciler) withPeers(ctx context.Context, cluster string) []string {
	var (
		policies ramen.DRPolicyList
		fences   workv1.ManifestWorkList
	)
	r.listNow(ctx, &policies, client.MatchingFields{hub.ByCluster: cluster})
	r.listNow(ctx, &fences, client.InNamespace(cluster), client.MatchingLabels{wire.LabelFence: wire.LabelFenceValue})

	names := []string{cluster}
	for i := range policies.Items {
		names = append(names, policies.Items[i].Spec.DRClusters...)
	}

	for i := range fences.Items {
		names = append(names, fences.Items[i].Annotations[wire.AnnotationDRClusterName])
	}

	return names
}

func (r *reconciler) policyClusters(ctx context.Context, name string) []string {
	var policy ramen.DRPolicy

	err := r.client.Get(ctx, client.ObjectKey{Name: name}, &policy, client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if client.IgnoreNotFound(err) != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Reading a DRPolicy to route an event", "policy", name)
	}

	return policy.Spec.DRClusters
}

// listNow lists for an event handler, which must not wait for our own writes to reach the cache, and cannot return an error.
func (r *reconciler) listNow(ctx context.Context, list client.ObjectList, options ...client.ListOption) {
	options = append(options, client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err := r.client.List(ctx, list, options...); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing from the cache to route an event")
	}
}

// failoverChanged drops the many updates of a DRPC that no maintenance mode depends on.
func failoverChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*ramen.DRPlacementControl)
		after, _ := e.ObjectNew.(*ramen.DRPlacementControl)

		return before.Annotations[wire.AnnotationMaintenanceModes] != after.Annotations[wire.AnnotationMaintenanceModes] ||
			clusterplan.MayNeedAnyMode(before) != clusterplan.MayNeedAnyMode(after) ||
			plan.Destination(before) != plan.Destination(after)
	}}
}
