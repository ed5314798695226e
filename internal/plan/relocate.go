package plan

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// relocate moves the workload with no loss: it stops it, syncs once more, demotes the source, and only then promotes.
func (p *planner) relocate() {
	target := p.destination()
	source := p.peer(target)

	switch home := p.home(); {
	case home == target:
		p.settle(target)
	case home == nil:
		p.promoteAfterDemotion(source, target)
	case !source.finalSyncing() && !p.tidy(source):
		// The last action must end first. Its phase stands meanwhile.
		p.settle(source)
	default:
		p.announce = true
		p.finalSync(source, target)
	}
}

func (p *planner) finalSync(source, target *Site) {
	flags := roleOf(source.Order)
	p.reportFinalSync(source)

	if !source.finalSyncing() && !p.groupAgrees() {
		return
	}

	if obstacle := p.relocationObstacle(source, target); obstacle != "" {
		p.available(p.Placement.Current == source.Name, obstacle)

		return
	}

	switch status := &source.Viewed.Status; {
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

func (p *planner) reportFinalSync(source *Site) {
	switch {
	case source.Order.Spec.RunFinalSync:
		p.progress(ramen.Relocating, p.cleaningUp(ramen.ProgressionRunningFinalSync))
		p.wait(source.waitingFor("the final sync"))
	case source.Order.Spec.PrepareForFinalSync:
		p.progress(ramen.Initiating, ramen.ProgressionPreparingFinalSync)
		p.available(p.Placement.Current == source.Name, source.waitingFor("the final sync to be prepared"))
	default:
		p.progress(ramen.Initiating, "")
	}
}

// relocationObstacle is asked before every step, so that the workload is not stopped for a target that has failed.
func (p *planner) relocationObstacle(source, target *Site) string {
	switch {
	case target.cutOff():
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

func (p *planner) promoteAfterDemotion(source, target *Site) {
	p.announce = true
	p.progress(ramen.Relocating, ramen.ProgressionEnsuringVolumesAreSecondary)
	p.peerReady(false, ramen.ReasonNotStarted, "Relocating to "+target.Name)

	switch {
	case !source.demoted() || !source.vacant() && !source.reports(wire.ConditionDataProtected):
		p.releaseRetained(source)
		p.wait(source.waitingFor("the volumes to become secondary"))
	case target.cutOff():
		p.wait("Waiting for " + target.Name + " to be unfenced")
	case target.vacant():
		p.create(target, p.counterpart(target, source.Order, ramen.Secondary))
		p.wait(target.waitingFor("a secondary VRG"))
	case !target.secondary() && !target.testing():
		p.releaseRetained(target)
		p.wait(target.waitingFor("a secondary VRG"))
	default:
		p.inherit(target, source)
		p.setRole(target, role{state: ramen.Primary, action: ramen.VRGActionRelocate})
		p.awaitReadiness(ramen.Relocating, target)
	}
}
