package plan

import (
	"cmp"
	"encoding/json"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// completeAction is the end of every action, and the steady state: the workload is placed at primary, and the peer is its
// secondary.
func (p *planner) completeAction(primary *ClusterState) {
	peer := p.peer(primary)
	p.keepPrimary(primary)

	under, done := phases(primary.DesiredVRG.Spec.Action)

	// Once reported, an arrival stands: a cluster that falls silent has not undone it.
	arrived := p.was.Phase == done && p.Placement.Current == primary.Name
	firstDeployment := done == ramen.Deployed && !peer.isPrimary()

	if !arrived && !firstDeployment && !primary.ready() {
		p.awaitReadiness(under, primary)

		return
	}

	p.placeOn(primary, done)
	p.status.Phase = done
	p.available(true, "The workload is placed on "+primary.Name)
	p.settlePeer(primary, peer, arrived && p.was.Progression == ramen.ProgressionCompleted)
}

// keepPrimary calls off a final sync that the DRPC no longer asks for, and records its action on the VRG.
func (p *planner) keepPrimary(primary *ClusterState) {
	want := role{state: ramen.Primary, action: primary.DesiredVRG.Spec.Action}
	if o := p.request(); o.action != "" && !o.dryRun && o.cluster == primary.Name && primary.appliedVRG() != nil {
		want.action = ramen.VRGAction(o.action)
	}

	if want != roleOf(primary.DesiredVRG) {
		p.setRole(primary, want)
	}
}

func (p *planner) awaitReadiness(phase ramen.DRState, cluster *ClusterState) {
	if cluster.appliedVRG() == nil {
		p.progress(phase, ramen.ProgressionWaitingForResourceRestore)
	} else {
		p.progress(phase, ramen.ProgressionWaitForReadiness)
	}

	p.wait(cluster.waitingFor("the volumes to be restored"))
}

func (p *planner) placeOn(primary *ClusterState, phase ramen.DRState) {
	decision, peer := Decision{Current: primary.Name}, p.peer(primary)
	if p.Placement.Retained == peer.Name || p.Placement.Current == peer.Name && peer.isPrimary() {
		decision.Retained = peer.Name
	}

	p.place(decision)
	p.recordArrival(primary, phase)
	delete(p.plan.Annotations, wire.AnnotationMaintenanceModes)

	if phase != ramen.FailedOver || p.status.PreferredDecision.ClusterName == "" {
		preferred := primary.Name
		if phase == ramen.FailedOver {
			preferred = cmp.Or(p.DRPC.Spec.PreferredCluster, preferred)
		}

		p.status.PreferredDecision = ramen.PlacementDecision{ClusterName: preferred, ClusterNamespace: preferred}
	}
}

// recordArrival keeps the annotations from which upstream's consoles and metrics learn the last action.
func (p *planner) recordArrival(primary *ClusterState, phase ramen.DRState) {
	annotations := p.plan.Annotations
	moved := annotations[wire.AnnotationLastCluster] != primary.Name
	annotations[wire.AnnotationLastCluster] = primary.Name

	if action := string(primary.DesiredVRG.Spec.Action); action != annotations[wire.AnnotationLastAction] {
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

func (p *planner) settlePeer(primary, peer *ClusterState, completed bool) {
	p.clearDestinations(primary)

	// The old primary steps down only once the new one has stopped receiving from it.
	if peer.isPrimary() && len(primary.DesiredVRG.Spec.VolSync.RDSpec) == 0 && !primary.receiving() {
		p.setRole(peer, role{state: ramen.Secondary, action: ramen.VRGActionFailover})
	}

	p.releaseRetained(peer)

	if peer.hasNoVRG() && !peer.retired() {
		p.create(peer, p.counterpart(peer, primary.DesiredVRG, ramen.Secondary))
	}

	switch {
	case p.actionWritesDone(primary) && peer.secondary() && primary.appliedVRG() != nil && p.volSyncSetUp(primary, peer):
		delete(p.plan.Annotations, wire.AnnotationDryRun)
		p.complete()
		p.peerReady(true, ramen.ReasonSuccess, peer.Name+" is ready to take over")
	case p.actionWritesDone(primary) && completed:
		// Nothing new is known, so PeerReady keeps the generation at which it was last evaluated.
	case p.status.Phase == ramen.Deployed && p.plan.Annotations[wire.AnnotationDryRun] != wire.True && !peer.isPrimary():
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

// releaseRetained lets a cluster's workload go, once its VRG knows that it is secondary and will not take the deleted
// PVCs for the user's wish to end their protection.
func (p *planner) releaseRetained(cluster *ClusterState) {
	if p.Placement.Retained == cluster.Name && !cluster.isPrimary() && (cluster.reconciledVRG() != nil || cluster.hasNoVRG()) {
		p.place(Decision{Current: p.Placement.Current})
	}
}

// actionWritesDone reports whether the hub has made every write of the last action.
func (p *planner) actionWritesDone(primary *ClusterState) bool {
	peer := p.peer(primary)

	return p.Placement.Decision == Decision{Current: primary.Name} && len(primary.DesiredVRG.Spec.VolSync.RDSpec) == 0 &&
		peer.DesiredVRG != nil && !peer.isPrimary()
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
