package clusterplan

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// Retiring reports whether everything is to be taken back from the cluster: its DRCluster is gone, or is being deleted and
// is in no policy.
func (d *Delivery) Retiring() bool {
	return d.DRCluster == nil || d.DRCluster.DeletionTimestamp != nil && !d.InPolicy
}

// SecretsToRetire returns the secrets to withdraw from a cluster that is Retiring.
func (d *Delivery) SecretsToRetire() []types.NamespacedName {
	// With neither a DRCluster nor a work, this may be a hub that is being restored, and has its Policies back first.
	if d.DRCluster == nil && d.Work.ManifestWork == nil {
		return nil
	}

	targets := make([]types.NamespacedName, len(d.Held))
	for i, held := range d.Held {
		targets[i] = held.Target
	}

	return targets
}

// Retirement is what the deletion of a cluster's work wire.ClusterWork waits for.
type Retirement struct {
	Available bool
	// RemovingSecrets is whether a Policy is still removing a secret from the cluster.
	RemovingSecrets bool
	// Works are all the works in the cluster's namespace.
	Works []workv1.ManifestWork
}

// RetireWork returns the last spec of the work wire.ClusterWork, which must exist, and whether the work can then be deleted.
// The work goes last: it keeps the DRCluster's finalizer in place, and its roles let the agent delete what the other works
// delivered. Its ConfigMap stays on the cluster, so the last spec names no store.
func (d *Delivery) RetireWork(r Retirement) (spec workv1.ManifestWorkSpec, deletable bool, err error) {
	hasProfiles := d.Config != nil && len(d.Shipped.ProfileNames()) > 0

	spec = mergeSpec(d.Work.ManifestWork, nil)

	if hasProfiles {
		config, err := d.Config.ForCluster(d.RamenNamespace, nil, d.Shipped)
		if err != nil {
			return spec, false, err
		}

		spec = d.clusterWork(config)
	}

	// The peer of a fenced cluster may be retired first. Its agent must still be able to lift and delete that fence.
	if slices.ContainsFunc(r.Works, func(work workv1.ManifestWork) bool { return FenceKind.Matches(&work) }) {
		spec.DeleteOption = withOrphaningRules(spec.DeleteOption, []identity{agentRoleIdentity(fenceRole)}, fenceRole)
	}

	confirmed := !hasProfiles && equality.Semantic.DeepEqual(spec.DeleteOption, d.Work.Spec.DeleteOption) && orphaned(d.Work)

	// Deleting the DRCluster of a cluster that does not answer is the administrator's word that it never will.
	return spec, !r.Available || confirmed && !r.RemovingSecrets && !slices.ContainsFunc(r.Works, d.needsAgentRoles), nil
}

// needsAgentRoles reports whether the agent is deleting what another of the hub's works delivered, or is about to.
func (d *Delivery) needsAgentRoles(work workv1.ManifestWork) bool {
	goesWithCluster := work.Name == wire.ClusterConfigWork || work.Annotations[wire.AnnotationDRClusterName] == d.Name
	terminating := work.DeletionTimestamp != nil && work.Labels[wire.LabelCreatedByRamen] == wire.True

	return work.Name != wire.ClusterWork && (goesWithCluster || terminating)
}
