package hub

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

// FenceHolds reports whether the cluster is known to be cut off from its storage. The spec is checked as well, since
// Ramen's hub leaves the condition True while it lifts a fence.
func FenceHolds(cluster *ramen.DRCluster) bool {
	return fenceAsked(cluster) && wire.Met(cluster.Status.Conditions, ramen.DRClusterConditionTypeFenced, cluster.Generation)
}

// Unfenced reports whether the cluster is known to have its storage. In between, neither this nor FenceHolds is true.
func Unfenced(cluster *ramen.DRCluster) bool {
	return !fenceAsked(cluster) && meta.IsStatusConditionFalse(cluster.Status.Conditions, ramen.DRClusterConditionTypeFenced)
}

func fenceAsked(cluster *ramen.DRCluster) bool {
	return cluster.Spec.ClusterFence == ramen.ClusterFenceStateFenced ||
		cluster.Spec.ClusterFence == ramen.ClusterFenceStateManuallyFenced
}
