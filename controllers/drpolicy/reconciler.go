// Package drpolicy validates DRPolicies and discovers their peerClasses, from views that package drcluster keeps open.
package drpolicy

import (
	"context"
	"errors"
	"fmt"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
)

type reconciler struct {
	client client.Client
}

// Setup adds the reconciler to a manager that has hub.ReconcilerIndexes.
func Setup(mgr ctrl.Manager) error {
	r := &reconciler{client: mgr.GetClient()}
	policies := kube.RouteByName(r.policiesAffectedBy)
	onlyDeletion := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}

	return ctrl.NewControllerManagedBy(mgr).
		For(&ramen.DRPolicy{}).
		Watches(&ramen.DRPolicy{}, policies).
		Watches(&ramen.DRCluster{}, policies).
		Watches(&clusterv1.ManagedCluster{}, policies, kube.IgnoreUpdatesWhere(hub.SameManagedCluster)).
		Watches(&view.ManagedClusterView{}, policies).
		Watches(&ramen.DRPlacementControl{}, policies, builder.WithPredicates(onlyDeletion)).
		Complete(r)
}

func (r *reconciler) policiesAffectedBy(ctx context.Context, object client.Object) (names []string, err error) {
	var clusters []string

	switch object := object.(type) {
	case *ramen.DRPlacementControl:
		return []string{object.Spec.DRPolicyRef.Name}, nil
	case *ramen.DRPolicy:
		clusters = object.Spec.DRClusters
	case *view.ManagedClusterView:
		if hub.IsClusterInfoView(object) {
			clusters = []string{object.Namespace}
		}
	default:
		clusters = []string{object.GetName()}
	}

	for _, cluster := range clusters {
		policies, listErr := hub.PoliciesOf(ctx, r.client, cluster, kube.Peek)
		for i := range policies {
			names = append(names, policies[i].Name)
		}

		err = errors.Join(err, listErr)
	}

	return names, err
}

// Reconcile brings one policy's metadata and status up to date.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, r.client, "", request.Name)
	if policy != nil {
		err = r.update(ctx, policy)
	}

	return kube.Retry(client.IgnoreNotFound(err))
}

func (r *reconciler) update(ctx context.Context, policy *ramen.DRPolicy) error {
	if kube.Deleting(policy) {
		drpcs, err := hub.DRPCsWhere(ctx, r.client, client.MatchingFields{hub.ByPolicy: policy.Name})
		if err != nil {
			return err
		}

		if len(drpcs) == 0 {
			return kube.Patch(ctx, r.client, policy, func() { controllerutil.RemoveFinalizer(policy, wire.FinalizerDRPolicy) })
		}
	} else if err := hub.EnsureFinalizer(ctx, r.client, policy, wire.FinalizerDRPolicy); err != nil {
		return err
	}

	seen, err := r.gather(ctx, policy)
	if err != nil {
		return err
	}

	return kube.PatchStatus(ctx, r.client, policy, func() { policy.Status = seen.NextStatus() })
}

func (r *reconciler) gather(ctx context.Context, policy *ramen.DRPolicy) (*clusterplan.Policy, error) {
	seen := &clusterplan.Policy{Now: time.Now(), DRPolicy: policy}

	for _, name := range policy.Spec.DRClusters {
		cluster, clusterErr := kube.GetOrNil[ramen.DRCluster](ctx, r.client, "", name)
		neighbors, neighborsErr := hub.PoliciesOf(ctx, r.client, name)
		info, infoErr := hub.ReadClusterInfo(ctx, r.client, name)

		if err := errors.Join(clusterErr, neighborsErr, infoErr); err != nil {
			return nil, fmt.Errorf("reading the objects of DRCluster %s: %w", name, err)
		}

		member := clusterplan.Member{Name: name, DRCluster: cluster}
		member.Inventory, member.InventoryError = info.Inventory(policy.Spec.SchedulingInterval)
		seen.Members, seen.Neighbors = append(seen.Members, member), append(seen.Neighbors, neighbors...)
	}

	return seen, nil
}
