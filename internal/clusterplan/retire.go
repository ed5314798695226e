package clusterplan

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

// Retiring reports whether the cluster's own works and views are to go: its DRCluster is gone or being deleted, and it is
// in no policy. While a policy lists it, a failover may still need its fence.
func (c *Cluster) Retiring() bool {
	return retiring(c.DRCluster, len(c.Policies) > 0)
}

func retiring(drCluster *ramen.DRCluster, inPolicy bool) bool {
	return (drCluster == nil || drCluster.DeletionTimestamp != nil) && !inPolicy
}

// RetirementPlan is what to write for a Cluster that is Retiring.
type RetirementPlan struct {
	DeleteViews []*view.ManagedClusterView
	DeleteWorks []*workv1.ManifestWork
	// Awaited are all the works that must go before the DRCluster does. The fan-out deletes its own, in its own order.
	Awaited []*workv1.ManifestWork
	// Status is nil once the finalizer can be removed, and if there is no DRCluster.
	Status *ramen.DRClusterStatus
}

// Retire takes the works and views that have the DRCluster's annotation, on whichever cluster.
func (c *Cluster) Retire(works []*workv1.ManifestWork, views []*view.ManagedClusterView) RetirementPlan {
	config := c.ConfigWork.ManifestWork
	if config != nil {
		works = slices.Concat([]*workv1.ManifestWork{config}, works)
	}

	plan := RetirementPlan{
		DeleteViews: slices.DeleteFunc(slices.Clone(views), func(v *view.ManagedClusterView) bool {
			return v.Spec.Scope.Kind != FenceKind.Kind && v.Spec.Scope.Kind != ModeKind.Kind
		}),
		DeleteWorks: slices.DeleteFunc(slices.Clone(works), func(work *workv1.ManifestWork) bool {
			return work != config && !FenceKind.Matches(work) && !ModeKind.Matches(work)
		}),
		Awaited: works,
	}

	if c.DRCluster != nil && len(works) > 0 {
		plan.Status = c.DRCluster.Status.DeepCopy()
		conditions.Set(&plan.Status.Conditions, c.DRCluster.Generation, c.Now, conditions.True(wire.ConditionDeletionHeld,
			wire.ReasonWorksRemain, fmt.Sprintf("Waiting for ManifestWork %s/%s to go", works[0].Namespace, works[0].Name)))
	}

	return plan
}

// Abandoned reports whether a work that a retirement waits for is to lose OCM's finalizer. Deleting a DRCluster is the
// administrator's word that a cluster which does not answer never will, so no agent is left to finish the work's deletion.
func Abandoned(work *workv1.ManifestWork, clusterAvailable bool) bool {
	return !clusterAvailable && work.DeletionTimestamp != nil
}

// Withdraws reports whether the cluster's config and secrets are to be taken back. That is so while the cluster retires. No key
// is left on a cluster without a DRCluster either, even if a policy still lists it.
func (d *Delivery) Withdraws() bool {
	return d.DRCluster == nil || retiring(d.DRCluster, d.InPolicy)
}

// SecretsToRetire returns the secrets to take back, for a Delivery that Withdraws.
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
