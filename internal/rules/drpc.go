package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

var (
	targetOutsidePolicy = defineContextual("target-outside-policy", Refused,
		"That cluster has no copy of the data, so an action towards it could never finish.")
	relocateWithoutTarget = define("relocate-without-target", Refused, "A relocation goes to preferredCluster, and cannot start without it.")
	policyMissing         = defineContextual("policy-missing", Warned, "Nothing is protected until the policy exists.")
)

const (
	actionField    = "spec.action"
	preferredField = "spec.preferredCluster"
	failoverField  = "spec.failoverCluster"
	placementField = "spec.placementRef"
)

func (j validator) drpc() []Finding {
	before, after, faults := decodeBoth[ramen.DRPlacementControl](j.Request)

	switch {
	case after == nil:
		return j.drpcDeletion(before)
	case faults != nil:
		return faults
	case before == nil:
		return j.drpcFaults(after)
	}

	known := j.drpcFaults(before)

	// A wrong cluster name that was never used is a new fault once an action heads for it.
	if action := after.Spec.Action; action != before.Spec.Action && action != "" {
		known = slices.DeleteFunc(known, func(f Finding) bool { return f.Rule == targetOutsidePolicy && f.Field == targetField(action) })
	}

	return slices.Concat(onlyNew(j.drpcFaults(after), known),
		j.latchedAnnotations(before, after), j.staleManifest(before, after), j.actionWarnings(before, after))
}

func (j validator) drpcFaults(drpc *ramen.DRPlacementControl) []Finding {
	faults := slices.Concat(j.policyFaults(drpc), j.placementFaults(drpc), j.sharedPlacement(drpc), j.namespaceFaults(drpc),
		j.overlaps(drpc), j.sharedPVCs(drpc))

	if drpc.Spec.Action == ramen.ActionRelocate && drpc.Spec.PreferredCluster == "" {
		faults = append(faults, relocateWithoutTarget.at(actionField, "Relocate has no target: set %s in the same write", preferredField))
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
