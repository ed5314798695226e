package plan

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// failover promotes the target. It reads nothing from the other cluster but the work that the hub itself holds.
func (p *planner) failover() {
	target := p.destination()
	if p.DRPC.Spec.FailoverCluster == "" {
		p.plan.Annotations[wire.AnnotationSurvivor] = target.Name
	}

	switch {
	case p.DRPC.Spec.DryRun:
		p.dryRun(target)
	case p.primaryCluster() == target:
		p.completeAction(target)
	default:
		p.promote(target)
	}
}

func (p *planner) promote(target *ClusterState) {
	source := p.peer(target)

	p.statusFirst = true
	p.progress(ramen.FailingOver, ramen.ProgressionCheckingFailoverPrerequisites)
	p.peerReady(false, ramen.ReasonNotStarted, "Failing over to "+target.Name)

	if !p.groupAgrees() {
		return
	}

	// Both are asked, so that the two waits run side by side.
	promotable := p.promotable(target)
	if !p.storageReady(source, target) || !promotable {
		return
	}

	if p.Placement.Decision == (Decision{Current: source.Name}) && p.Placement.Retains {
		p.place(Decision{Retained: source.Name})
	}

	p.inherit(target, source)
	p.setRole(target, role{state: ramen.Primary, action: ramen.VRGActionFailover, dryRun: p.DRPC.Spec.DryRun})
	p.progress(ramen.FailingOver, ramen.ProgressionWaitingForResourceRestore)
	p.wait(target.waitingFor("the volumes to be restored"))
}

// promotable reports whether the target's VRG can be promoted, and otherwise helps it get there.
func (p *planner) promotable(target *ClusterState) bool {
	// The view is judged by the work as it was found, so that this pass's own upkeep costs no further round.
	found := p.Clusters[0]
	if found.Name != target.Name {
		found = p.Clusters[1]
	}

	if found.secondary() || found.isPrimary() && found.appliedVRG() != nil || p.lastToRelocate(&found) {
		return true
	}

	p.wait(target.waitingFor("a secondary VRG"))
	p.releaseRetained(target)

	if model := p.lastOrder(p.peer(target)); target.hasNoVRG() && model != nil {
		p.create(target, p.counterpart(target, model, ramen.Secondary))
	}

	return false
}

// lastToRelocate reports whether the cluster is the source of a relocation that has promoted nothing yet. It has the
// latest data, and its demotion may never end if the other cluster is lost.
func (p *planner) lastToRelocate(cluster *ClusterState) bool {
	return p.primaryCluster() == nil && cluster.reconciledVRG() != nil && cluster.DesiredVRG.Spec.Action == ramen.VRGActionRelocate &&
		sequence(cluster.DesiredVRG) >= sequence(p.peer(p.cluster(cluster.Name)).DesiredVRG)
}

// lastOrder returns the source's work, or on a recovered hub that has none, what S3 remembers of it.
func (p *planner) lastOrder(source *ClusterState) *ramen.VolumeReplicationGroup {
	if source.DesiredVRG != nil {
		return source.DesiredVRG
	}

	p.plan.NeedsS3VRG = true

	if p.S3VRG.VRG == nil {
		return nil
	}

	vrg := p.manifestFrom(p.S3VRG.VRG)
	vrg.Status.ProtectedPVCs = p.S3VRG.VRG.Status.ProtectedPVCs

	return vrg
}

// storageReady reports whether the storage can be promoted safely, and otherwise says what it waits for.
func (p *planner) storageReady(source, target *ClusterState) bool {
	if target.DesiredVRG == nil {
		return false
	}

	if !peerclass.OfVRG(&target.DesiredVRG.Spec).Sync {
		return p.inMaintenance(source, target)
	}

	switch {
	case !target.Unfenced:
		p.wait("Waiting for " + target.Name + " to be unfenced")
	case !source.Fenced:
		p.wait("Waiting for " + source.Name + " to be fenced: set its DRCluster's spec.clusterFence to Fenced, " +
			"or fence it by hand and set ManuallyFenced")
	default:
		return true
	}

	p.progress(ramen.FailingOver, ramen.ProgressionWaitForFencing)

	return false
}

// forgetFinishedFailover drops what only a failover needs, once the DRPC asks for something else.
func (p *planner) forgetFinishedFailover() {
	failover := p.DRPC.Spec.Action == ramen.ActionFailover

	if !failover || p.DRPC.Spec.FailoverCluster != "" {
		delete(p.plan.Annotations, wire.AnnotationSurvivor)
	}

	if !failover {
		delete(p.plan.Annotations, wire.AnnotationMaintenanceModes)
		meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionMaintenanceModes)
	}

	if len(p.Group) == 0 || p.DRPC.Spec.Action == "" {
		meta.RemoveStatusCondition(&p.status.Conditions, ramen.ConditionGlobalAction)
	}
}
