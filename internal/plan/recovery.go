package plan

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// checkHubRecovery keeps a DRPC that was restored from an old backup from undoing what happened since. It reports
// whether the DRPC may act, and otherwise pauses it or says what it waits for.
func (p *planner) checkHubRecovery() bool {
	if p.established() {
		delete(p.plan.Annotations, wire.AnnotationPausedOrder)
		delete(p.plan.Annotations, wire.AnnotationPausedUID)

		return true
	}

	if p.confirmed() {
		p.plan.Annotations[wire.AnnotationPausedUID] = string(p.DRPC.UID)
	}

	primary := p.primaryCluster()
	if primary != nil && primary.ObservedVRG != nil {
		p.volumes.trimTo(primary.ObservedVRG)
	}

	switch {
	case p.confirmed() && (p.deployed() || p.resumesFromS3()):
		return true
	case p.find(func(s *ClusterState) bool { return s.ViewPending }) != nil:
		p.skipStatus = true

		return false
	case primary != nil:
		return p.pauseUnlessPrimaryAgrees(primary)
	default:
		return p.pauseUnlessUnprotected()
	}
}

// established reports whether this very DRPC, and not one that it is a backup of, has taken charge of the VRGs.
func (p *planner) established() bool {
	if _, recorded := p.DRPC.Annotations[wire.AnnotationLatched]; recorded {
		return p.latched != nil
	}

	// Ramen's own hub records nothing, and neither did earlier releases.
	_, paused := p.DRPC.Annotations[wire.AnnotationPausedOrder]

	return p.find(func(s *ClusterState) bool { return p.owns(s.DesiredVRG) }) != nil &&
		p.was.Phase != "" && p.was.Phase != ramen.WaitForUser && (p.was.Phase != ramen.Deleting || !paused)
}

// pausedHere reports whether the pause is this very DRPC's. Earlier releases stored no UID, but no backup has a status.
func (p *planner) pausedHere() bool {
	_, paused := p.DRPC.Annotations[wire.AnnotationPausedOrder]
	uid := p.DRPC.Annotations[wire.AnnotationPausedUID]

	return paused && (uid == string(p.DRPC.UID) || uid == "" && p.was.Phase == ramen.WaitForUser)
}

// confirmed reports whether the user has asked for the action since the DRPC was paused. The generation is no evidence:
// a standby hub restores each new backup over the last.
func (p *planner) confirmed() bool {
	return p.DRPC.Spec.Action != "" && p.pausedHere() && p.DRPC.Annotations[wire.AnnotationPausedOrder] != requestOf(p.DRPC).String()
}

// Confirmation returns the annotations that let a restored DRPC carry out its action without a pause.
func Confirmation(drpc *ramen.DRPlacementControl) map[string]string {
	return map[string]string{wire.AnnotationPausedOrder: wire.Confirmed, wire.AnnotationPausedUID: string(drpc.UID)}
}

func (p *planner) pauseUnlessPrimaryAgrees(primary *ClusterState) bool {
	running := request{action: ramen.DRAction(primary.DesiredVRG.Spec.Action), cluster: primary.Name}
	wanted, peer := p.request(), p.peer(primary)

	switch {
	case peer.isDryRunPrimary():
		running = request{action: ramen.ActionFailover, cluster: peer.Name, dryRun: true}
	case primary.finalSyncing():
		running = request{action: ramen.ActionRelocate, cluster: peer.Name}
	case p.owns(primary.DesiredVRG) && running.action == "" && (wanted.action == "" || wanted.cluster == primary.Name):
		// This DRPC created the VRG, and had no time to say so.
		return true
	}

	if running == wanted {
		return true
	}

	p.pause(true, fmt.Sprintf("The DRPC asks for %s, but the clusters show %s. To keep what is running: %s%s",
		wanted.inWords(), running.inWords(), p.patchCommand(running), p.howToConfirm()))

	return false
}

