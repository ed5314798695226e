package rules

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/peerclass"
)

var (
	clusterTwice = define("cluster-twice", Refused, "A cluster cannot be its own peer: there would be nowhere to fail over to.")
	policyInUse  = defineContextual("policy-in-use", Refused,
		"A deletion cannot be taken back, and Ramen refuses to fail over a DRPC whose policy is being deleted.")
	clusterMissing   = defineContextual("cluster-missing", Warned, "The policy is not validated until both DRClusters exist.")
	intervalSpelling = defineContextual("interval-spelling", Warned,
		"Ramen compares intervals as text, so it would pass over the class and fall back to VolSync, or to nothing.")
	metroOverlap = defineContextual("metro-overlap", Warned,
		"Fencing cuts off a whole cluster, so the later of two policies that share a Metro cluster is not validated.")
)

func (val validator) drPolicy() []Finding {
	before, after, faults := decodeBoth[ramen.DRPolicy](val.Request)

	switch {
	case after == nil:
		return val.drPolicyDeletion(before)
	case before == nil:
		return append(faults, val.drPolicyFaults(after)...)
	default:
		after.Status, after.CreationTimestamp = before.Status, before.CreationTimestamp

		return append(faults, onlyNew(val.drPolicyFaults(after), val.drPolicyFaults(before))...)
	}
}

func (val validator) drPolicyFaults(policy *ramen.DRPolicy) []Finding {
	var faults []Finding

	seen := map[string]bool{}

	for index, cluster := range policy.Spec.DRClusters {
		field := fmt.Sprintf("spec.drClusters[%d]", index)

		if seen[cluster] {
			faults = append(faults, clusterTwice.at(field, "%s is listed twice: name its peer here", Quote(cluster)).about(cluster))

			continue
		}

		seen[cluster] = true

		if val.inventory.get(KindDRCluster, cluster) == nil {
			faults = append(faults, clusterMissing.at(field, "DRCluster %s is not there yet", Quote(cluster)).about(cluster))
		}

		if older := val.olderMetroPolicy(policy, cluster); older != nil {
			faults = append(faults, metroOverlap.at(field, "%s is also in %s, and a Metro cluster can serve only one policy",
				Quote(cluster), older).about(cluster))
		}
	}

	return append(faults, val.otherSpelling(policy)...)
}

func (val validator) olderMetroPolicy(policy *ramen.DRPolicy, cluster string) *entry {
	candidates := link{listsMetroCluster, cluster}
	if peerclass.Metro(policy) {
		candidates.relation = listsCluster
	}

	self := val.asCreated(policy)

	return val.inventory.first(candidates, func(other *entry) bool {
		return other.Name != policy.Name && peerclass.MetroConflict(&self, []ramen.DRPolicy{val.asCreated(other.policy)}) != nil
	})
}

// asCreated dates a policy from a file, which is newer than any in the cluster.
func (val validator) asCreated(policy *ramen.DRPolicy) ramen.DRPolicy {
	dated := *policy
	if dated.CreationTimestamp.IsZero() {
		dated.CreationTimestamp.Time = val.Now
	}

	return dated
}

func (val validator) otherSpelling(policy *ramen.DRPolicy) []Finding {
	interval := policy.Spec.SchedulingInterval

	length, _ := peerclass.Interval(interval)
	if length == 0 {
		return nil
	}

	// Classes that were given as files belong to no cluster.
	for _, cluster := range slices.Concat(policy.Spec.DRClusters, []string{""}) {
		classes := link{offersInterval, cluster}
		exact := val.inventory.first(classes, func(class *entry) bool { return class.interval == interval })
		alike := val.inventory.first(classes, func(class *entry) bool {
			other, _ := peerclass.Interval(class.interval)

			return other == length
		})

		if exact == nil && alike != nil {
			return []Finding{intervalSpelling.at("spec.schedulingInterval", "%s matches no replication class: write %s, as in %s",
				Quote(interval), Quote(alike.interval), alike).about(interval)}
		}
	}

	return nil
}

func (val validator) drPolicyDeletion(policy *ramen.DRPolicy) []Finding {
	drpcs := val.inventory.live(usesPolicy, policy.Name)
	if len(drpcs) == 0 || policy.DeletionTimestamp != nil {
		return nil
	}

	return []Finding{policyInUse.at("", "the policy is in use by %s: disable their DR first", listOf(drpcs, (*entry).String))}
}
