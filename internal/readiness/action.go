package readiness

import (
	"cmp"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
)

// PlacedOn returns the cluster that the hub last placed the workload on.
func PlacedOn(drpc *ramen.DRPlacementControl) string {
	return cmp.Or(drpc.Annotations[wire.AnnotationLastCluster], drpc.Status.PreferredDecision.ClusterName)
}

// Destination returns the cluster that the DRPC's spec asks for. It is empty for a failover that leaves the choice
// to the hub.
func Destination(drpc *ramen.DRPlacementControl) string {
	if drpc.Spec.Action == ramen.ActionFailover {
		return drpc.Spec.FailoverCluster
	}

	return drpc.Spec.PreferredCluster
}

var finalPhase = map[ramen.DRAction]ramen.DRState{
	"":                   ramen.Deployed,
	ramen.ActionFailover: ramen.FailedOver,
	ramen.ActionRelocate: ramen.Relocated,
}

// Arrived reports whether the workload runs where the DRPC's spec asks. The phase alone does not tell: Ramen's own hub
// reports FailedOver early, and the phase of one failover stands until the hub has seen the next.
func Arrived(drpc *ramen.DRPlacementControl) bool {
	destination := Destination(drpc)

	return drpc.Status.Phase == finalPhase[drpc.Spec.Action] &&
		wire.Met(drpc.Status.Conditions, ramen.ConditionAvailable, drpc.Generation) &&
		(drpc.Spec.Action == "" || destination == "" || destination == PlacedOn(drpc))
}

// UnderWay reports whether the action has been ordered and has not yet placed the workload. A dry run does not count,
// and neither does an action that the hub has paused for the user to decide.
func UnderWay(drpc *ramen.DRPlacementControl, action ramen.DRAction) bool {
	if drpc.Spec.Action != action || drpc.Spec.DryRun || drpc.Status.Progression == ramen.ProgressionActionPaused {
		return false
	}

	if destination := Destination(drpc); destination != "" && destination != PlacedOn(drpc) {
		return true
	}

	return drpc.Status.Phase != finalPhase[action]
}

// Settled reports whether the workload has arrived and the hub has cleaned up after it.
func Settled(drpc *ramen.DRPlacementControl) bool {
	return Arrived(drpc) && drpc.Status.Progression == ramen.ProgressionCompleted
}

// waitingFor begins the messages in which drlatch's own hub is more exact than a progression.
const waitingFor = "Waiting for "

var waits = map[ramen.ProgressionStatus]string{
	ramen.ProgressionCheckingFailoverPrerequisites:       "the target to be ready for a failover",
	ramen.ProgressionWaitForFencing:                      "the old cluster to be fenced",
	ramen.ProgressionWaitForStorageMaintenanceActivation: "the target's storage to enter maintenance mode",
	ramen.ProgressionFailingOverToCluster:                "the target's VRG to be promoted",
	ramen.ProgressionWaitingForResourceRestore:           "the target to restore its volumes",
	ramen.ProgressionWaitForReadiness:                    "the target's volumes to be ready",
	ramen.ProgressionCleaningUp:                          "the old cluster to step down",
	ramen.ProgressionWaitOnUserToCleanUp:                 "you to remove the workload from the old cluster",
	ramen.ProgressionPreparingFinalSync:                  "the source to prepare its final sync",
	ramen.ProgressionClearingPlacement:                   "the workload to stop",
	ramen.ProgressionRunningFinalSync:                    "the final sync",
	ramen.ProgressionEnsuringVolumesAreSecondary:         "the source's volumes to be demoted",
	ramen.ProgressionWaitOnGlobalAction:                  "the other applications of its global group to be given the same action",
	ramen.ProgressionEnsuringVolSyncSetup:                "the secondary to be set up",
	ramen.ProgressionSettingupVolsyncDest:                "the secondary to be set up",
	ramen.ProgressionTestingFailover:                     "you to end the dry-run failover",
	ramen.ProgressionDeleting:                            "its VRGs to be removed",
}

// WaitingFor completes "It is waiting for". It is empty for a DRPC that is at rest.
func WaitingFor(drpc *ramen.DRPlacementControl) string {
	available := meta.FindStatusCondition(drpc.Status.Conditions, ramen.ConditionAvailable)

	switch {
	case available != nil && available.ObservedGeneration == drpc.Generation && strings.HasPrefix(available.Message, waitingFor):
		return strings.TrimPrefix(available.Message, waitingFor)
	case available != nil && available.Status == metav1.ConditionFalse &&
		(available.Reason == wire.ReasonError || available.Reason == wire.ReasonDeletionHeld):
		return "this to be put right: " + available.Message
	case available != nil && drpc.Status.Progression == ramen.ProgressionActionPaused:
		return "your decision: " + available.Message
	case waits[drpc.Status.Progression] != "":
		return waits[drpc.Status.Progression]
	case Settled(drpc) && !kube.Deleting(drpc):
		return ""
	default:
		return "the hub to act on it"
	}
}
