package plan

import (
	"cmp"
	"encoding/json"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// completeAction is the end of every action, and the steady state: the workload is placed on the primary, and the peer
// is its secondary.
func (p *planner) completeAction(primary *ClusterState) {
	peer := p.peer(primary)
	p.recordAction(primary)

	underWay, done := phases(primary.DesiredVRG.Spec.Action)
	placed := p.Placement.Current == primary.Name

	// Once reported, an arrival stands: a cluster that falls silent has not undone it.
	arrived := placed && p.was.Phase == done

	// A workload that has never synced has no volumes to wait for. It creates them once it is placed.
	firstDeployment := done == ramen.Deployed && !peer.isPrimary() && (placed || len(p.volumes) == 0)

	if !arrived && !firstDeployment && !p.awaitPlacement(underWay, primary) {
		return
	}

	p.placeOn(primary)

	// This is skipped only while the source is down and the primary's view does not show its new role, as after a
	// placement by status feedback. The demotion can wait, and other DRPCs' failovers need the hub's writes.
	if peer.Available || !primary.updatable() || primary.unappliedRole() == "" {
		p.makeSecondary(peer)
	}

	delete(p.plan.Annotations, wire.AnnotationMaintenanceModes)
	p.status.Phase, p.statusFirst = done, false
	p.available(true, "The workload is placed on "+primary.Name)
	p.reportPeer(primary, peer, arrived && p.was.Progression == ramen.ProgressionCompleted)
}

// awaitPlacement holds the workload until the primary has its volumes and the earlier tiers are up, and reports whether
// it may be placed.
func (p *planner) awaitPlacement(phase ramen.DRState, primary *ClusterState) bool {
	placed := p.Placement.Current == primary.Name

	waitFor := p.finishRestore
	if placed {
		waitFor = p.startObstacle
	}

	if wait := waitFor(primary); wait != "" && p.readyByFeedback(primary) {
		p.volumes.markMoved(primary.DesiredVRG)
	} else if wait != "" {
		if !placed && phase == ramen.FailingOver {
			p.ensure(primary, p.withoutLostStore(primary, primary.DesiredVRG))
		}

		p.awaitStart(phase, primary, wait)

		// The workload was placed on restored volumes, and a later order has come before their destinations were cleared.
		if placed && primary.restored() && !p.unreportedLoss {
			p.clearDestinations(primary)
		}

		// A primary that sends by VolSync may be ready only once it has a secondary. If the workload is there already,
		// setting one up starts nothing.
		if p.runsOnOwnVolumes(primary) {
			p.placeOn(primary)
			p.makeSecondary(p.peer(primary))
		}

		return false
	}

	// A discovered application starts with its promotion, and has waited for its turn before that.
	running := placed || p.Placement.Retained == primary.Name || p.discovered()

	return running || !p.arriving(primary) || p.awaitStartOrder(phase, primary)
}

func (p *planner) runsOnOwnVolumes(primary *ClusterState) bool {
	wasThere := p.Placement.Current == primary.Name || p.Placement.Retained == primary.Name ||
		primary.DesiredVRG.Spec.Action == "" || p.neverPlaced() && !p.peer(primary).isPrimary()

	return wasThere && !p.unreportedLoss && primary.restored() && !primary.receiving() && len(p.lackingVolumes(primary)) == 0
}

// recordAction gives a VRG that is primary already the action that the DRPC now asks for.
func (p *planner) recordAction(primary *ClusterState) {
	asked := p.request()
	action := ramen.VRGAction(asked.action)

	if p.DRPC.Spec.Action != "" && !asked.dryRun && asked.cluster == primary.Name && primary.appliedVRG() != nil &&
		action != primary.DesiredVRG.Spec.Action &&
		(p.Placement.Current == primary.Name || primary.DesiredVRG.Spec.Action == ramen.VRGActionRelocate) {
		p.setRole(primary, role{state: ramen.Primary, action: action})
	}
}

func (p *planner) awaitStart(phase ramen.DRState, cluster *ClusterState, wait string) {
	if cluster.appliedVRG() == nil {
		p.progress(phase, ramen.ProgressionWaitingForResourceRestore)
	} else {
		p.progress(phase, ramen.ProgressionWaitForReadiness)
	}

	p.wait(wait)
}

func (p *planner) placeOn(primary *ClusterState) {
	decision, peer := Decision{Current: primary.Name}, p.peer(primary)

	// A peer whose final sync has begun has lost its PVCs, and the workload would start there on empty ones.
	stopped := peer.isPrimary() && peer.DesiredVRG.Spec.RunFinalSync
	// One whose work is lost may still be primary.
	unseen := peer.DesiredVRG == nil && !peer.hasNoVRG() && p.Placement.Current == peer.Name

	if !stopped && (p.Placement.Retained == peer.Name || peer.isPrimary() && p.runsOn(peer) || unseen) {
		decision.Retained = peer.Name
	}

	// A PlacementRule cannot retain, so the old primary must hear of its demotion before its PVCs are deleted.
	if decision.Retained != "" && !p.Placement.Retains && peer.isPrimary() {
		p.demote(peer)
	}

	// Annotations are written before the decision. Removing the user's consent in the same pass could lose it to a crash.
	if p.Placement.Current == primary.Name && (p.DRPC.Spec.Action == "" || p.request().cluster == primary.Name) {
		delete(p.plan.Annotations, wire.AnnotationAcceptLoss)
		delete(p.plan.Annotations, wire.AnnotationResumeOn)
	}

	if p.arriving(primary) {
		p.recordMove(primary)
	}

	p.place(decision)
	p.recordArrival(primary)
}

// recordArrival keeps the annotations and the status from which Ramen's consoles and metrics learn the last action.
func (p *planner) recordArrival(primary *ClusterState) {
	annotations, action := p.plan.Annotations, primary.DesiredVRG.Spec.Action
	_, phase := phases(action)

	if phase != ramen.FailedOver || p.status.PreferredDecision.ClusterName == "" {
		preferred := primary.Name
		if phase == ramen.FailedOver {
			preferred = cmp.Or(p.DRPC.Spec.PreferredCluster, preferred)
		}

		p.status.PreferredDecision = ramen.PlacementDecision{ClusterName: preferred, ClusterNamespace: preferred}
	}

	moved := annotations[wire.AnnotationLastCluster] != primary.Name
	annotations[wire.AnnotationLastCluster] = primary.Name

	if string(action) != annotations[wire.AnnotationLastAction] {
		annotations[wire.AnnotationLastAction] = string(action)
	}

	if !moved || phase == ramen.Deployed {
		return
	}

	var count wire.ActionCount
	if json.Unmarshal([]byte(annotations[wire.AnnotationActionCount]), &count) != nil {
		count = wire.ActionCount{}
	}

	count.LastPhase = string(phase)

	if phase == ramen.FailedOver {
		count.Failover++
	} else {
		count.Relocate++
	}

	setJSON(annotations, wire.AnnotationActionCount, count, true)
}

// makeSecondary takes the peer of a placed primary one step towards being its secondary.
func (p *planner) makeSecondary(peer *ClusterState) {
	primary := p.peer(peer)
	p.clearDestinations(primary)

	// The old primary is demoted only once the new one has stopped receiving from it.
	if peer.isPrimary() && len(primary.DesiredVRG.Spec.VolSync.RDSpec) == 0 && !primary.receiving() && p.dropPausedDestinations(peer) {
		p.demote(peer)
	}

	if peer.overtaken() {
		p.demote(peer)
	}

	// While the primary is silent, the peer's PVCs may be the only copy within reach.
	if primary.Presence == view.Present {
		p.releaseRetained(peer)
	}

	p.createSecondary(peer, primary.DesiredVRG)
}

// overtaken is true of a relocation's source that waits to send its last writes. After a failover it would wait for ever.
func (s *ClusterState) overtaken() bool {
	return s.knowsRole() && !s.isPrimary() && s.DesiredVRG.Spec.Action != ramen.VRGActionFailover && s.stalled()
}

var demoted = role{state: ramen.Secondary, action: ramen.VRGActionFailover}

func (p *planner) demote(cluster *ClusterState) {
	p.setRole(cluster, demoted)
}

func (p *planner) reportPeer(primary, peer *ClusterState, completed bool) {
	switch {
	case p.actionWritesDone(primary) && peer.secondary() && p.volSyncSetUp(primary, peer) && len(p.unlistedVolumes(primary)) == 0:
		delete(p.plan.Annotations, wire.AnnotationDryRun)
		p.complete()
		p.peerReady(true, ramen.ReasonSuccess, peer.Name+" is ready to take over")
	case p.actionWritesDone(primary) && completed:
		// Nothing new is known, so PeerReady keeps the generation at which it was last evaluated.
	case p.status.Phase == ramen.Deployed && p.plan.Annotations[wire.AnnotationDryRun] != wire.True && !peer.isPrimary() &&
		p.Placement.Retained == "":
		p.progress(ramen.Deployed, ramen.ProgressionEnsuringVolSyncSetup)
		p.peerReady(true, ramen.ReasonSuccess, "Setting up the secondary on "+peer.Name)
	case peer.steppedDown():
		p.progress(p.status.Phase, ramen.ProgressionSettingupVolsyncDest)
		p.peerReady(false, ramen.ReasonProgressing, peer.waitingFor("the secondary to be set up"))
	default:
		progression := ramen.ProgressionCleaningUp

		// Deleting a PVC under a VRG that is still primary purges the new primary's objects from S3.
		if !peer.isPrimary() && peer.knowsRole() && p.Placement.Retained != peer.Name {
			progression = p.cleaningUp(peer, progression)
		}

		p.progress(p.status.Phase, progression)
		p.peerReady(false, ramen.ReasonCleaning, peer.waitingFor("the old primary to step down"))
	}
}

// releaseRetained lets a cluster's workload go, once its VRG knows that it is secondary and will not take the deleted
// PVCs for the end of their protection.
func (p *planner) releaseRetained(cluster *ClusterState) {
	if p.Placement.Retained == cluster.Name && !cluster.isPrimary() && (cluster.knowsRole() || cluster.hasNoVRG()) {
		p.place(Decision{Current: p.Placement.Current})
	}
}

// actionWritesDone reports whether the hub has made every write of the last action.
func (p *planner) actionWritesDone(primary *ClusterState) bool {
	peer := p.peer(primary)

	return p.Placement.Decision == Decision{Current: primary.Name} && len(primary.DesiredVRG.Spec.VolSync.RDSpec) == 0 &&
		peer.DesiredVRG != nil && !peer.isPrimary() && !peer.overtaken()
}

// cleaningUp is the progression of a step that needs the workload gone from a cluster. For a discovered one that is the
// user's job, unless it is virtual machines that the operator removes by itself once their VRG is secondary.
func (p *planner) cleaningUp(cluster *ClusterState, managed ramen.ProgressionStatus) ramen.ProgressionStatus {
	if !p.discovered() {
		return managed
	}

	var automatic *metav1.Condition
	if cluster.ObservedVRG != nil {
		automatic = meta.FindStatusCondition(cluster.ObservedVRG.Status.Conditions, wire.ConditionAutoCleanup)
	}

	switch {
	case automatic == nil || automatic.Status == metav1.ConditionFalse:
		return ramen.ProgressionWaitOnUserToCleanUp
	case automatic.Reason == wire.ReasonCleanupProgressing:
		return ramen.ProgressionCleanupReadiness
	case automatic.Reason == wire.ReasonCleanupCompleted || cluster.isPrimary():
		return managed
	default:
		return ramen.ProgressionWaitOnUserToCleanUp
	}
}

// howToFinishCleanUp is for an action whose target still runs a discovered application from before the last failover.
// While the primary is silent, the target's PVCs may be the only copy within reach, and nothing is advised.
func (p *planner) howToFinishCleanUp(target *ClusterState) string {
	primary := p.peer(target)
	stillRuns := target.knowsRole() && roleOf(target.DesiredVRG) == demoted && target.stalled() &&
		len(destinationKeys(target.DesiredVRG)) == 0 && p.Placement.Retained != target.Name

	if !stillRuns || p.cleaningUp(target, "") != ramen.ProgressionWaitOnUserToCleanUp || !primary.ready() || primary.finalSyncing() {
		return ""
	}

	return ". Delete the application's workload and PVCs on " + target.Name + ", and leave those on " + primary.Name
}

// phases returns an action's phase while it is under way, and once it is done.
func phases(action ramen.VRGAction) (underWay, done ramen.DRState) {
	switch action {
	case ramen.VRGActionFailover:
		return ramen.FailingOver, ramen.FailedOver
	case ramen.VRGActionRelocate:
		return ramen.Relocating, ramen.Relocated
	default:
		return ramen.Deploying, ramen.Deployed
	}
}
