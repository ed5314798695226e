package plan

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// protection derives the Protected condition from the primary's own report.
func (p *planner) protection(primary *ClusterState) metav1.Condition {
	if primary == nil {
		return protected(metav1.ConditionUnknown, ramen.ReasonProtectedUnknown, "No cluster is primary")
	}

	// This comes first, since the remedy is needed most when the primary no longer reports.
	if secondary := p.find((*ClusterState).hasLeftoverRestore); secondary != nil {
		return protected(metav1.ConditionFalse, wire.ReasonLeftoverRestore, p.howToDeleteRestores(secondary))
	}

	// The primary's own conditions would show only that a sync is outstanding, and not why.
	if secondary := p.find((*ClusterState).hasPausedDestinations); secondary != nil {
		return protected(metav1.ConditionFalse, wire.ReasonDestinationsPaused, secondary.destinationObstacle())
	}

	vrg := primary.appliedVRG()
	if vrg == nil {
		return unreported(primary)
	}

	if flaw, found := firstUnmetCondition(primary, vrg); found {
		return flaw
	}

	switch {
	case primary.reconciledVRG() == nil || vrg.Status.State != ramen.PrimaryState:
		return unreported(primary)
	case len(vrg.Status.ProtectedPVCs) == 0 && vrg.Spec.KubeObjectProtection != nil:
		return protected(metav1.ConditionTrue, wire.ReasonNoPVCs, "Only Kubernetes objects are protected: no PVC matches spec.pvcSelector")
	case len(vrg.Status.ProtectedPVCs) == 0:
		return protected(metav1.ConditionFalse, wire.ReasonNoPVCs, "No volume is protected: no PVC matches spec.pvcSelector")
	case vrg.Spec.Async != nil && vrg.Labels[wire.LabelGlobalGroup] == "" && vrg.Status.LastGroupSyncTime == nil:
		return protected(metav1.ConditionFalse, ramen.ReasonProtectedProgressing, primary.waitingFor("the first sync"))
	default:
		return p.replication(primary)
	}
}

// replication looks for what stops the copy and does not show in the primary's conditions, which stay True after one sync.
func (p *planner) replication(primary *ClusterState) metav1.Condition {
	peer, report := p.peer(primary), primary.ObservedVRG

	switch {
	case primary.finalSyncing() && p.usesVolSync():
		return protected(metav1.ConditionFalse, ramen.ReasonProtectedProgressing, "Scheduled syncs have stopped for the relocation")
	case peer == nil || peer.Presence == view.Unknown || peer.DesiredVRG == nil:
		return protected(metav1.ConditionUnknown, ramen.ReasonProtectedUnknown, "The secondary does not answer, so it may not be receiving")
	case len(withoutDestination(report, peer.ObservedVRG)) > 0:
		return protected(metav1.ConditionFalse, ramen.ReasonProtectedProgressing,
			peer.waitingFor("the destinations of "+joinFirstTen(withoutDestination(report, peer.ObservedVRG))))
	case peer.destinationObstacle() != "":
		return protected(metav1.ConditionFalse, ramen.ReasonProtectedProgressing, peer.destinationObstacle())
	case report.Spec.Async != nil && report.Status.LastGroupSyncTime != nil:
		age, interval := p.Now.Sub(report.Status.LastGroupSyncTime.Time), report.Spec.Async.SchedulingInterval
		if peerclass.Lagging(age, interval) {
			return protected(metav1.ConditionFalse, wire.ReasonSyncOverdue, "The last sync is more than three intervals old")
		}

		p.plan.RecheckAfter = peerclass.UntilLagging(age, interval)
	}

	return protected(metav1.ConditionTrue, ramen.ReasonProtected, "The VRG on "+primary.Name+" protects the workload")
}

// firstUnmetCondition prefers a False condition to an Unknown one: a VRG that fails early says why in DataReady alone.
func firstUnmetCondition(primary *ClusterState, vrg *ramen.VolumeReplicationGroup) (metav1.Condition, bool) {
	unknown := false

	for _, conditionType := range []string{
		wire.ConditionHooksReady, wire.ConditionClusterDataReady, wire.ConditionDataReady, wire.ConditionDataProtected,
		wire.ConditionDestinationInfoAvailable, wire.ConditionNoClusterDataConflict, wire.ConditionClusterDataProtected,
	} {
		condition := meta.FindStatusCondition(vrg.Status.Conditions, conditionType)
		current := currentCondition(vrg, conditionType) != nil

		switch {
		case ignorable(conditionType, condition, current):
		case !current || condition.Status == metav1.ConditionUnknown:
			unknown = true
		case condition.Status == metav1.ConditionFalse:
			return protected(metav1.ConditionFalse, severity(condition.Reason),
				fmt.Sprintf("The VRG on %s is not %s: %s", primary.Name, conditionType, condition.Message)), true
		}
	}

	return unreported(primary), unknown
}

func ignorable(conditionType string, condition *metav1.Condition, current bool) bool {
	switch conditionType {
	case wire.ConditionHooksReady:
		return !current || condition.Reason != wire.ReasonHookFailed
	case wire.ConditionDestinationInfoAvailable, wire.ConditionNoClusterDataConflict:
		// Older operators do not report these.
		return condition == nil
	case wire.ConditionDataProtected:
		// A primary that replicates asynchronously is always a little ahead of its copy.
		return current && condition.Reason == wire.ReasonReplicating
	default:
		return false
	}
}

func severity(vrgReason string) string {
	switch vrgReason {
	case ramen.ReasonProgressing, wire.ReasonReplicating, wire.ReasonUploading:
		return ramen.ReasonProtectedProgressing
	default:
		return ramen.ReasonProtectedError
	}
}

func unreported(primary *ClusterState) metav1.Condition {
	return protected(metav1.ConditionUnknown, ramen.ReasonProtectedUnknown, primary.waitingFor("the VRG's report"))
}

func protected(status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: ramen.ConditionProtected, Status: status, Reason: reason, Message: message}
}
