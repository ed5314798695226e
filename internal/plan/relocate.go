package plan

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// relocate moves the workload with no loss: it stops it, syncs once more, demotes the source, and only then promotes.
func (p *planner) relocate() {
	target := p.target()
	source := p.peer(target)

	switch primary := p.primaryCluster(); {
	case primary == target:
		p.completeAction(target)
	case target.isPrimary() && p.runsOnOwnVolumes(target) && p.Placement.Current != source.Name && len(p.lackingVolumes(source)) > 0:
		// The last failover cannot end, since its cluster has no copy, and the workload has never left the target.
		p.promote(target)
	case primary != nil && !source.finalSyncing() && !p.actionWritesDone(source):
		// The last action must end first. Its phase stands meanwhile.
		p.completeAction(source)
	default:
		p.continueRelocation(source, target)
	}
}

func (p *planner) continueRelocation(source, target *ClusterState) {
	p.statusFirst = true
	meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionVolumesRecovered)

	switch {
	case source.Presence == view.Present && source.finalSyncInterrupted() && p.Placement.Current == source.Name:
		// The new VRG has stopped nothing, so the relocation can begin again.
		p.undoFinalSync(source)
	case source.finalSyncInterrupted() || !source.isPrimary() && p.relocationSource() != source && source.Presence != view.Unknown:
		p.progress(ramen.Relocating, ramen.ProgressionRunningFinalSync)
		p.fail(fmt.Sprintf("The VRG on %s was deleted, so the final sync is not known to have completed. "+
			"To start on %s from the last sync that did: %s", source.Name, target.Name, p.failoverCommand(target)))
	case source.isPrimary():
		p.finalSync(source, target)
	default:
		p.promoteAfterDemotion(source, target)
	}

	p.createSecondary(target, source.DesiredVRG)
}

// finalSyncInterrupted reports whether the VRG that began the final sync has been replaced with a new one.
func (s *ClusterState) finalSyncInterrupted() bool {
	if !s.updatable() || !s.finalSyncing() && (s.isPrimary() || s.DesiredVRG.Spec.Action != ramen.VRGActionRelocate) {
		return false
	}

	began := s.DesiredVRG.Annotations[wire.AnnotationFinalSyncUID]

	return began != "" && began != string(s.ObservedVRG.UID)
}

func (p *planner) finalSync(source, target *ClusterState) {
	flags := roleOf(source.DesiredVRG)
	p.reportFinalSync(source)

	// A workload on the target came there by a failover, whose work is lost. Removing it would delete the only PVCs.
	if flags.runFinalSync && p.Placement.Current != target.Name {
		p.place(Decision{})
	}

	if !source.finalSyncing() && !p.awaitGroup() {
		return
	}

	if obstacle := p.relocationObstacle(source, target); obstacle != "" {
		p.available(p.Placement.Current == source.Name, obstacle+p.howToGiveUp(source, target))

		return
	}

	// This is asked again once the source is prepared, for the later tiers that were ordered a moment after this one.
	if !flags.runFinalSync && !p.awaitStopOrder(source) {
		return
	}

	switch status := &source.ObservedVRG.Status; {
	case !source.finalSyncing():
		flags.prepareFinalSync = true
		p.setRole(source, flags)
	case !flags.runFinalSync && status.PrepareForFinalSyncComplete:
		p.place(Decision{})

		flags.prepareFinalSync, flags.runFinalSync = false, true
		p.setRole(source, flags)
	case flags.runFinalSync && status.FinalSyncComplete:
		p.setRole(source, role{state: ramen.Secondary, action: ramen.VRGActionRelocate})
		p.promoteAfterDemotion(source, target)

		return
	}

	p.reportFinalSync(source)
}

func (p *planner) reportFinalSync(source *ClusterState) {
	switch {
	case source.DesiredVRG.Spec.RunFinalSync:
		p.progress(ramen.Relocating, p.cleaningUp(source, ramen.ProgressionRunningFinalSync))
		p.wait(source.waitingFor("the final sync"))
	case source.DesiredVRG.Spec.PrepareForFinalSync:
		p.progress(ramen.Initiating, ramen.ProgressionPreparingFinalSync)
		p.available(p.Placement.Current == source.Name, source.waitingFor("the final sync to be prepared"))
	default:
		p.progress(ramen.Initiating, "")
	}
}

// relocationObstacle is asked before every step, so that the workload is not stopped for a target that has failed.
func (p *planner) relocationObstacle(source, target *ClusterState) string {
	switch {
	case target.MaybeFenced():
		return "Waiting for " + target.Name + " to be unfenced"
	case !target.secondary():
		return target.waitingFor("a secondary VRG") + p.howToFinishCleanUp(target)
	case !source.reports(wire.ConditionDataReady, wire.ConditionClusterDataProtected):
		return source.waitingFor("DataReady and ClusterDataProtected")
	case !p.volSyncSetUp(source, target):
		return target.waitingFor("every VolSync PVC to have a destination")
	case !source.finalSyncing() && len(p.unlistedVolumes(source)) > 0:
		// The target would not be allowed to start without them.
		return source.waitingFor("the VRG to list " + joinFirstTen(p.unlistedVolumes(source)))
	default:
		return cmp.Or(p.restoreObstacle(target), target.destinationObstacle())
	}
}

func (p *planner) promoteAfterDemotion(source, target *ClusterState) {
	p.statusFirst = true
	p.progress(ramen.Relocating, ramen.ProgressionEnsuringVolumesAreSecondary)
	p.peerReady(false, ramen.ReasonNotStarted, "Relocating to "+target.Name)

	// A test copy keeps its place until it is promoted for real. On a recovered hub, a cluster that has not answered may be
	// the primary, where an empty decision would delete the PVCs.
	answered := source.DesiredVRG != nil && (target.DesiredVRG != nil || target.hasNoVRG())
	if !target.isDryRunPrimary() && p.Placement.Retained == "" && answered {
		p.place(Decision{})
	}

	p.releaseRetained(source)
	p.releaseRetained(target)

	switch {
	case !source.secondary() || !source.reports(wire.ConditionDataProtected):
		if source.knowsRole() {
			p.progress(ramen.Relocating, p.cleaningUp(source, ramen.ProgressionEnsuringVolumesAreSecondary))
		}

		p.wait(source.waitingFor("the volumes to become secondary") + p.howToGiveUp(source, target))
	case target.MaybeFenced():
		p.wait("Waiting for " + target.Name + " to be unfenced")
	case !target.secondary() && !target.isDryRunPrimary():
		p.wait(target.waitingFor("a secondary VRG") + p.howToGiveUp(source, target))
	case p.restoreObstacle(target) != "":
		p.wait(p.restoreObstacle(target))
	case p.discovered() && !target.isPrimary() && !p.awaitStartOrder(ramen.Relocating, target):
	default:
		p.ensure(target, p.inheritedVRG(target, source))
		p.setRole(target, role{state: ramen.Primary, action: ramen.VRGActionRelocate})
		p.awaitStart(ramen.Relocating, target, p.startObstacle(target))
	}
}
