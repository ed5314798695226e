package plan

import (
	"cmp"
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

// These functions read where an action stands from the DRPC alone, whichever hub wrote its status.

// LastPlacedOn returns the cluster that the hub last placed the workload on.
func LastPlacedOn(drpc *ramen.DRPlacementControl) string {
	return cmp.Or(drpc.Annotations[wire.AnnotationLastCluster], drpc.Status.PreferredDecision.ClusterName)
}

// Destination returns the cluster that the DRPC asks for. For a failover that names none, it is empty until the hub has chosen.
func Destination(drpc *ramen.DRPlacementControl) string {
	return requestOf(drpc).cluster
}

// Testing reports whether the DRPC asks for a test failover.
func Testing(drpc *ramen.DRPlacementControl) bool {
	return drpc.Spec.Action == ramen.ActionFailover && drpc.Spec.DryRun
}

// Arrived reports whether the workload runs where the DRPC asks. The phase alone does not tell: Ramen's own hub reports
// FailedOver early, and the phase of one failover stands until the hub has seen the next.
func Arrived(drpc *ramen.DRPlacementControl) bool {
	return inPlace(drpc) && wire.Met(drpc.Status.Conditions, ramen.ConditionAvailable, drpc.Generation)
}

// Placed is Arrived, and also true of a test copy that is ready.
func Placed(drpc *ramen.DRPlacementControl) bool {
	if drpc.Spec.DryRun {
		return drpc.Status.Progression == ramen.ProgressionTestingFailover &&
			wire.Met(drpc.Status.Conditions, ramen.ConditionAvailable, drpc.Generation)
	}

	return Arrived(drpc)
}

// inPlace is Arrived without the check that the hub has seen the latest edit of the DRPC.
func inPlace(drpc *ramen.DRPlacementControl) bool {
	phase := drpc.Status.Phase
	if drpc.Spec.Action == "" {
		return phase == ramen.Deployed || phase == ramen.FailedOver || phase == ramen.Relocated
	}

	_, done := phases(ramen.VRGAction(drpc.Spec.Action))

	return phase == done && (Destination(drpc) == "" || Destination(drpc) == LastPlacedOn(drpc))
}

// UnderWay reports whether the action has been ordered and has not yet placed the workload. A dry run does not count,
// and neither does an action that the hub has paused for the user to decide.
func UnderWay(drpc *ramen.DRPlacementControl, action ramen.DRAction) bool {
	return drpc.Spec.Action == action && !drpc.Spec.DryRun && drpc.Status.Progression != ramen.ProgressionActionPaused && !inPlace(drpc)
}

// FinalSyncBegun reports whether a relocation that is UnderWay has got far enough that calling it off has consequences.
func FinalSyncBegun(drpc *ramen.DRPlacementControl) bool {
	return drpc.Status.Phase == ramen.Relocating || drpc.Status.Progression == ramen.ProgressionPreparingFinalSync ||
		meta.FindStatusCondition(drpc.Status.Conditions, wire.ConditionReversible) != nil
}

// Settled reports whether the workload has arrived and the hub has cleaned up after it.
func Settled(drpc *ramen.DRPlacementControl) bool {
	return Arrived(drpc) && drpc.Status.Progression == ramen.ProgressionCompleted
}

// PrimaryOf returns the cluster whose VRG is the primary, given the VRG in each cluster's work, or "".
func PrimaryOf(drpc *ramen.DRPlacementControl, works map[string]*ramen.VolumeReplicationGroup) string {
	observation := Observation{DRPC: drpc, Placement: Placement{Decision: Decision{Current: LastPlacedOn(drpc)}}}
	for _, cluster := range slices.Sorted(maps.Keys(works)) {
		observation.Clusters = append(observation.Clusters, ClusterState{Name: cluster, DesiredVRG: works[cluster]})
	}

	if primary := newPlanner(observation).primaryCluster(); primary != nil {
		return primary.Name
	}

	return ""
}
