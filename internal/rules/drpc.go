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

func (val validator) drpc() []Finding {
	before, after, faults := decodeBoth[ramen.DRPlacementControl](val.Request)

	switch {
	case after == nil:
		return val.drpcDeletion(before)
	case faults != nil:
		return faults
	case before == nil:
		return val.drpcFaults(after)
	}

	known := val.drpcFaults(before)

	// A wrong cluster name that was never used is a new fault once an action heads for it.
	if action := after.Spec.Action; action != before.Spec.Action && action != "" {
		known = slices.DeleteFunc(known, func(f Finding) bool { return f.Rule == targetOutsidePolicy && f.Field == targetField(action) })
	}

	changes := val.unlessRestored(slices.Concat(val.latchedAnnotations(before, after), val.staleManifest(before, after)))

	return slices.Concat(onlyNew(val.drpcFaults(after), known), changes, val.actionWarnings(before, after))
}

func (val validator) drpcFaults(drpc *ramen.DRPlacementControl) []Finding {
	faults := slices.Concat(val.policyFaults(drpc), val.placementFaults(drpc), val.sharedPlacement(drpc), val.namespaceFaults(drpc),
		val.overlaps(drpc), val.sharedPVCs(drpc), val.dryRunFaults(drpc), val.orderFaults(drpc))

	if drpc.Spec.Action == ramen.ActionRelocate && drpc.Spec.PreferredCluster == "" {
		faults = append(faults, relocateWithoutTarget.at(actionField, "Relocate has no target: set %s in the same write", preferredField))
	}

	return faults
}

func (val validator) policyFaults(drpc *ramen.DRPlacementControl) []Finding {
	name := drpc.Spec.DRPolicyRef.Name

	policy := val.inventory.policy(name)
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
