package drcluster

import (
	"context"
	"errors"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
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

// Setup adds the reconciler to a manager that has hub.ReconcilerIndexes.
func Setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := hub.AddIndexes(ctx, mgr, indexes()...); err != nil {
		return err
	}

	r := &reconciler{client: mgr.GetClient()}
	clusters := kube.RouteByName(r.clustersAffectedBy)

	return ctrl.NewControllerManagedBy(mgr).
		For(&ramen.DRCluster{}).
		Watches(&ramen.DRPolicy{}, clusters).
		Watches(&ramen.DRPlacementControl{}, clusters, kube.IgnoreUpdatesWhere(sameFailover)).
		Watches(&clusterv1.ManagedCluster{}, clusters, kube.IgnoreUpdatesWhere(hub.SameManagedCluster)).
		Watches(&workv1.ManifestWork{}, clusters).
		Watches(&view.ManagedClusterView{}, clusters).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

func (r *reconciler) clustersAffectedBy(ctx context.Context, object client.Object) ([]string, error) {
	owner := object.GetAnnotations()[wire.AnnotationDRClusterName]
	switch object := object.(type) {
	case *ramen.DRPolicy:
		return object.Spec.DRClusters, nil
	case *ramen.DRPlacementControl:
		if !clusterplan.MayNeedAnyMode(object) {
			return modeClusters(object), nil
		}

		var policy ramen.DRPolicy

		err := r.client.Get(ctx, client.ObjectKey{Name: object.Spec.DRPolicyRef.Name}, &policy, kube.Peek)

		return append(modeClusters(object), policy.Spec.DRClusters...), client.IgnoreNotFound(err)
	case *workv1.ManifestWork:
		if object.Name == wire.ClusterConfigWork || object.Name == wire.ClusterWork {
			return []string{object.Namespace}, nil
		}

		return append(awaitedAgent(object), owner), nil
	case *view.ManagedClusterView:
		if hub.IsClusterInfoView(object) {
			return r.withPeers(ctx, object.Namespace)
		}

		return []string{owner}, nil
	default:
		return r.withPeers(ctx, object.GetName())
	}
}

// withPeers returns a cluster and those whose fences depend on it: its policies' clusters, and the owners of the fences
// that it runs, which can outlive a policy.
func (r *reconciler) withPeers(ctx context.Context, cluster string) ([]string, error) {
	var fences workv1.ManifestWorkList

	policies, policiesErr := hub.PoliciesOf(ctx, r.client, cluster, kube.Peek)
	fencesErr := r.client.List(ctx, &fences, client.InNamespace(cluster), client.MatchingLabels{wire.LabelFence: wire.LabelFenceValue},
		kube.Peek)

	names := append(hub.MembersOf(policies), cluster)
	for i := range fences.Items {
		names = append(names, fences.Items[i].Annotations[wire.AnnotationDRClusterName])
	}

	return names, errors.Join(policiesErr, fencesErr)
}

// sameFailover holds for the many updates of a DRPC that no maintenance mode depends on.
func sameFailover(old, updated *ramen.DRPlacementControl) bool {
	return old.Annotations[wire.AnnotationMaintenanceModes] == updated.Annotations[wire.AnnotationMaintenanceModes] &&
		clusterplan.MayNeedAnyMode(old) == clusterplan.MayNeedAnyMode(updated) && plan.Destination(old) == plan.Destination(updated)
}
