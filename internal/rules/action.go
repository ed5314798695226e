package rules

import (
	"cmp"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// These rules never refuse: in a disaster, an old copy is better than none.
var (
	failoverLosesData = define("failover-loses-data", Warned, "A failover keeps only what has reached the peer.")
	dryRunMadeReal    = define("dry-run-made-real", Warned, "The test copy becomes production, and the real workload is stopped.")
)

// targetField names the field that holds an action's cluster.
func targetField(action ramen.DRAction) string {
	if action == ramen.ActionFailover {
		return failoverField
	}

	return preferredField
}

// DestinationOf returns the cluster that a DRPC's spec asks for, or nothing if the hub has yet to choose it.
func DestinationOf(drpc *ramen.DRPlacementControl) string {
	if drpc.Spec.Action == ramen.ActionFailover {
		return cmp.Or(drpc.Spec.FailoverCluster, drpc.Annotations[wire.AnnotationSurvivor])
	}

	return drpc.Spec.PreferredCluster
}

// actionWarnings says what an edit that starts an action will cost.
func (val validator) actionWarnings(before, after *ramen.DRPlacementControl) []Finding {
	sameFailover := before.Spec.Action == ramen.ActionFailover && DestinationOf(before) == DestinationOf(after)

	switch {
	case after.Spec.Action != ramen.ActionFailover:
		return nil
	case !sameFailover:
		return val.riskyFailover(before)
	case before.Spec.DryRun && !after.Spec.DryRun:
		return []Finding{madeReal(before)}
	default:
		return nil
	}
}

// madeReal dates the loss from the start of the test: the target has received nothing since it was promoted.
func madeReal(drpc *ramen.DRPlacementControl) Finding {
	since := "the test began"
	if start := drpc.Status.ActionStartTime; start != nil {
		since += " at " + start.UTC().Format(time.RFC3339)
	}

	return dryRunMadeReal.at("spec.dryRun", "dropping dryRun makes the failover real: what production wrote since the last sync before %s "+
		"is lost, and what the test wrote on %s is kept", since, Quote(DestinationOf(drpc)))
}

func (val validator) riskyFailover(drpc *ramen.DRPlacementControl) []Finding {
	var risks []string

	for _, health := range []string{ramen.ConditionProtected, ramen.ConditionPeerReady} {
		if condition := meta.FindStatusCondition(drpc.Status.Conditions, health); condition != nil && condition.Status != metav1.ConditionTrue {
			risks = append(risks, health+" is "+Quote(string(condition.Status)))
		}
	}

	loss, late := val.loss(drpc)
	if late {
		risks = append(risks, "replication is behind")
	}

	if len(risks) == 0 {
		return nil
	}

	return []Finding{failoverLosesData.at(actionField, "failing over while %s: %s", strings.Join(risks, " and "), loss)}
}

func (val validator) loss(drpc *ramen.DRPlacementControl) (words string, late bool) {
	policy := val.inventory.policy(drpc.Spec.DRPolicyRef.Name)

	switch synced := drpc.Status.LastGroupSyncTime; {
	case policy != nil && peerclass.Metro(policy):
		return "replication is synchronous, so no data should be lost", false
	case synced == nil:
		return "no completed sync is reported, so all data may be lost", policy != nil && drpc.Status.Phase != ""
	default:
		age := max(val.Now.Sub(synced.Time), 0).Round(time.Second)
		late = policy != nil && peerclass.Lagging(age, policy.Spec.SchedulingInterval)

		return "the last " + age.String() + " of writes, since " + synced.UTC().Format(time.RFC3339) + ", would be lost", late
	}
}
