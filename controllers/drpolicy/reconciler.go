// Package drpolicy validates DRPolicies and discovers their peerClasses, from views that package drcluster keeps open.
package drpolicy

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
)

type reconciler struct {
	client client.Client
}

// Setup adds the reconciler to a manager that has hub.ClusterInfoIndex and hub.PolicyIndexes.
func Setup(mgr ctrl.Manager) error {
	r := &reconciler{client: mgr.GetClient()}
	policies := handler.EnqueueRequestsFromMapFunc(r.policiesAffectedBy)
	onlyDeletion := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&ramen.DRPolicy{}).
		Watches(&ramen.DRPolicy{}, policies).
		Watches(&ramen.DRCluster{}, policies).
		Watches(&clusterv1.ManagedCluster{}, policies, builder.WithPredicates(hub.ManagedClusterChanged())).
		Watches(&view.ManagedClusterView{}, policies).
		Watches(&ramen.DRPlacementControl{}, policies, builder.WithPredicates(onlyDeletion)).
		Complete(r)
}

func (r *reconciler) policiesAffectedBy(ctx context.Context, object client.Object) []ctrl.Request {
	var clusters []string
	switch object := object.(type) {
	case *ramen.DRPlacementControl:
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: object.Spec.DRPolicyRef.Name}}}
	case *ramen.DRPolicy:
		clusters = object.Spec.DRClusters
	case *view.ManagedClusterView:
		if hub.IsClusterInfoView(object) {
			clusters = []string{object.Namespace}
		}
	default:
		clusters = []string{object.GetName()}
	}

	var requests []ctrl.Request
	for _, cluster := range clusters {
		var policies ramen.DRPolicyList
		err := r.client.List(ctx, &policies, client.MatchingFields{hub.ByCluster: cluster},
			client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Listing a cluster's DRPolicies", "cluster", cluster)
		}
		for i := range policies.Items {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&policies.Items[i])})
		}
	}
	return requests
}

// Reconcile brings one policy's metadata and status up to date.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, r.client, "", request.Name)
	switch {
	case policy == nil:
	case kube.Deleting(policy):
		err = r.release(ctx, policy)
	default:
		err = r.update(ctx, policy)
	}
	return kube.Retry(client.IgnoreNotFound(err))
}

func (r *reconciler) update(ctx context.Context, policy *ramen.DRPolicy) error {
	if err := hub.EnsureFinalizer(ctx, r.client, policy, wire.FinalizerDRPolicy); err != nil {
		return err
	}
	seen, err := r.gather(ctx, policy)
	if err != nil {
		return err
	}
	return kube.PatchStatus(ctx, r.client, policy, func() { setStatus(policy, seen) })
}

func (r *reconciler) gather(ctx context.Context, policy *ramen.DRPolicy) (observation, error) {
	var seen observation
	for _, name := range policy.Spec.DRClusters {
		cluster, err := kube.GetOrNil[ramen.DRCluster](ctx, r.client, "", name)
		if err != nil {
			return seen, fmt.Errorf("reading DRCluster %s: %w", name, err)
		}
		neighbors, err := hub.PoliciesOf(ctx, r.client, name)
		if err != nil {
			return seen, err
		}
		s, err := hub.ReadClusterInfo(ctx, r.client, name)
		if err != nil {
			return seen, err
		}
		inventory, unknown := s.Inventory(policy.Spec.SchedulingInterval)
		seen.members = append(seen.members, member{name: name, cluster: cluster, inventory: inventory, unknown: unknown})
		seen.neighbors = append(seen.neighbors, neighbors...)
	}
	return seen, nil
}

// release lets a deleted policy go with its last DRPC. Until then its status stays, for those DRPCs to fail over by.
func (r *reconciler) release(ctx context.Context, policy *ramen.DRPolicy) error {
	drpcs, err := hub.DRPCsOf(ctx, r.client, policy.Name)
	if err != nil {
		return err
	}
	if len(drpcs) == 0 {
		return kube.Patch(ctx, r.client, policy, func() { controllerutil.RemoveFinalizer(policy, wire.FinalizerDRPolicy) })
	}
	held := kube.Report{
		Status: metav1.ConditionTrue, Reason: wire.ReasonInUse,
		Message: "DRPlacementControls still name this policy in spec.drPolicyRef; it goes with the last of them",
	}
	return kube.PatchStatus(ctx, r.client, policy, func() {
		held.Set(&policy.Status.Conditions, wire.ConditionDeletionHeld, policy.Generation)
	})
}
