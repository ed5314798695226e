package plan

import (
	"cmp"
	"encoding/json"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
)

// Stamp is the value of the annotation ordered-by.
type Stamp struct {
	User string      `json:"user"`
	Time metav1.Time `json:"time"`
	// Generation is the DRPC's. An edit that the guard did not see leaves it behind, and the stamp is then void.
	Generation int64 `json:"generation"`
}

// StampOf returns who gave the DRPC its present order, or nil if that is not known.
func StampOf(drpc *ramen.DRPlacementControl) *Stamp {
	if stamp := annotated[Stamp](drpc, wire.AnnotationOrderedBy); stamp != nil && stamp.Generation == drpc.Generation {
		return stamp
	}

	return nil
}

// Move is the facts of an action that its DRPC does not keep: the value of the annotation last-move.
type Move struct {
	// UID and Generation are the DRPC's, and tell one move from any other.
	UID        types.UID       `json:"uid"`
	Generation int64           `json:"generation"`
	Action     v1alpha1.Action `json:"action"`
	From       string          `json:"from"`
	To         string          `json:"to"`
	Ordered    metav1.Time     `json:"ordered"`
	OrderedBy  string          `json:"orderedBy"`
	// Interval is empty where replication is synchronous.
	Interval string       `json:"interval,omitempty"`
	LastSync *metav1.Time `json:"lastSync,omitempty"`
}

// LastMove returns the last action that placed the workload, or nil. One that came out of a backup is not this DRPC's.
func LastMove(drpc *ramen.DRPlacementControl) *Move {
	if move := annotated[Move](drpc, wire.AnnotationLastMove); move != nil && move.UID == drpc.UID {
		return move
	}

	return nil
}

// OrderedMove returns the move that the DRPC asks for. Its action is empty if there is none.
func OrderedMove(drpc *ramen.DRPlacementControl, now metav1.Time) Move {
	return requestOf(drpc).move(drpc, now)
}

func (r request) move(drpc *ramen.DRPlacementControl, now metav1.Time) Move {
	stamp := cmp.Or(StampOf(drpc), &Stamp{User: v1alpha1.UnknownUser, Time: *cmp.Or(drpc.Status.ActionStartTime, &now)})
	move := Move{
		UID: drpc.UID, Generation: drpc.Generation, Action: v1alpha1.Action(r.action), From: LastPlacedOn(drpc), To: r.cluster,
		Ordered: stamp.Time, OrderedBy: stamp.User,
	}

	if r.dryRun {
		move.Action = v1alpha1.Drill
	}

	return move
}

// recordMove goes with the annotations that an arrival changes in any case, so it costs an action no write.
func (p *planner) recordMove(target *ClusterState) {
	last, source := LastMove(p.DRPC), p.peer(target)
	if last != nil && last.Generation == p.DRPC.Generation {
		return
	}

	move := p.request().move(p.DRPC, *p.now())
	move.From, move.LastSync = source.Name, p.was.LastGroupSyncTime

	if async := target.DesiredVRG.Spec.Async; async != nil {
		move.Interval = async.SchedulingInterval
	}

	switch report := cmp.Or(source.StaleVRG, p.S3VRG.VRG); {
	case last != nil && last.Action == v1alpha1.Drill && p.Placement.Current == target.Name:
		// A test that is made real has had no sync since it began, and the DRPC's clock still runs from then.
		move.LastSync = last.LastSync
		if StampOf(p.DRPC) == nil {
			move.Ordered = *p.now()
		}
	case move.LastSync == nil && report != nil:
		move.LastSync = report.Status.LastGroupSyncTime
	}

	setJSON(p.plan.Annotations, wire.AnnotationLastMove, move, true)
}

// arriving reports whether placing the workload on the primary is the work of the DRPC's action. It is not when a test
// ends, or when a recovered hub writes down where the workload has been running.
func (p *planner) arriving(primary *ClusterState) bool {
	request := p.request()
	returning := p.Placement.Current != primary.Name && p.DRPC.Annotations[wire.AnnotationDryRun] != wire.True && !p.neverPlaced()

	return request.action != "" && !request.dryRun && request.cluster == primary.Name &&
		(p.was.Phase == ramen.FailingOver || p.was.Phase == ramen.Relocating) && (LastPlacedOn(p.DRPC) != primary.Name || returning)
}

// promotedAndNotPlaced is the part of a failover in which the status keeps the sync that the target was promoted with.
func (p *planner) promotedAndNotPlaced() bool {
	target := p.target()

	return p.status.Phase == ramen.FailingOver && p.status.Progression != ramen.ProgressionTestingFailover &&
		target != nil && target.isPrimary()
}

// annotated decodes an annotation, and returns nil if it is missing or malformed.
func annotated[T any](drpc *ramen.DRPlacementControl, annotation string) *T {
	value := new(T)
	if text := drpc.Annotations[annotation]; text == "" || json.Unmarshal([]byte(text), value) != nil {
		return nil
	}

	return value
}
