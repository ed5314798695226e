package rules

import (
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

var (
	targetOutsidePolicy = defineContextual("target-outside-policy", Refused,
		"That cluster has no copy of the data, so an action towards it could never finish.")
	relocateWithoutTarget = define("relocate-without-target", Refused, "A relocation goes to preferredCluster, and cannot start without it.")
	useVolSyncChanged     = define("use-volsync-changed", Refused, harmOfAChange)
	policyMissing         = defineContextual("policy-missing", Warned, "Nothing is protected until the policy exists.")
	failoverLosesData     = define("failover-loses-data", Warned, "A failover keeps only what has reached the peer.")
)

func (j validator) drpc() []Finding {
	before, after, faults := decodeBoth[ramen.DRPlacementControl](j.Request)

	switch {
	case after == nil || faults != nil:
		return faults
	case before == nil:
		return j.drpcFaults(after)
	}

	known := j.drpcFaults(before)

	// A wrong name that lay unused is a new fault once an action heads for it.
	if after.Spec.Action != before.Spec.Action {
		target := map[ramen.DRAction]string{ramen.ActionFailover: failoverField, ramen.ActionRelocate: preferredField}[after.Spec.Action]
		known = slices.DeleteFunc(known, func(f Finding) bool { return f.Rule == targetOutsidePolicy && f.Field == target })
	}

	return slices.Concat(onlyNew(j.drpcFaults(after), known), j.useVolSyncChange(before, after), j.riskyFailover(before, after))
}

const (
	preferredField = "spec.preferredCluster"
	failoverField  = "spec.failoverCluster"
	placementField = "spec.placementRef"
)

func (j validator) drpcFaults(drpc *ramen.DRPlacementControl) []Finding {
	faults := slices.Concat(j.policyFaults(drpc), j.placementFaults(drpc), j.sharedPlacement(drpc), j.namespaceFaults(drpc), j.overlaps(drpc))

	if drpc.Spec.Action == ramen.ActionRelocate && drpc.Spec.PreferredCluster == "" {
		faults = append(faults, relocateWithoutTarget.at("spec.action", "Relocate has no target: set %s in the same write", preferredField))
	}

	return faults
}

func (j validator) policyFaults(drpc *ramen.DRPlacementControl) []Finding {
	name := drpc.Spec.DRPolicyRef.Name

	policy := j.inventory.policy(name)
	if policy == nil {
		return []Finding{policyMissing.at("spec.drPolicyRef", "DRPolicy %s is not there yet", Quote(name)).about(name)}
	}

	var faults []Finding

	for _, target := range []struct{ field, cluster string }{
		{preferredField, drpc.Spec.PreferredCluster},
		{failoverField, drpc.Spec.FailoverCluster},
	} {
		if target.cluster != "" && !slices.Contains(policy.Spec.DRClusters, target.cluster) {
			faults = append(faults, targetOutsidePolicy.at(target.field, "%s is not in %s: choose from %s",
				Quote(target.cluster), Key{Kind: KindDRPolicy, Name: name}, listOf(policy.Spec.DRClusters, Quote)).about(target.field, target.cluster))
		}
	}

	return faults
}

func keyOfDRPC(drpc *ramen.DRPlacementControl) Key {
	return Key{KindDRPC, drpc.Namespace, drpc.Name}
}

// switchesMechanism asks of the DRPC's VRGs what the hub asks before it passes the annotation on to them.
func (j validator) switchesMechanism(drpc *ramen.DRPlacementControl) bool {
	works := j.inventory.find(belongsTo, keyOfDRPC(drpc).path())
	if len(works) == 0 {
		policy := j.inventory.policy(drpc.Spec.DRPolicyRef.Name)

		return policy == nil || !peerclass.Metro(policy)
	}

	return slices.ContainsFunc(works, func(work *entry) bool {
		return work.vrg.classes.SwitchesMechanism(work.vrg.forcesVolSync, peerclass.ForcesVolSync(drpc.Annotations))
	})
}

func (j validator) useVolSyncChange(before, after *ramen.DRPlacementControl) []Finding {
	if peerclass.ForcesVolSync(before.Annotations) == peerclass.ForcesVolSync(after.Annotations) || !j.switchesMechanism(after) {
		return nil
	}

	home := before.Annotations[wire.AnnotationLastCluster]
	change := useVolSyncChanged.at(useVolSyncField, "going from %s to %s moves a deployed workload between %s and %s",
		Quote(before.Annotations[wire.AnnotationUseVolSync]), Quote(after.Annotations[wire.AnnotationUseVolSync]),
		peerclass.VolumeReplication, peerclass.VolSync)

	// A file in a repository has no status, so there this is all that can be said.
	if phase := before.Status.Phase; home == "" && (phase == "" || phase == ramen.Initiating) {
		change.Message += "; admitted because nothing shows that it is deployed"

		return []Finding{change.asWarning()}
	}

	change.Remedy = reprotectSteps(Key{Namespace: before.Namespace, Name: before.Name}, home) +
		"\nGo by hand, and change the annotation in the saved file before the last command."

	return []Finding{change}
}

// riskyFailover never refuses: in a disaster, an old copy is better than none.
func (j validator) riskyFailover(before, after *ramen.DRPlacementControl) []Finding {
	underWay := before.Spec.Action == ramen.ActionFailover && before.Spec.FailoverCluster == after.Spec.FailoverCluster &&
		(!before.Spec.DryRun || after.Spec.DryRun)
	if after.Spec.Action != ramen.ActionFailover || underWay {
		return nil
	}

	var risks []string

	for _, health := range []string{ramen.ConditionProtected, ramen.ConditionPeerReady} {
		if condition := meta.FindStatusCondition(before.Status.Conditions, health); condition != nil && condition.Status != metav1.ConditionTrue {
			risks = append(risks, health+" is "+Quote(string(condition.Status)))
		}
	}

	loss, late := j.loss(before)
	if late {
		risks = append(risks, "replication is behind")
	}

	if len(risks) == 0 {
		return nil
	}

	return []Finding{failoverLosesData.at("spec.action", "failing over while %s: %s", strings.Join(risks, " and "), loss)}
}

func (j validator) loss(drpc *ramen.DRPlacementControl) (words string, late bool) {
	policy := j.inventory.policy(drpc.Spec.DRPolicyRef.Name)

	switch synced := drpc.Status.LastGroupSyncTime; {
	case policy != nil && peerclass.Metro(policy):
		return "replication is synchronous, so no data should be lost", false
	case synced == nil:
		return "no completed sync is reported, so all data may be lost", policy != nil && drpc.Status.Phase != ""
	default:
		age := max(j.Now.Sub(synced.Time), 0).Round(time.Second)
		late = policy != nil && peerclass.Lagging(age, policy.Spec.SchedulingInterval)

		return "the last " + age.String() + " of writes, since " + synced.UTC().Format(time.RFC3339) + ", would be lost", late
	}
}
