package plan

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// relocate moves the workload with no loss: it stops it, syncs once more, demotes the source, and only then promotes.
func (p *planner) relocate() {
	target := p.destination()
	source := p.peer(target)

	switch primary := p.primaryCluster(); {
	case primary == target:
		p.completeAction(target)
	case primary == nil:
		p.promoteAfterDemotion(source, target)
	case !source.finalSyncing() && !p.actionWritesDone(source):
		// The last action must end first. Its phase stands meanwhile.
		p.completeAction(source)
	default:
		p.statusFirst = true
		p.finalSync(source, target)
	}
}

func (p *planner) finalSync(source, target *ClusterState) {
	flags := roleOf(source.DesiredVRG)
	p.reportFinalSync(source)

	if !source.finalSyncing() && !p.groupAgrees() {
		return
	}

	if obstacle := p.relocationObstacle(source, target); obstacle != "" {
		p.available(p.Placement.Current == source.Name, obstacle)

		return
	}

	switch status := &source.ObservedVRG.Status; {
	case !source.finalSyncing():
		flags.prepareFinalSync = true
		p.setRole(source, flags)
	case !flags.runFinal && status.PrepareForFinalSyncComplete:
		p.place(Decision{})

		flags.prepareFinalSync, flags.runFinal = false, true
		p.setRole(source, flags)
	case flags.runFinal && status.FinalSyncComplete:
		p.place(Decision{})
		p.setRole(source, role{state: ramen.Secondary, action: ramen.VRGActionRelocate})
		p.promoteAfterDemotion(source, target)

		return
	}

	p.reportFinalSync(source)
}

func (p *planner) reportFinalSync(source *ClusterState) {
	switch {
	case source.DesiredVRG.Spec.RunFinalSync:
		p.progress(ramen.Relocating, p.cleaningUp(ramen.ProgressionRunningFinalSync))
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
	case target.maybeFenced():
		return "Waiting for " + target.Name + " to be unfenced"
	case !target.secondary():
		return target.waitingFor("a secondary VRG")
	case !source.reports(wire.ConditionDataReady, wire.ConditionClusterDataProtected):
		return source.waitingFor("DataReady and ClusterDataProtected")
	case !p.volSyncSetUp(source, target):
		return target.waitingFor("every VolSync PVC to have a destination")
	default:
		return ""
	}
}

func (p *planner) promoteAfterDemotion(source, target *ClusterState) {
	p.statusFirst = true
	p.progress(ramen.Relocating, ramen.ProgressionEnsuringVolumesAreSecondary)
	p.peerReady(false, ramen.ReasonNotStarted, "Relocating to "+target.Name)

	switch {
	case !source.demoted() || !source.hasNoVRG() && !source.reports(wire.ConditionDataProtected):
		p.releaseRetained(source)
		p.wait(source.waitingFor("the volumes to become secondary"))
	case target.maybeFenced():
		p.wait("Waiting for " + target.Name + " to be unfenced")
	case target.hasNoVRG():
		p.create(target, p.counterpart(target, source.DesiredVRG, ramen.Secondary))
		p.wait(target.waitingFor("a secondary VRG"))
	case !target.secondary() && !target.isDryRunPrimary():
		p.releaseRetained(target)
		p.wait(target.waitingFor("a secondary VRG"))
	default:
		p.inherit(target, source)
		p.setRole(target, role{state: ramen.Primary, action: ramen.VRGActionRelocate})
		p.awaitReadiness(ramen.Relocating, target)
	}
}
