package plan

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// failover promotes the target, and completeAction then places the workload there. Neither needs an answer from the
// other cluster.
func (p *planner) failover() {
	target := p.target()
	if p.DRPC.Spec.FailoverCluster == "" {
		p.plan.Annotations[wire.AnnotationSurvivor] = target.Name
	}

	switch {
	case p.DRPC.Spec.DryRun:
		p.dryRun(target)
	case p.primaryCluster() == target && !p.leftBehind(target):
		p.completeAction(target)
	default:
		p.promote(target)
	}
}

// leftBehind reports whether a primary has lost the workload to its peer, and counts as the primary only because the peer's
// work is lost. Failing back to it needs all that a promotion does, such as the peer's fence.
func (p *planner) leftBehind(primary *ClusterState) bool {
	peer := p.peer(primary)
	if p.Placement.Current != peer.Name || peer.DesiredVRG != nil {
		return false
	}

	return primary.DesiredVRG.Spec.Action != ramen.VRGActionFailover || sequence(peer.LastSeenVRG()) > sequence(primary.DesiredVRG)
}

func (p *planner) promote(target *ClusterState) {
	source := p.peer(target)

	p.statusFirst = true
	p.progress(ramen.FailingOver, ramen.ProgressionCheckingFailoverPrerequisites)
	p.peerReady(false, ramen.ReasonNotStarted, "Failing over to "+target.Name)
	p.forgetEarlierLoss()
	p.learnFromLastReport(source)

	if !p.awaitGroup() {
		return
	}

	blocker := p.promotionBlocker(target)
	if blocker != nil {
		p.wait(blocker.wait)
		p.prepareTarget(target)
	}

	// The storage is asked even while the target is not ready, so that the two waits run side by side.
	if !p.prepareStorage(source, target) || blocker != nil {
		return
	}

	if obstacle := p.restoreObstacle(target); obstacle != "" {
		p.wait(obstacle)

		return
	}

	if p.discovered() && !target.isPrimary() && !p.awaitStartOrder(ramen.FailingOver, target) {
		return
	}

	// On a recovered hub whose target is primary already, the empty placement is no sign that the source has the workload.
	if p.runsOn(source) && p.Placement.Retained == "" && (!p.neverPlaced() || !target.isPrimary()) {
		p.retain(source)
	}

	if target.isDryRunPrimary() && !target.receiving() {
		p.volumes.markAllMoved()
	}

	p.ensure(target, p.withoutLostStore(target, p.inheritedVRG(target, source)))
	p.setRole(target, role{state: ramen.Primary, action: ramen.VRGActionFailover, dryRun: p.DRPC.Spec.DryRun})
	p.awaitStart(ramen.FailingOver, target, p.startObstacle(target))
}

// promotionBlocker says why the target's VRG cannot be promoted by a failover now, or returns nil.
func (p *planner) promotionBlocker(target *ClusterState) *Blocker {
	source, waitForVRG := p.peer(target), target.waitingFor("a secondary VRG")

	switch {
	case !target.Available && (target.retired() || target.DRCluster == nil):
		return target.blocker(TargetRetired, waitForVRG, "DRCluster %s is gone or being deleted")
	case !target.Available:
		return target.blocker(TargetUnavailable, waitForVRG, "%s is not available")
	case target.Presence == view.Unknown:
		return target.blocker(TargetUnknown, waitForVRG, "the VRG on %s cannot be seen")
	case !target.updatable():
		return target.blocker(TargetNotReady, waitForVRG, "%s has no VRG")
	case target.hasLeftoverRestore():
		return target.blocker(LeftoverRestore, p.howToDeleteRestores(target), "an interrupted action left a Velero Restore on %s")
	case p.lookForOwnVolumes(target) && target.knowsRole():
		return nil
	case p.resuming(target):
		return target.blocker(TargetNotReady, p.waitingForPVCs(target), "the PVCs on %s are not bound yet")
	case !target.steppedDown() || p.Placement.Retained == target.Name:
		// Stepping down takes a sound peer, so an old primary may wait for ever while it still holds the data itself.
		peerIsLost := (source.Presence == view.Unknown || !source.isPrimary()) && target.stalled()
		if target.knowsRole() && (peerIsLost || p.confirmLacking(source, p.lackingVolumes(source))) {
			waitForVRG += p.howToResume(target)
		}

		return target.blocker(TargetNotReady, waitForVRG+p.howToFinishCleanUp(target), "the VRG on %s is not yet secondary")
	}

	if keys := p.uncopiedVolumes(target); len(keys) > 0 && !p.lossAccepted(target, keys) {
		return target.blocker(NoCopy, fmt.Sprintf("Waiting for %s to sync these volumes to %s, which has no copy of them: %s. %s",
			source.Name, target.Name, joinFirstTen(keys), p.howToAcceptLoss(target, keys)), "%s has no copy of its volumes yet")
	}

	// A former primary gets its destinations only after it has stepped down, and nothing else tells whether it needs any.
	vrg := target.DesiredVRG
	if len(p.volumes) == 0 && sequence(vrg) > 0 && !vrg.Spec.VolSync.Disabled && len(destinationKeys(vrg)) == 0 &&
		source.DesiredVRG == nil && p.lastReport(source) == nil && p.S3VRG.Read && !p.lossAccepted(target, nil) {
		return target.blocker(NoCopy, fmt.Sprintf("Waiting for %s or S3 to tell which volumes %s needs. %s",
			source.Name, target.Name, p.howToAcceptLoss(target, nil)), "%s may have no copy of its volumes")
	}

	return nil
}

