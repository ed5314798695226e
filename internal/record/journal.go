// Package record works out the DRRecords of a DRPC's actions from the changes of its status. It does no I/O.
package record

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

const (
	// maxStem and uidDigits keep a record's name valid, and apart from those of an earlier DRPC of the same name.
	maxStem   = 220
	uidDigits = 5
)

// Journal follows one DRPC. A new one rebuilds the last action's record from the DRPC, less the waits that are over.
type Journal struct {
	started bool
	// ordered is the action that has not placed the workload yet, and placed the last one that has.
	ordered, placed *entry
}

// Change is a record that is due to be stored. An action brings two at most: when it is up, and when it has ended.
type Change struct {
	Record *v1alpha1.DRRecord
	// CameUp and Ended say what has just happened. Neither is set for what had happened before the journal began.
	CameUp, Ended bool
}

// entry is one action.
type entry struct {
	plan.Move

	record   *v1alpha1.DRRecord
	timeline timeline
	// due is set once the record has been handed out.
	due bool
}

// Observe takes the DRPC's next state. Gone means that it has been deleted.
func (j *Journal) Observe(drpc *ramen.DRPlacementControl, gone bool, now time.Time) []Change {
	now = now.Truncate(time.Second)
	changes := j.notePlacement(drpc, now)
	changes = append(changes, j.noteOrder(drpc, gone, now)...)

	if j.placed != nil {
		changes = append(changes, j.placed.follow(drpc, gone, j.ordered != nil, now)...)
	}

	if !j.started {
		for i := range changes {
			changes[i].CameUp, changes[i].Ended = false, false

			// The DRPC no longer shows when this action arrived, so the time since its order was not spent waiting.
			if spec := &changes[i].Record.Spec; spec.Placed == nil {
				spec.Waits = nil
			}
		}
	}

	j.started = true

	return changes
}

// notePlacement takes up a new annotation last-move.
func (j *Journal) notePlacement(drpc *ramen.DRPlacementControl, now time.Time) (changes []Change) {
	move := plan.LastMove(drpc)
	if move == nil || j.placed != nil && j.placed.Generation == move.Generation {
		return nil
	}

	if j.placed != nil {
		changes = j.placed.end(v1alpha1.Superseded, now)
	}

	j.placed = newEntry(drpc, *move, v1alpha1.WaitNotRecorded)

	if j.ordered != nil && j.ordered.is(*move) {
		j.placed.timeline, j.ordered = j.ordered.timeline, nil
	}

	return changes
}

// noteOrder follows an action until it places the workload.
func (j *Journal) noteOrder(drpc *ramen.DRPlacementControl, gone bool, now time.Time) (changes []Change) {
	move := plan.OrderedMove(drpc, metav1.NewTime(now))

	switch {
	case j.ordered == nil:
	case gone:
		return j.ordered.end(v1alpha1.Disabled, now)
	case !j.ordered.is(move):
		changes, j.ordered = j.ordered.end(v1alpha1.CalledOff, now), nil
	}

	if j.ordered == nil && !gone && begun(drpc, move) && (j.placed == nil || !j.placed.is(move) || j.placed.ended()) {
		j.ordered = newEntry(drpc, move, v1alpha1.WaitForHub)
		if !j.started {
			j.ordered.timeline = newTimeline(v1alpha1.WaitNotRecorded)
		}
	}

	if j.ordered != nil {
		j.ordered.timeline.note(drpc, now)
	}

	return changes
}

// begun reports whether the hub is carrying out an order that moves the workload.
func begun(drpc *ramen.DRPlacementControl, move plan.Move) bool {
	status := &drpc.Status
	working := status.Phase == ramen.FailingOver || status.Phase == ramen.Relocating ||
		status.Phase == ramen.Initiating && status.Progression != ""

	return working && status.ObservedGeneration == drpc.Generation && move.Action != "" && move.To != "" && move.To != move.From
}

func newEntry(drpc *ramen.DRPlacementControl, move plan.Move, firstWait string) *entry {
	record := &v1alpha1.DRRecord{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: drpc.Namespace, Name: nameOf(drpc, move), Labels: map[string]string{wire.LabelBackup: wire.LabelBackupValue},
		},
		Spec: v1alpha1.DRRecordSpec{
			DRPC: drpc.Name, Labels: maps.Clone(drpc.Labels), Action: move.Action, OrderedBy: move.OrderedBy, From: move.From, To: move.To,
			SchedulingInterval: move.Interval, Ordered: move.Ordered, Outcome: v1alpha1.CleanupPending,
		},
	}

	return &entry{Move: move, record: record, timeline: newTimeline(firstWait)}
}

// LastName returns the name of the record of the DRPC's last move, or "".
func LastName(drpc *ramen.DRPlacementControl) string {
	if move := plan.LastMove(drpc); move != nil {
		return nameOf(drpc, *move)
	}

	return ""
}

func nameOf(drpc *ramen.DRPlacementControl, move plan.Move) string {
	stem := strings.TrimRight(drpc.Name[:min(len(drpc.Name), maxStem)], "-.")

	return fmt.Sprintf("%s-%.*s-%d", stem, uidDigits, drpc.UID, move.Generation)
}

