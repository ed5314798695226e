package clusterplan

import (
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/internal/plan"
)

// awaitedInterval is how often the view of a fence, a maintenance mode or a DRClusterConfig is read while it is waited for.
const awaitedInterval = 2 * time.Second

func paceFor(awaited bool, urgency plan.Urgency) plan.Pace {
	if !awaited {
		return plan.Pace{Interval: plan.DefaultViewInterval}
	}

	return plan.Pace{Urgency: urgency, Interval: awaitedInterval}
}

// FencePace hurries a fence's view until the storage has confirmed it.
func FencePace(fence FenceWork) plan.Pace { return paceFor(!fenceConfirmed(fence), plan.Failover) }

// ModePace hurries a maintenance mode's view until the mode is active.
func ModePace(mode ViewedWork[ramen.MaintenanceMode]) plan.Pace {
	active := mode.Observed != nil &&
		meta.IsStatusConditionTrue(mode.Observed.Status.Conditions, string(ramen.MModeConditionFailoverActivated))

	return paceFor(!active, plan.Failover)
}

// ConfigPace hurries the DRClusterConfig's view, which discovery waits for, until it shows the work. A cluster may have
// no operator for days, so the hurry also ends a while after the work was applied.
func (c *Cluster) ConfigPace() (pace plan.Pace, recheckAfter time.Duration) {
	var applied *metav1.Condition
	if c.ConfigWork.ManifestWork != nil {
		applied = meta.FindStatusCondition(c.ConfigWork.Status.Conditions, workv1.WorkApplied)
	}

	switch {
	case applied == nil || !c.ConfigWork.Applied || c.DesiredConfig == nil:
		return paceFor(false, plan.Idle), 0
	case c.ObservedConfig != nil:
		return paceFor(!slices.Equal(c.ObservedConfig.Spec.ReplicationSchedules, c.DesiredConfig.Spec.ReplicationSchedules), plan.Routine), 0
	}

	left := max(0, plan.RoutineHurry-c.Now.Sub(applied.LastTransitionTime.Time))

	return paceFor(left > 0, plan.Routine), left
}
