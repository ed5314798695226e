package plan

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
)

// Drill is the value of the annotation drill: where the test runs, and what ending it puts back.
type Drill struct {
	To              string         `json:"to"`
	Action          ramen.DRAction `json:"action,omitempty"`
	FailoverCluster string         `json:"failoverCluster,omitempty"`
	// Survivor is the cluster that an empty failoverCluster meant.
	Survivor string `json:"survivor,omitempty"`
}

// NewDrill describes a drill that is about to be ordered.
func NewDrill(drpc *ramen.DRPlacementControl, to string) Drill {
	return Drill{
		To: to, Action: drpc.Spec.Action, FailoverCluster: drpc.Spec.FailoverCluster, Survivor: drpc.Annotations[wire.AnnotationSurvivor],
	}
}

// DrillOf returns the DRPC's drill, or nil. There is none once the DRPC has been given another order. A failover that
// names no cluster is not one, since the hub would choose the drill's.
func DrillOf(drpc *ramen.DRPlacementControl) *Drill {
	drill := annotated[Drill](drpc, wire.AnnotationDrill)
	if drill != nil && (drpc.Spec.DryRun || drpc.Spec.Action == ramen.ActionFailover && cmp.Or(Destination(drpc), drill.To) == drill.To) {
		return drill
	}

	return nil
}

// BeforeTest returns what ending a test failover puts back. For one that was ordered by hand, that is the last action
// that the hub carried out, or else none, which leaves the workload where it is.
func BeforeTest(drpc *ramen.DRPlacementControl) Drill {
	switch last := ramen.DRAction(drpc.Annotations[wire.AnnotationLastAction]); {
	case DrillOf(drpc) != nil:
		return *DrillOf(drpc)
	case last == ramen.ActionFailover && LastPlacedOn(drpc) != "":
		return Drill{Action: last, FailoverCluster: LastPlacedOn(drpc)}
	case last == ramen.ActionRelocate && LastPlacedOn(drpc) == drpc.Spec.PreferredCluster:
		return Drill{Action: last}
	default:
		return Drill{}
	}
}

// SyncBeforeTest returns a time after which a test failover's target has received nothing, or nil if no test has promoted
// it. The primary goes on reporting syncs meanwhile.
func SyncBeforeTest(drpc *ramen.DRPlacementControl) *metav1.Time {
	status, move := &drpc.Status, LastMove(drpc)

	switch {
	case drpc.Annotations[wire.AnnotationDryRun] != wire.True:
		return nil
	case status.Phase == ramen.FailingOver && status.Progression != ramen.ProgressionTestingFailover:
		return status.LastGroupSyncTime
	case move != nil && move.Action == v1alpha1.Drill:
		return move.LastSync
	default:
		return status.ActionStartTime
	}
}

// drillMadeReal says why the hub does not carry out a drill that has lost its dryRun, or returns "".
func (p *planner) drillMadeReal() string {
	if DrillOf(p.DRPC) == nil || p.DRPC.Spec.DryRun {
		return ""
	}

	return fmt.Sprintf("spec.dryRun was dropped during a drill, and the hub does not take that for a real failover. To end the drill: "+
		"drlatch drill end %[1]s -n %[2]s ; to fail over for real: kubectl annotate drpc %[1]s -n %[2]s %[3]s-",
		p.DRPC.Name, p.DRPC.Namespace, wire.AnnotationDrill)
}

// forgetDrill keeps the annotation of a drill that was ended by hand from holding up a real failover later on.
func (p *planner) forgetDrill() {
	if DrillOf(p.DRPC) == nil {
		delete(p.plan.Annotations, wire.AnnotationDrill)
	}
}
