package conditions

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

// Fence is what is known about a cluster's access to its Metro storage.
type Fence int

const (
	// MaybeFenced is the state while a fence is being set or lifted, and before the DRCluster has a status. A workload can
	// fail over neither from such a cluster nor to it, so it is the zero value.
	MaybeFenced Fence = iota
	// Fenced means that the cluster is known to be cut off from its storage. A workload can fail over from it.
	Fenced
	// Unfenced means that the cluster is known to have its storage. A workload can fail over to it.
	Unfenced
)

// FenceOf is the one answer to "is this cluster fenced?". The DRCluster may be nil.
func FenceOf(cluster *ramen.DRCluster) Fence {
	if cluster == nil {
		return MaybeFenced
	}

	// The condition alone is not enough: Ramen's hub leaves it True while it lifts a fence.
	switch requested := FenceRequested(cluster); {
	case requested && wire.Met(cluster.Status.Conditions, ramen.DRClusterConditionTypeFenced, cluster.Generation):
		return Fenced
	case !requested && meta.IsStatusConditionFalse(cluster.Status.Conditions, ramen.DRClusterConditionTypeFenced):
		return Unfenced
	default:
		return MaybeFenced
	}
}

// FenceRequested reports whether the DRCluster's spec asks for a fence, which may not hold yet. The DRCluster may be nil.
func FenceRequested(cluster *ramen.DRCluster) bool {
	return cluster != nil &&
		(cluster.Spec.ClusterFence == ramen.ClusterFenceStateFenced || cluster.Spec.ClusterFence == ramen.ClusterFenceStateManuallyFenced)
}
