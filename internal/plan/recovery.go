package plan

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// checkHubRecovery keeps a DRPC that was restored from an old backup from undoing what happened since. It reports
// whether the DRPC may act, and otherwise says what it waits for.
func (p *planner) checkHubRecovery() bool {
	established := p.find(func(s *ClusterState) bool { return p.owns(s.DesiredVRG) }) != nil
	if established && p.was.Phase != "" && p.was.Phase != ramen.WaitForUser && p.was.Phase != ramen.Deleting {
		delete(p.plan.Annotations, wire.AnnotationPausedOrder)

		return true
	}

	_, paused := p.DRPC.Annotations[wire.AnnotationPausedOrder]
	if established && p.was.Phase == ramen.Deleting && !paused {
		return true
	}

	if p.orderedByUser() && (p.deployed() || p.resumesFromCopy()) {
		return true
	}

	if p.find(func(s *ClusterState) bool { return s.ViewPending }) != nil {
		p.skipStatus = true

		return false
	}

	if primary := p.primaryCluster(); primary != nil {
		return p.agreesWithPrimary(primary)
	}

	return p.agreesWithoutPrimary()
}

// orderedByUser reports whether the action was set since the restore, which creates a DRPC at generation 1.
func (p *planner) orderedByUser() bool {
	if p.DRPC.Spec.Action == "" {
		return false
	}

	if paused, ok := p.DRPC.Annotations[wire.AnnotationPausedOrder]; ok {
		return paused != requestOf(p.DRPC).String()
	}

	return p.DRPC.Generation > 1 && p.DRPC.DeletionTimestamp == nil
}

func (p *planner) agreesWithPrimary(primary *ClusterState) bool {
	running, wanted, peer := request{action: ramen.DRAction(primary.DesiredVRG.Spec.Action), cluster: primary.Name}, p.request(), p.peer(primary)

	switch {
	case peer.isDryRunPrimary():
		running = request{action: ramen.ActionFailover, cluster: peer.Name, dryRun: true}
	case primary.finalSyncing():
		running = request{action: ramen.ActionRelocate, cluster: peer.Name}
	case p.owns(primary.DesiredVRG) && running.action == "" && (wanted.action == "" || wanted.cluster == primary.Name):
		// This DRPC deployed it, and had no time to say so.
		return true
	}

	if running == wanted {
		return true
	}

	p.pause(true, fmt.Sprintf("The DRPC says %s, but the clusters last did %s. To keep what is running: %s%s",
		wanted, running, p.command(running), p.howToConfirm()))

	return false
}

func (p *planner) agreesWithoutPrimary() bool {
	silent := p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown })

	switch {
	case silent == nil && !p.deployed():
		return p.leavesPlacement()
	case silent == nil:
		p.pause(false, fmt.Sprintf("The DRPC says %s, but neither %s nor %s is primary. Fail over to the one that "+
			"has the latest data, for example: %s%s", p.request(), p.clusters[0].Name, p.clusters[1].Name,
			p.failoverCommand(p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil })), p.howToConfirm()))
	case p.peer(silent).Presence == view.Unknown:
		p.wait(silent.waitingFor("a first answer") + ", and on " + p.peer(silent).Name)
	default:
		return p.agreesWithCopy(silent)
	}

	return false
}

// agreesWithCopy asks S3 whether the cluster that does not answer holds a primary.
func (p *planner) agreesWithCopy(silent *ClusterState) bool {
	p.plan.NeedsS3VRG = true
	offer := fmt.Sprintf("Wait for it, or if it is lost: %s%s", p.failoverCommand(p.peer(silent)), p.howToConfirm())

	switch {
	case !p.S3VRG.Read:
		p.wait("Reading the last primary VRG from S3, since " + silent.Name + " does not answer")
	case p.S3VRG.Presence == view.Present:
		last := request{
			action:  ramen.DRAction(p.S3VRG.VRG.Spec.Action),
			cluster: p.S3VRG.VRG.Annotations[wire.AnnotationDestinationCluster],
		}
		p.pause(true, fmt.Sprintf("The DRPC says %s, the copy in S3 last did %s, and %s does not answer. %s",
			p.request(), last, silent.Name, offer))
	case p.deployed():
		p.pause(true, fmt.Sprintf("The DRPC says %s, %s is not primary, and %s does not answer. %s",
			p.request(), p.peer(silent).Name, silent.Name, offer))
	case p.S3VRG.Presence == view.Unknown:
		p.wait("Neither " + silent.Name + " nor any S3 store answers, so the workload may be protected there already")
	default:
		return p.leavesPlacement()
	}

	return false
}

// leavesPlacement stops a new DRPC whose action would move the workload as soon as it is protected.
func (p *planner) leavesPlacement() bool {
	placed, wanted := p.cluster(p.Placement.Current), p.request()
	if placed == nil || wanted.action == "" || wanted.cluster == placed.Name {
		return true
	}

	p.pause(false, fmt.Sprintf("The DRPC says %s, but the workload is on %s and is not protected yet. To protect it there: %s",
		wanted, placed.Name, p.command(request{cluster: placed.Name})))

	return false
}

// resumesFromCopy reports whether a failover can start from S3 alone, with no VRG left on any cluster that answers.
func (p *planner) resumesFromCopy() bool {
	resumes := p.DRPC.Spec.Action == ramen.ActionFailover && p.S3VRG.Presence == view.Present &&
		p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown }) != nil
	p.plan.NeedsS3VRG = p.plan.NeedsS3VRG || resumes

	return resumes
}

func (p *planner) failoverCommand(target *ClusterState) string {
	return p.command(request{action: ramen.ActionFailover, cluster: target.Name})
}

func (p *planner) howToConfirm() string {
	if p.DRPC.Spec.Action == "" {
		return ""
	}

	return fmt.Sprintf(" ; to do what the DRPC says: kubectl annotate drpc %s -n %s --overwrite %s=confirmed",
		p.DRPC.Name, p.DRPC.Namespace, wire.AnnotationPausedOrder)
}

// pause waits for the user. Upstream's consoles offer a failover only while both conditions are True.
func (p *planner) pause(offerFailover bool, message string) {
	// An order that the user gave since the pause must not become the paused one while S3 is being read.
	if _, paused := p.DRPC.Annotations[wire.AnnotationPausedOrder]; !paused || !p.orderedByUser() {
		p.plan.Annotations[wire.AnnotationPausedOrder] = requestOf(p.DRPC).String()
	}

	p.status.Phase, p.status.Progression = ramen.WaitForUser, ramen.ProgressionActionPaused

	reason := ramen.ReasonPaused
	if offerFailover {
		reason = ramen.ReasonSuccess
	}

	p.condition(ramen.ConditionAvailable, offerFailover, reason, message)
	p.condition(ramen.ConditionPeerReady, offerFailover, reason, "Paused until the DRPC is edited")
}
