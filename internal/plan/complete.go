package plan

import (
	"cmp"
	"encoding/json"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// completeAction is the end of every action, and the steady state: the workload is placed at home, and the peer is its
// secondary.
func (p *planner) completeAction(home *ClusterState) {
	peer := p.peer(home)
	p.keepPrimary(home)

	under, done := phases(home.DesiredVRG.Spec.Action)

	// Once reported, an arrival stands: a site that falls silent has not undone it.
	arrived := p.was.Phase == done && p.Placement.Current == home.Name
	firstDeployment := done == ramen.Deployed && !peer.primary()

	if !arrived && !firstDeployment && !home.ready() {
		p.awaitReadiness(under, home)

		return
	}

	p.placeAtHome(home, done)
	p.status.Phase = done
	p.available(true, "The workload is placed on "+home.Name)
	p.settlePeer(home, peer, arrived && p.was.Progression == ramen.ProgressionCompleted)
}

// keepPrimary calls off a final sync that the DRPC no longer asks for, and records its action on the VRG.
func (p *planner) keepPrimary(home *ClusterState) {
	want := role{state: ramen.Primary, action: home.DesiredVRG.Spec.Action}
	if o := p.request(); o.action != "" && !o.dryRun && o.cluster == home.Name && home.appliedVRG() != nil {
		want.action = ramen.VRGAction(o.action)
	}

	if want != roleOf(home.DesiredVRG) {
		p.setRole(home, want)
	}
}

func (p *planner) awaitReadiness(phase ramen.DRState, site *ClusterState) {
	if site.appliedVRG() == nil {
		p.progress(phase, ramen.ProgressionWaitingForResourceRestore)
	} else {
		p.progress(phase, ramen.ProgressionWaitForReadiness)
	}

	p.wait(site.waitingFor("the volumes to be restored"))
}

func (p *planner) placeAtHome(home *ClusterState, phase ramen.DRState) {
	decision, peer := Decision{Current: home.Name}, p.peer(home)
	if p.Placement.Retained == peer.Name || p.Placement.Current == peer.Name && peer.primary() {
		decision.Retained = peer.Name
	}

	p.place(decision)
	p.recordArrival(home, phase)
	delete(p.plan.Annotations, wire.AnnotationMaintenanceModes)

	if phase != ramen.FailedOver || p.status.PreferredDecision.ClusterName == "" {
		preferred := home.Name
		if phase == ramen.FailedOver {
			preferred = cmp.Or(p.DRPC.Spec.PreferredCluster, preferred)
		}

		p.status.PreferredDecision = ramen.PlacementDecision{ClusterName: preferred, ClusterNamespace: preferred}
	}
}

// recordArrival keeps the annotations from which upstream's consoles and metrics learn the last action.
func (p *planner) recordArrival(home *ClusterState, phase ramen.DRState) {
	annotations := p.plan.Annotations
	moved := annotations[wire.AnnotationLastCluster] != home.Name
	annotations[wire.AnnotationLastCluster] = home.Name

	if action := string(home.DesiredVRG.Spec.Action); action != annotations[wire.AnnotationLastAction] {
		annotations[wire.AnnotationLastAction] = action
	}

	if !moved || phase == ramen.Deployed {
		return
	}

	var count wire.ActionCount
	if json.Unmarshal([]byte(annotations[wire.AnnotationActionCount]), &count) != nil {
		count = wire.ActionCount{}
	}

	if count.LastPhase = string(phase); phase == ramen.FailedOver {
		count.Failover++
	} else {
		count.Relocate++
	}

	if encoded, err := json.Marshal(count); err == nil {
		annotations[wire.AnnotationActionCount] = string(encoded)
	}
}

func (p *planner) settlePeer(home, peer *ClusterState, completed bool) {
	p.clearDestinations(home)

	// The old primary steps down only once the new one has stopped receiving from it.
	if peer.primary() && len(home.DesiredVRG.Spec.VolSync.RDSpec) == 0 && !home.receiving() {
		p.setRole(peer, role{state: ramen.Secondary, action: ramen.VRGActionFailover})
	}

	p.releaseRetained(peer)

	if peer.hasNoVRG() && !peer.retired() {
		p.create(peer, p.counterpart(peer, home.DesiredVRG, ramen.Secondary))
	}

	switch {
	case p.actionWritesDone(home) && peer.secondary() && home.appliedVRG() != nil && p.volSyncSetUp(home, peer):
		delete(p.plan.Annotations, wire.AnnotationDryRun)
		p.complete()
		p.peerReady(true, ramen.ReasonSuccess, peer.Name+" is ready to take over")
	case p.actionWritesDone(home) && completed:
		// Nothing new is known, so PeerReady keeps the generation at which it was last evaluated.
	case p.status.Phase == ramen.Deployed && p.plan.Annotations[wire.AnnotationDryRun] != wire.True && !peer.primary():
		p.progress(ramen.Deployed, ramen.ProgressionEnsuringVolSyncSetup)
		p.peerReady(true, ramen.ReasonSuccess, "Setting up the secondary on "+peer.Name)
	case peer.steppedDown():
		p.progress(p.status.Phase, ramen.ProgressionSettingupVolsyncDest)
		p.peerReady(false, ramen.ReasonProgressing, peer.waitingFor("the secondary to be set up"))
	default:
		p.progress(p.status.Phase, p.cleaningUp(ramen.ProgressionCleaningUp))
		p.peerReady(false, ramen.ReasonCleaning, peer.waitingFor("the old primary to step down"))
	}
}

// releaseRetained lets a site's workload go, once its VRG knows that it is secondary and will not take the deleted
// PVCs for the user's wish to end their protection.
func (p *planner) releaseRetained(site *ClusterState) {
	if p.Placement.Retained == site.Name && !site.primary() && (site.reconciledVRG() != nil || site.hasNoVRG()) {
		p.place(Decision{Current: p.Placement.Current})
	}
}

// actionWritesDone reports whether the hub has made every write of the last action.
func (p *planner) actionWritesDone(home *ClusterState) bool {
	peer := p.peer(home)

	return p.Placement.Decision == Decision{Current: home.Name} && len(home.DesiredVRG.Spec.VolSync.RDSpec) == 0 &&
		peer.DesiredVRG != nil && !peer.primary()
}

// cleaningUp is the progression of a step that needs the workload gone, which for a discovered one is the user's job.
func (p *planner) cleaningUp(managed ramen.ProgressionStatus) ramen.ProgressionStatus {
	if p.discovered() {
		return ramen.ProgressionWaitOnUserToCleanUp
	}

	return managed
}

// phases returns an action's phase while it is under way, and once it is done.
func phases(action ramen.VRGAction) (ramen.DRState, ramen.DRState) {
	switch action {
	case ramen.VRGActionFailover:
		return ramen.FailingOver, ramen.FailedOver
	case ramen.VRGActionRelocate:
		return ramen.Relocating, ramen.Relocated
	default:
		return ramen.Deploying, ramen.Deployed
	}
}