func (p *planner) pauseUnlessUnprotected() bool {
	silent := p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown })

	switch {
	case silent == nil && !p.deployed():
		return p.pauseUnlessPlacementAgrees()
	case silent == nil:
		// The cluster that was primary last has sent all its data to the other.
		target := cmp.Or(p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil && s != p.lastPrimaryCluster() }),
			p.lastPrimaryCluster())
		p.pause(false, fmt.Sprintf("The DRPC asks for %s, but neither %s nor %s is primary. Fail over to the one that "+
			"has the latest data, for example: %s%s", p.request().inWords(), p.clusters[0].Name, p.clusters[1].Name,
			p.failoverCommand(target), p.howToConfirm()))
	case p.peer(silent).Presence == view.Unknown:
		p.wait(silent.waitingFor("a first answer") + ", and on " + p.peer(silent).Name)
	default:
		return p.pauseUnlessS3IsEmpty(silent)
	}

	return false
}

// pauseUnlessS3IsEmpty asks S3 whether the cluster that does not answer may hold a primary.
func (p *planner) pauseUnlessS3IsEmpty(silent *ClusterState) bool {
	p.plan.NeedsS3VRG = true
	offer := fmt.Sprintf("Wait for it, or if it is lost: %s%s", p.failoverCommand(p.peer(silent)), p.howToConfirm())

	switch last := p.S3VRG.VRG; {
	case !p.S3VRG.Read:
		p.wait("Reading the last primary VRG from S3, since " + silent.Name + " does not answer")
	case p.S3VRG.Presence == view.Present:
		ran := request{action: ramen.DRAction(last.Spec.Action), cluster: last.Annotations[wire.AnnotationDestinationCluster]}

		// With the primary silent, only the VRG in S3 tells how much a failover would lose.
		p.describeSync(last)
		p.pause(true, fmt.Sprintf("The DRPC asks for %s, the VRG last saved in S3 shows %s, and %s does not answer. %s",
			p.request().inWords(), ran.inWords(), silent.Name, offer))
	case p.deployed():
		p.pause(true, fmt.Sprintf("The DRPC asks for %s, %s is not primary, and %s does not answer. %s",
			p.request().inWords(), p.peer(silent).Name, silent.Name, offer))
	case p.S3VRG.Presence == view.Unknown:
		p.wait("Neither " + silent.Name + " nor any S3 store answers, so the workload may be protected there already")
	default:
		return p.pauseUnlessPlacementAgrees()
	}

	return false
}

// pauseUnlessPlacementAgrees stops a new DRPC whose action would move the workload as soon as it is protected.
func (p *planner) pauseUnlessPlacementAgrees() bool {
	placed, wanted := p.cluster(p.Placement.Current), p.request()
	if placed == nil || wanted.action == "" || wanted.cluster == placed.Name {
		return true
	}

	p.pause(false, fmt.Sprintf("The DRPC asks for %s, but the workload is on %s and is not protected yet. To protect it there: %s",
		wanted.inWords(), placed.Name, p.patchCommand(request{cluster: placed.Name})))

	return false
}

// resumesFromS3 reports whether a failover can start from S3 alone, with no VRG left on any cluster that answers.
func (p *planner) resumesFromS3() bool {
	return p.DRPC.Spec.Action == ramen.ActionFailover && p.S3VRG.Presence == view.Present &&
		p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown }) != nil
}

// deletedOnArrival reports whether the DRPC is being deleted before it has had anything to do with the VRGs. The garbage
// collector does that to one whose backup still names the old Placement as its owner.
func (p *planner) deletedOnArrival() bool {
	return !p.established() && !p.pausedHere() &&
		p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil && !p.owns(s.DesiredVRG) }) != nil
}

func (p *planner) howToConfirm() string {
	if p.DRPC.Spec.Action == "" {
		return ""
	}

	return " ; to do what the DRPC says: " + p.annotateCommand(wire.AnnotationPausedOrder, wire.Confirmed)
}

// pause waits for the user. Ramen's consoles offer a failover only while both conditions are True.
func (p *planner) pause(offerFailover bool, message string) {
	// An action that the user has asked for since the pause must not become the paused one while S3 is being read.
	if !p.confirmed() {
		p.plan.Annotations[wire.AnnotationPausedOrder] = requestOf(p.DRPC).String()
		p.plan.Annotations[wire.AnnotationPausedUID] = string(p.DRPC.UID)
	}

	p.status.Phase, p.status.Progression = ramen.WaitForUser, ramen.ProgressionActionPaused

	reason := ramen.ReasonPaused
	if offerFailover {
		reason = ramen.ReasonSuccess
	}

	p.condition(ramen.ConditionAvailable, offerFailover, reason, message)
	p.condition(ramen.ConditionPeerReady, offerFailover, reason, "Paused until the DRPC is edited")
}