// UnfinishedDrill describes a drill whose application has not come up, and that so has no record yet. It is not for storing.
func UnfinishedDrill(drpc *ramen.DRPlacementControl, to string, now time.Time) *v1alpha1.DRRecord {
	now = now.Truncate(time.Second)
	move := plan.OrderedMove(drpc, metav1.NewTime(now))

	// The order itself may have failed, and the DRPC then still holds an earlier one.
	if move.Action != v1alpha1.Drill {
		move = plan.Move{Action: v1alpha1.Drill, From: move.From, To: to, Ordered: metav1.NewTime(now), OrderedBy: v1alpha1.UnknownUser}
	}

	e := newEntry(drpc, move, v1alpha1.WaitNotRecorded)
	e.timeline.note(drpc, now.Add(-time.Second))
	e.record.Spec.Waits, e.record.Spec.Outcome = e.timeline.waits(e.Ordered.Time, now), ""

	return e.record
}

func (e *entry) is(move plan.Move) bool {
	return e.Action == move.Action && e.To == move.To
}

func (e *entry) ended() bool {
	return e.record.Spec.Outcome != v1alpha1.CleanupPending
}

// follow takes a placed action through its start-up and its clean-up.
func (e *entry) follow(drpc *ramen.DRPlacementControl, gone, overtaken bool, now time.Time) []Change {
	if e.ended() {
		return nil
	}

	spec := &e.record.Spec
	wasUp := spec.Up != nil

	// A DRPC whose action has been cleared stays where it was moved to.
	current := e.is(plan.OrderedMove(drpc, e.Ordered)) || e.Action != v1alpha1.Drill && drpc.Spec.Action == ""
	if current && !wasUp {
		e.timeline.note(drpc, now)
		e.noteArrival(drpc)
	}

	var changes []Change

	switch {
	case plan.Settled(drpc) && !drpc.Spec.DryRun && (spec.Up != nil || !current):
		spec.CleanedUp = e.since(drpc, ramen.ConditionPeerReady)
		changes = e.end(v1alpha1.Completed, now)
	case overtaken:
		changes = e.end(v1alpha1.Superseded, now)
	case gone:
		changes = e.end(v1alpha1.Disabled, now)
	case spec.Placed != nil && !e.due && !plan.Starting(drpc):
		changes = e.handOut(now)
	}

	if len(changes) > 0 {
		changes[0].CameUp = spec.Up != nil && !wasUp
	}

	return changes
}

func (e *entry) noteArrival(drpc *ramen.DRPlacementControl) {
	if !plan.Placed(drpc) {
		return
	}

	spec := &e.record.Spec
	spec.Placed = cmp.Or(spec.Placed, e.since(drpc, ramen.ConditionAvailable))

	switch ready := meta.FindStatusCondition(drpc.Status.Conditions, wire.ConditionWorkloadReady); {
	case ready == nil:
		spec.Up = spec.Placed
	case ready.Status == metav1.ConditionTrue:
		spec.Up = e.since(drpc, wire.ConditionWorkloadReady)
	default:
		return
	}

	spec.RecoveryTime = &metav1.Duration{Duration: spec.Up.Sub(e.Ordered.Time)}
}

// since returns when a condition last turned. The guard's clock stamped the order, and may be ahead of the hub's.
func (e *entry) since(drpc *ramen.DRPlacementControl, conditionType string) *metav1.Time {
	if condition := meta.FindStatusCondition(drpc.Status.Conditions, conditionType); condition != nil &&
		condition.LastTransitionTime.After(e.Ordered.Time) {
		return condition.LastTransitionTime.DeepCopy()
	}

	return e.Ordered.DeepCopy()
}

func (e *entry) end(outcome v1alpha1.Outcome, now time.Time) []Change {
	if e.ended() {
		return nil
	}

	e.record.Spec.Outcome = outcome
	changes := e.handOut(now)
	changes[0].Ended = true

	return changes
}

func (e *entry) handOut(now time.Time) []Change {
	spec := &e.record.Spec
	e.due = true

	if spec.Up != nil {
		now = spec.Up.Time
	}

	spec.Waits = e.timeline.waits(e.Ordered.Time, now)

	switch {
	case spec.Placed == nil && e.LastSync == nil:
	case e.Action == v1alpha1.Relocate || e.Interval == "":
		spec.RecoveryPoint = &metav1.Duration{}
	case e.LastSync != nil:
		spec.LastSync, spec.RecoveryPoint = e.LastSync, &metav1.Duration{Duration: max(0, e.Ordered.Sub(e.LastSync.Time))}
	}

	return []Change{{Record: e.record.DeepCopy()}}
}

// Finish ends a stored record as a later version of it has ended. What was stored stands, since a journal that began
// after a restart knows less of it.
func Finish(stored *v1alpha1.DRRecordSpec, later v1alpha1.DRRecordSpec) {
	if stored.Outcome != v1alpha1.CleanupPending {
		return
	}

	stored.Outcome, stored.CleanedUp = later.Outcome, later.CleanedUp

	if stored.Up == nil && later.Up != nil {
		stored.Up, stored.RecoveryTime = later.Up, later.RecoveryTime
		stored.Waits = extend(stored.Waits, later.RecoveryTime.Duration)
	}
}
