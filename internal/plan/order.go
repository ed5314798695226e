package plan

import (
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/tiers"
)

// Tiers is a DRPC's neighbours in the start order.
type Tiers struct {
	// Earlier are the DRPCs that it names and that exist. Later are those that name it.
	Earlier, Later []*ramen.DRPlacementControl
	// Cycle names the DRPCs that start both before and after it. No wait is kept between them.
	Cycle []tiers.Key
	// Timeout ends each wait for a neighbour, and for the workload's own readiness.
	Timeout time.Duration
}

// TierState is what a DRPC's status tells its neighbours.
type TierState struct {
	Placed, Starting, Stopped bool
}

// TierStateOf changes whenever a wait for the DRPC may have ended.
func TierStateOf(drpc *ramen.DRPlacementControl) TierState {
	status := &drpc.Status

	// A final sync completes only once nothing uses the PVCs.
	synced := slices.Contains([]ramen.ProgressionStatus{
		ramen.ProgressionEnsuringVolumesAreSecondary, ramen.ProgressionWaitingForResourceRestore, ramen.ProgressionWaitForReadiness,
		wire.ProgressionWaitOnStartOrder,
	}, status.Progression)

	return TierState{Placed: Placed(drpc), Starting: Starting(drpc), Stopped: status.Phase == ramen.Relocating && synced}
}

// awaitStartOrder holds the workload's start on the target until the earlier tiers are up, and reports whether they are.
func (p *planner) awaitStartOrder(phase ramen.DRState, target *ClusterState) bool {
	request, source := p.request(), p.peer(target)
	if request.cluster != target.Name {
		return true
	}

	lost := request.action == ramen.ActionFailover && !request.dryRun && (!source.Available || source.Fence == conditions.Fenced)

	var awaited []string

	for _, other := range p.neighbours(p.Tiers.Earlier, p.discovered()) {
		switch {
		case comingUpOn(other, target.Name, request.dryRun):
			awaited = append(awaited, tiers.KeyOf(other).String())
		case lost && LastPlacedOn(other) == source.Name && !UnderWay(other, ramen.ActionFailover):
			awaited = append(awaited, fmt.Sprintf("%s, which is left on %s and has no order to fail over", tiers.KeyOf(other), source.Name))
		}
	}

	wait := p.awaitTiers(wire.ConditionStartedInOrder, "be up on "+target.Name, awaited)
	if wait != "" {
		p.progress(phase, wire.ProgressionWaitOnStartOrder)
		p.wait(wait)
	}

	return wait == ""
}

// comingUpOn reports whether an application is on its way to a cluster. A test copy counts only for another test.
func comingUpOn(drpc *ramen.DRPlacementControl, cluster string, forTest bool) bool {
	if to := Destination(drpc); to != cluster && (to != "" || LastPlacedOn(drpc) == cluster) {
		return false
	}

	if drpc.Spec.DryRun {
		return forTest && (!Placed(drpc) || Starting(drpc))
	}

	return UnderWay(drpc, ramen.ActionFailover) || UnderWay(drpc, ramen.ActionRelocate) || Starting(drpc)
}

// awaitStopOrder keeps the workload running until the later tiers that leave its cluster have stopped, and reports
// whether they have.
func (p *planner) awaitStopOrder(source *ClusterState) bool {
	var awaited []string

	for _, other := range p.neighbours(p.Tiers.Later, true) {
		leaving := UnderWay(other, ramen.ActionRelocate) && LastPlacedOn(other) == source.Name && Destination(other) != source.Name
		if leaving && !TierStateOf(other).Stopped {
			awaited = append(awaited, tiers.KeyOf(other).String())
		}
	}

	wait := p.awaitTiers(wire.ConditionStoppedInOrder, "stop on "+source.Name, awaited)
	if wait != "" {
		p.progress(ramen.Initiating, wire.ProgressionWaitOnStopOrder)
		p.available(p.Placement.Current == source.Name, wait)
	}

	return wait == ""
}

// neighbours leaves out those that a wait would deadlock with. The storage moves a global group at once, so a wait that
// holds up the volumes cannot be for one of its members.
func (p *planner) neighbours(all []*ramen.DRPlacementControl, holdsVolumes bool) []*ramen.DRPlacementControl {
	group := p.DRPC.Labels[wire.LabelGlobalGroup]

	return slices.DeleteFunc(slices.Clone(all), func(other *ramen.DRPlacementControl) bool {
		return other.DeletionTimestamp != nil || slices.Contains(p.Tiers.Cycle, tiers.KeyOf(other)) ||
			holdsVolumes && group != "" && other.Labels[wire.LabelGlobalGroup] == group
	})
}

// awaitTiers returns the words of a wait for other applications, or "" if there is none or it has timed out.
func (p *planner) awaitTiers(conditionType, what string, awaited []string) string {
	if len(awaited) == 0 {
		meta.RemoveStatusCondition(&p.status.Conditions, conditionType)

		return ""
	}

	slices.Sort(awaited)
	wait := fmt.Sprintf("these applications to %s: %s", what, joinFirstTen(awaited))

	if p.startOrCheckWait(conditionType, wait) {
		return meta.FindStatusCondition(p.status.Conditions, conditionType).Message
	}

	return ""
}

// startOrCheckWait keeps a wait's clock in a False condition, and reports whether there is time left. An edit of the spec
// starts the clock again.
func (p *planner) startOrCheckWait(conditionType, what string) bool {
	since := p.now().Time

	was := meta.FindStatusCondition(p.was.Conditions, conditionType)
	if was != nil && was.Reason != wire.ReasonReady && was.ObservedGeneration == p.DRPC.Generation {
		since = was.LastTransitionTime.Time
	} else {
		meta.RemoveStatusCondition(&p.status.Conditions, conditionType)
	}

	left := p.Tiers.Timeout - p.Now.Sub(since)
	condition := conditions.False(conditionType, wire.ReasonTimedOut, fmt.Sprintf("Waited %s in vain for %s", p.Tiers.Timeout, what))

	if left > 0 {
		condition.Reason, condition.Message = wire.ReasonWaiting, fmt.Sprintf("Waiting up to %s for %s", p.Tiers.Timeout, what)
		p.recheckAfter(left)
	}

	SetCondition(p.status, p.DRPC.Generation, since, condition)

	return left > 0
}

// describeOrder reports what is wrong with the annotations, and drops the waits of an action that is over.
func (p *planner) describeOrder() {
	var faults []string

	named, afterErr := tiers.After(p.DRPC)
	_, readyErr := tiers.ReadyWhen(p.DRPC)

	for _, err := range []error{afterErr, readyErr} {
		if err != nil {
			faults = append(faults, err.Error())
		}
	}

	for _, key := range named {
		switch {
		case slices.Contains(p.Tiers.Cycle, key):
			faults = append(faults, key.String()+" also starts after this DRPC, so neither waits for the other")
		case !slices.ContainsFunc(p.Tiers.Earlier, func(other *ramen.DRPlacementControl) bool { return tiers.KeyOf(other) == key }):
			faults = append(faults, "there is no DRPC "+key.String())
		}
	}

	p.problem(wire.ConditionStartOrderValid, wire.ReasonError, faults)

	for _, conditionType := range []string{wire.ConditionStartedInOrder, wire.ConditionStoppedInOrder} {
		wait := meta.FindStatusCondition(p.status.Conditions, conditionType)
		if wait != nil && (wait.ObservedGeneration != p.DRPC.Generation || wait.Reason == wire.ReasonWaiting && p.arrivedOn() != nil) {
			meta.RemoveStatusCondition(&p.status.Conditions, conditionType)
		}
	}
}
