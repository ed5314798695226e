package rules

import (
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

// These rules never refuse: in a disaster, an old copy is better than none.
var (
	failoverLosesData   = define("failover-loses-data", Warned, "A failover keeps only what has reached the peer.")
	dryRunMadeReal      = define("dry-run-made-real", Warned, "The test copy becomes production, and the real workload is stopped.")
	dryRunUnusable      = define("dry-run-unusable", Warned, "The hub starts no test, and takes no action until dryRun is dropped.")
	relocationCalledOff = define("relocation-called-off", Warned,
		"Once the final sync has begun, stopping it would lose data, so the workload stays down for longer.")
)

// targetField names the field that holds an action's cluster.
func targetField(action ramen.DRAction) string {
	if action == ramen.ActionFailover {
		return failoverField
	}

	return preferredField
}

// changedField names the field by which an edit changes a DRPC's action or its cluster.
func changedField(before, after *ramen.DRPlacementControl) string {
	if before.Spec.Action != after.Spec.Action {
		return actionField
	}

	return targetField(after.Spec.Action)
}

// dryRunFaults only warns. Setting dryRun ahead of the action is a careful habit, and were that write refused, the
// next one would start a real failover.
func (val validator) dryRunFaults(drpc *ramen.DRPlacementControl) []Finding {
	policy := val.inventory.policy(drpc.Spec.DRPolicyRef.Name)
	if err := plan.CheckDryRun(drpc, policy != nil && peerclass.Metro(policy)); err != nil {
		return []Finding{dryRunUnusable.at("spec.dryRun", "no test will start: %s", err).about(err.Error())}
	}

	if target := val.inventory.get(KindDRCluster, plan.Destination(drpc)); drpc.Spec.DryRun && target != nil && target.noDryRun {
		cause := feature.DryRun.MissingOn(target.Name)

		return []Finding{dryRunUnusable.at("spec.dryRun", "no test will start: %s", Plain(cause)).about(cause)}
	}

	return nil
}

// actionWarnings says what an edit that starts an action, or calls one off, will cost.
func (val validator) actionWarnings(before, after *ramen.DRPlacementControl) []Finding {
	if outcome := plan.CallOffWarning(before, after); outcome != "" {
		return []Finding{relocationCalledOff.at(changedField(before, after), "%s", Plain(outcome))}
	}

	sameFailover := before.Spec.Action == ramen.ActionFailover && plan.Destination(before) == plan.Destination(after)

	switch {
	case after.Spec.Action != ramen.ActionFailover:
		return nil
	case !sameFailover:
		return val.riskyFailover(before)
	case before.Spec.DryRun && !after.Spec.DryRun && plan.DrillOf(after) != nil:
		return []Finding{dryRunMadeReal.at("spec.dryRun", "this is a drill, so drlatch's hub waits instead of failing over: "+
			"end it with drlatch drill end, or fail over with drlatch failover")}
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
		"is lost, and what the test wrote on %s is kept", since, Quote(plan.Destination(drpc)))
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
