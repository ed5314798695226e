package readiness

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
)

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
	wire.ProgressionWaitOnStartOrder:                     "its turn to start",
	wire.ProgressionWaitOnStopOrder:                      "its turn to stop",
	ramen.ProgressionDeleting:                            "its VRGs to be removed",
}

// WaitingFor completes "It is waiting for", with the hub's own message while the action is unfinished. It is empty for
// a DRPC that is at rest.
func WaitingFor(drpc *ramen.DRPlacementControl) string {
	available := conditions.Find(drpc.Status.Conditions, ramen.ConditionAvailable)
	wait, current := waits[drpc.Status.Progression], available.ObservedGeneration == drpc.Generation

	switch {
	case available.Status == metav1.ConditionFalse && available.Reason == wire.ReasonDeletionHeld:
		return "DR to be disabled. The hub says: " + available.Message
	case available.Status == metav1.ConditionFalse && available.Reason == wire.ReasonError:
		return "this to be put right: " + available.Message
	case drpc.Status.Progression == ramen.ProgressionActionPaused:
		return "your decision: " + available.Message
	case plan.Placed(drpc) && plan.Starting(drpc):
		return "the workload to be ready. The hub says: " + meta.FindStatusCondition(drpc.Status.Conditions, wire.ConditionWorkloadReady).Message
	case plan.Settled(drpc) && !kube.Deleting(drpc):
		return ""
	case wait == "" && current && drpc.Status.Phase == ramen.Initiating:
		wait = "the action to be able to begin"
	case wait == "":
		wait = "the hub to act on it"
	}

	if current && available.Message != "" && !plan.Arrived(drpc) {
		return wait + ". The hub says: " + available.Message
	}

	return wait
}

// findCauseOfWait looks behind the DRPC's message, which names the step that is late and not what keeps it from being done.
func (a *Application) findCauseOfWait() {
	if a.WaitingFor == "" {
		return
	}

	if a.HubStopped() {
		a.WaitingFor = "a hub operator, as none is running: " + a.operator.Stopped

		return
	}

	if waitsForUser(a.DRPC) {
		return
	}

	for i := range a.Clusters {
		// A failover needs nothing from the cluster that it leaves.
		cluster := &a.Clusters[i]
		if cluster.unapplied() != "" && (!a.UnderWay(ramen.ActionFailover) || cluster.Cluster == plan.Destination(a.DRPC)) {
			a.WaitingFor = "the work agent: " + cluster.unapplied()
		}
	}
}

func waitsForUser(drpc *ramen.DRPlacementControl) bool {
	available := conditions.Find(drpc.Status.Conditions, ramen.ConditionAvailable)

	return available.Reason == wire.ReasonError || slices.Contains([]ramen.ProgressionStatus{
		ramen.ProgressionActionPaused, ramen.ProgressionWaitForFencing, ramen.ProgressionWaitOnUserToCleanUp, ramen.ProgressionTestingFailover,
	}, drpc.Status.Progression)
}
