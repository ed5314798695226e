package plan

import (
	"cmp"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// relocationSource returns the cluster that a relocation is leaving, until the target is promoted, or nil.
func (p *planner) relocationSource() *ClusterState {
	if primary := p.primaryCluster(); primary != nil {
		if primary.finalSyncing() {
			return primary
		}

		return nil
	}

	if source := p.lastPrimaryCluster(); source.DesiredVRG != nil && source.DesiredVRG.Spec.Action == ramen.VRGActionRelocate {
		return source
	}

	return nil
}

// lastPrimaryCluster returns the cluster that was primary last, while neither is. The annotation may come from an old
// backup, so a later demotion outranks it.
func (p *planner) lastPrimaryCluster() *ClusterState {
	last := cmp.Or(p.cluster(p.DRPC.Annotations[wire.AnnotationLastCluster]),
		p.find(func(s *ClusterState) bool { return sequence(s.DesiredVRG) > 0 }),
		p.find(func(s *ClusterState) bool { return s.Name != p.DRPC.Spec.PreferredCluster }))

	if peer := p.peer(last); sequence(last.DesiredVRG) > 0 && sequence(peer.DesiredVRG) > sequence(last.DesiredVRG) {
		return peer
	}

	return last
}

// recordReturn remembers where a relocation came from when spec.action is cleared under it, since the spec no longer does.
func (p *planner) recordReturn() {
	source, primary := p.relocationSource(), p.primaryCluster()
	if primary != nil && source == nil && p.was.Phase == ramen.Relocating && p.Placement.Decision == (Decision{}) {
		source = p.cluster(p.DRPC.Annotations[wire.AnnotationLastCluster])
	}

	switch back := p.plan.Annotations[wire.AnnotationReturnTo]; {
	case p.DRPC.Spec.Action != "",
		source == nil && (p.cluster(back) == nil || primary != nil && primary.Name == back && p.Placement.Current == back):
		delete(p.plan.Annotations, wire.AnnotationReturnTo)
	case source != nil && back == "":
		p.plan.Annotations[wire.AnnotationReturnTo] = source.Name
	}
}

// calledOff returns the source of a relocation that the DRPC no longer asks for, or nil.
func (p *planner) calledOff() *ClusterState {
	if source, request := p.relocationSource(), p.request(); source != nil && (request.cluster == source.Name || request.dryRun) {
		return source
	}

	return nil
}

// callOff undoes a relocation only while that is safe. Otherwise the move finishes, and the DRPC's request then brings
// the workload back.
//
// Ending a final sync early destroys data. The dr-cluster operator takes the deleted PVCs for the end of their
// protection, never restarts VolSync's schedule, and keeps no VolSync copy on a source that has stepped down.
func (p *planner) callOff(source *ClusterState) {
	target, request := p.peer(source), p.request()

	switch {
	case p.resuming(source):
		p.resume(source)
	case p.reversible(source):
		p.undoFinalSync(source)
	case p.mustFinish(source) || request.dryRun:
		p.continueRelocation(source, target)
	case request.action == ramen.ActionFailover:
		p.failover()
	default:
		p.promoteAfterDemotion(target, source)
		p.createSecondary(target, source.DesiredVRG)
	}
}

// mustFinish reports whether the source cannot take the workload back until the relocation has gone further.
func (p *planner) mustFinish(source *ClusterState) bool {
	return !p.reversible(source) && (source.isPrimary() || p.usesVolSync())
}

// reversible reports whether the source's own report shows that ending its final sync would leave nothing behind.
func (p *planner) reversible(source *ClusterState) bool {
	return p.stoppedNothing(source) && source.knowsRole()
}

func (p *planner) stoppedNothing(source *ClusterState) bool {
	return source.isPrimary() && !source.DesiredVRG.Spec.RunFinalSync && !p.usesVolSync() &&
		(p.Placement.Current == source.Name || p.Placement.Retained == source.Name)
}

func (p *planner) usesVolSync() bool {
	return len(p.volumes.keys(func(key string) bool { return p.volumes[key] != native })) > 0 ||
		slices.ContainsFunc(p.clusters, func(s *ClusterState) bool {
			return len(destinationKeys(s.DesiredVRG)) > 0 || s.ObservedVRG != nil && len(volSyncPVCs(s.ObservedVRG.Status.ProtectedPVCs)) > 0
		})
}

func (p *planner) undoFinalSync(source *ClusterState) {
	p.setRole(source, role{state: ramen.Primary, action: source.DesiredVRG.Spec.Action})
	p.completeAction(source)
}

// resume ends a relocation that cannot finish, once the user has put the source's PVCs back.
func (p *planner) resume(source *ClusterState) {
	switch {
	case len(p.unboundVolumes(source)) > 0:
		p.progress(ramen.Relocating, p.was.Progression)
		p.available(p.Placement.Current == source.Name, p.waitingForPVCs(source))
	case source.isPrimary():
		p.undoFinalSync(source)
	case p.restoreObstacle(source) != "":
		p.progress(ramen.Relocating, p.was.Progression)
		p.wait(p.restoreObstacle(source))
	default:
		p.ensure(source, p.withoutFillingStores(source.DesiredVRG))
		p.setRole(source, role{state: ramen.Primary, action: ramen.VRGActionFailover})
		p.completeAction(source)
	}
}

// howToGiveUp gives the way out of a relocation that has begun and is stuck: its target does not answer, or its source
// cannot prepare, as with a VolSync PVC that was created at the last moment.
func (p *planner) howToGiveUp(source, target *ClusterState) string {
	unprepared := source.knowsRole() && source.DesiredVRG.Spec.PrepareForFinalSync &&
		meta.IsStatusConditionFalse(source.ObservedVRG.Status.Conditions, wire.ConditionClusterDataProtected)
	stuck := target.Presence == view.Unknown || source.finalSyncing() && source.stalled() || unprepared

	switch {
	case !stuck || p.relocationSource() != source:
		return ""
	case p.calledOff() == nil:
		return ". To call the relocation off: " + p.patchCommand(request{action: ramen.ActionRelocate, cluster: source.Name})
	case p.stoppedNothing(source):
		return ""
	case !source.isPrimary() && p.usesVolSync():
		// The final sync has let go of the source's VolSync PVCs, so there is nothing to resume from.
		return ". The relocation cannot be undone, and goes on as soon as it can"
	default:
		return ". The relocation cannot be undone, and goes on as soon as it can" + p.howToResume(source)
	}
}

const explainResuming = "drlatch explain resuming-from-a-clusters-own-volumes"

func (p *planner) howToResume(cluster *ClusterState) string {
	return fmt.Sprintf(". If that will not happen, follow the runbook (%s), which begins with: %s",
		explainResuming, p.annotateCommand(wire.AnnotationResumeOn, cluster.Name))
}

// describeRelocation says, while a relocation is under way, what calling it off will do.
func (p *planner) describeRelocation() {
	source, primary := p.relocationSource(), p.primaryCluster()
	promoted := source == nil && primary != nil && p.status.Phase == ramen.Relocating

	if promoted {
		source = p.peer(primary)
	}

	if source == nil {
		meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionReversible)

		return
	}

	from, to := source.Name, p.peer(source).Name

	switch {
	case p.stoppedNothing(source):
		p.condition(wire.ConditionReversible, true, wire.ReasonWorkloadRunning,
			fmt.Sprintf("Calling off the relocation from %s undoes it: the workload keeps running on %[1]s", from))
	case promoted || p.usesVolSync():
		p.condition(wire.ConditionReversible, false, wire.ReasonMustFinish, fmt.Sprintf("Calling off the relocation from %s "+
			"cannot undo it: the workload first moves to %s, and then back to %[1]s, and is down for both moves", from, to))
	default:
		p.condition(wire.ConditionReversible, false, wire.ReasonMustStepDown, fmt.Sprintf("Calling off the relocation from %s "+
			"cannot undo it at once: the volumes first sync to %s and step down, and the workload then starts on %[1]s again", from, to))
	}
}

// CallOffWarning says what the hub will do if an edit calls off the DRPC's relocation, and otherwise returns "".
func CallOffWarning(old, updated *ramen.DRPlacementControl) string {
	outcome := meta.FindStatusCondition(old.Status.Conditions, wire.ConditionReversible)
	was, now := requestOf(old), requestOf(updated)

	if outcome == nil || was.action != ramen.ActionRelocate || was == now || now.action != "" && now.cluster == was.cluster {
		return ""
	}

	return outcome.Message
}
