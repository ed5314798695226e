// Package hub answers questions about a hub's objects from the cache.
package hub

import (
	"context"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/rules"
)

// Cache indexes, for client.MatchingFields.
const (
	// ByPolicy finds DRPCs by the name of their DRPolicy.
	ByPolicy = "policy"
	// ByPlacement finds DRPCs by the name of their Placement or PlacementRule. Use it with client.InNamespace.
	ByPlacement = "placement"
	// ByProtected finds DRPCs by one of their rules.ProtectedKeys.
	ByProtected = "protected"
	// ByGlobalGroup finds DRPCs by their global replication group.
	ByGlobalGroup = "globalGroup"
	// ByEarlierTier finds DRPCs by the "namespace/name" of one that they start after.
	ByEarlierTier = "earlierTier"
	// ByCluster finds DRPolicies by a cluster that they list.
	ByCluster = "cluster"
	// ByDRPC finds works and views by their DRPC's "namespace/name".
	ByDRPC = "drpc"
	// ByDRCluster finds works and views by their DRCluster's name.
	ByDRCluster = "drcluster"
)

// Index is a cache index over one kind.
type Index struct {
	Object client.Object
	Name   string
	Values client.IndexerFunc
}

// NewIndex describes an index over the object's kind.
func NewIndex[T client.Object](object T, name string, values func(T) []string) Index {
	return Index{Object: object, Name: name, Values: func(o client.Object) []string {
		typed, _ := o.(T)

		return values(typed)
	}}
}

// ReconcilerIndexes are those that the reconcilers share.
func ReconcilerIndexes() []Index {
	return append(ownerIndexes(),
		clusterInfoIndex(),
		NewIndex(&ramen.DRPlacementControl{}, ByPolicy, func(drpc *ramen.DRPlacementControl) []string {
			return []string{drpc.Spec.DRPolicyRef.Name}
		}),
		NewIndex(&ramen.DRPlacementControl{}, ByPlacement, func(drpc *ramen.DRPlacementControl) []string {
			return []string{drpc.Spec.PlacementRef.Name}
		}),
		NewIndex(&ramen.DRPolicy{}, ByCluster, func(policy *ramen.DRPolicy) []string { return policy.Spec.DRClusters }),
	)
}

// ownerIndexes are ByDRPC and ByDRCluster.
func ownerIndexes() []Index {
	return []Index{
		{&workv1.ManifestWork{}, ByDRPC, drpcOf},
		{&workv1.ManifestWork{}, ByDRCluster, drClusterOf},
		{&view.ManagedClusterView{}, ByDRPC, drpcOf},
		{&view.ManagedClusterView{}, ByDRCluster, drClusterOf},
	}
}

// DRPCIndexes are those that an Observer needs beyond ReconcilerIndexes. ByPlacement here finds a Placement's decisions
// and ApplicationSets.
func DRPCIndexes() []Index {
	return []Index{
		NewIndex(&clusterv1beta1.PlacementDecision{}, ByPlacement, func(decision *clusterv1beta1.PlacementDecision) []string {
			return []string{decision.Labels[wire.LabelPlacement]}
		}),
		NewIndex(&argocd.ApplicationSet{}, ByPlacement, func(set *argocd.ApplicationSet) []string { return []string{set.Placement()} }),
		NewIndex(&ramen.DRPlacementControl{}, ByProtected, rules.ProtectedKeys),
		NewIndex(&ramen.DRPlacementControl{}, ByEarlierTier, earlierTiers),
		NewIndex(&ramen.DRPlacementControl{}, ByGlobalGroup, func(drpc *ramen.DRPlacementControl) []string {
			return slices.DeleteFunc([]string{drpc.Labels[wire.LabelGlobalGroup]}, func(group string) bool { return group == "" })
		}),
	}
}

// ObserverIndexes are those that an Observer's reader needs.
func ObserverIndexes() []Index {
	return append(ownerIndexes(), DRPCIndexes()...)
}

// AddIndexes registers the indexes whose kinds the cluster serves.
func AddIndexes(ctx context.Context, mgr manager.Manager, indexes ...Index) error {
	for _, index := range indexes {
		served, err := kube.Serves(mgr.GetClient(), index.Object)
		if err != nil {
			return err
		}

		if !served {
			continue
		}

		if err := mgr.GetFieldIndexer().IndexField(ctx, index.Object, index.Name, index.Values); err != nil {
			return fmt.Errorf("indexing %T by %s: %w", index.Object, index.Name, err)
		}
	}

	return nil
}

func drpcOf(object client.Object) []string {
	if key, ok := ocm.DRPCOf(object); ok {
		return []string{key.String()}
	}

	return nil
}

func drClusterOf(object client.Object) []string {
	if name := object.GetAnnotations()[wire.AnnotationDRClusterName]; name != "" {
		return []string{name}
	}

	return nil
}