// lookForOwnVolumes reports whether a cluster still holds the PVCs that the workload used there, so that it needs no copy.
// For a cluster that the user resumes on, it asks for views of those PVCs.
func (p *planner) lookForOwnVolumes(cluster *ClusterState) bool {
	switch {
	case p.resuming(cluster):
		return len(p.unboundVolumes(cluster)) == 0
	case cluster.finalSyncing():
		return p.reversible(cluster)
	case cluster.isPrimary():
		// A PlacementRule cannot retain, so moving it has had the PVCs deleted.
		return p.Placement.Retains || p.Placement.Current != p.peer(cluster).Name
	case cluster.DesiredVRG == nil || p.Placement.Retained != cluster.Name || p.discovered():
		// A discovered application's user may be deleting the PVCs at this moment.
		return false
	default:
		// After a final sync has stopped VolSync's schedule, the cluster would run the workload and never replicate it.
		return cluster.DesiredVRG.Spec.Action == ramen.VRGActionFailover && len(destinationKeys(cluster.DesiredVRG)) == 0 &&
			(!beganFinalSync(cluster.DesiredVRG) || !p.usesVolSync())
	}
}

// uncopiedVolumes returns the VolSync volumes that a secondary has not received.
func (p *planner) uncopiedVolumes(secondary *ClusterState) []string {
	received := sets.New(destinationKeys(secondary.ObservedVRG)...)

	return p.volumes.keys(func(key string) bool {
		return p.volumes[key] == uncopied || p.volumes[key] == copied && !received.Has(key)
	})
}

// prepareTarget makes the writes that bring a failover's target closer to its promotion.
func (p *planner) prepareTarget(target *ClusterState) {
	source := p.peer(target)
	if target.Presence == view.Unknown || p.lookForOwnVolumes(target) || p.resuming(target) {
		return
	}

	// Only a primary whose own action has finished syncs its volumes to the target.
	if p.primaryCluster() == source && !source.finalSyncing() && (p.Placement.Current == source.Name || p.finishRestore(source) == "") {
		p.placeOn(source)
		p.makeSecondary(target)
	}

	p.releaseRetained(target)

	if target.hasNoVRG() {
		p.createSecondary(target, p.lastManifest(source))
	}
}

// neverPlaced is true on a recovered hub, where the empty placement says nothing about where the workload runs.
func (p *planner) neverPlaced() bool {
	return p.Placement.Decision == Decision{} && p.was.PreferredDecision.ClusterName == ""
}

// runsOn reports whether the workload may still run on a failover's source.
func (p *planner) runsOn(source *ClusterState) bool {
	switch {
	case !p.neverPlaced():
		return p.Placement.Current == source.Name
	case source.DesiredVRG != nil:
		return source.isPrimary() && !source.finalSyncing() && len(destinationKeys(source.DesiredVRG)) == 0 &&
			(source.ObservedVRG == nil || !meta.IsStatusConditionFalse(source.ObservedVRG.Status.Conditions, wire.ConditionClusterDataReady))
	}

	last := p.lastReport(source)

	return source.Presence == view.Unknown &&
		(last == nil || last.Annotations[wire.AnnotationDestinationCluster] == source.Name && !inFinalSync(last))
}

// retain keeps the workload on the source until its VRG is secondary. A primary takes deleted PVCs for the end of their
// protection, and purges them from S3, where the target needs them.
func (p *planner) retain(source *ClusterState) {
	if p.Placement.Retains {
		p.place(Decision{Retained: source.Name})
	}
}

// lastReport returns the source's last report as a primary, or nil. A dead cluster's old view will do, and spares a
// thousand failovers a trip to S3 each.
func (p *planner) lastReport(source *ClusterState) *ramen.VolumeReplicationGroup {
	seen := source.LastSeenVRG()
	if seen != nil && (seen.Status.State == ramen.PrimaryState || len(seen.Status.ProtectedPVCs) > 0) {
		return seen
	}

	p.plan.NeedsS3VRG = true

	return p.S3VRG.VRG
}

// learnFromLastReport fills in the record of volumes on a hub that has never seen the source as a primary.
func (p *planner) learnFromLastReport(source *ClusterState) {
	if source.DesiredVRG != nil && len(p.volumes) > 0 {
		return
	}

	last := p.lastReport(source)
	if last == nil {
		return
	}

	if p.was.PreferredDecision.ClusterName == "" {
		p.volumes.trimTo(last)
	}

	p.volumes.add(last)
}

// lastManifest returns the source's work, or on a recovered hub that has none, what S3 remembers of it.
func (p *planner) lastManifest(source *ClusterState) *ramen.VolumeReplicationGroup {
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

// prepareStorage asks for what the storage needs before a promotion, and reports whether it has that.
func (p *planner) prepareStorage(source, target *ClusterState) bool {
	if target.DesiredVRG == nil {
		return false
	}

	if !peerclass.OfVRG(&target.DesiredVRG.Spec).Sync {
		return p.requestMaintenance(source, target)
	}

	switch {
	case target.MaybeFenced():
		p.wait("Waiting for " + target.Name + " to be unfenced")
	case source.Fence != conditions.Fenced:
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
