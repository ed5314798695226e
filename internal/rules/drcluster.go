package rules

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drlatch/drlatch/api/wire"
)

var (
	cidrMalformed = define("cidr-malformed", Refused,
		"Fencing blocks these ranges, and a Metro failover waits for a fence that cannot be set.")
	clusterProfileMissing = defineContextual("cluster-profile-missing", Refused,
		"No VRG of the cluster's policies could store what a recovery needs.")
	clusterProfileOwned = define("cluster-profile-owned", Warned,
		"ODF's orchestrator sets the profile back, so every application would start moving to the new store and then return.")
	clusterReferenced = defineContextual("cluster-referenced", Warned,
		"Deleting a DRCluster declares the cluster gone for good, and its workloads lose their peer.")
)

func (val validator) drCluster() []Finding {
	before, after, faults := decodeBoth[ramen.DRCluster](val.Request)

	switch {
	case after == nil:
		return val.drClusterDeletion(before)
	case before == nil:
		return append(append(faults, malformedCIDRs(after)...), val.missingProfile(after, Warned)...)
	}

	faults = append(faults, onlyNew(malformedCIDRs(after), malformedCIDRs(before))...)

	if after.Spec.S3ProfileName != before.Spec.S3ProfileName {
		faults = append(faults, slices.Concat(val.missingProfile(after, Refused), ownedProfile(after))...)
	}

	if after.Spec.ClusterFence != before.Spec.ClusterFence {
		return downgradeToWarning(faults, "nothing may hold up fencing")
	}

	return faults
}

var mirrorPeer = schema.GroupKind{Group: "multicluster.odf.openshift.io", Kind: "MirrorPeer"}

func ownedProfile(cluster *ramen.DRCluster) []Finding {
	for _, owner := range cluster.OwnerReferences {
		if schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == mirrorPeer {
			return []Finding{clusterProfileOwned.at("spec.s3ProfileName",
				"MirrorPeer %s owns this DRCluster, and ODF will undo a profile that it did not choose", Quote(owner.Name))}
		}
	}

	return nil
}

// ParseCIDR reads an entry of a DRCluster's spec.cidrs. Its error says what to write instead.
func ParseCIDR(text string) (netip.Prefix, error) {
	// Ramen's parser takes 10.0.0.0/08, unlike netip's. A cluster that Ramen found valid must still be fenced.
	if _, network, err := net.ParseCIDR(text); err == nil {
		return netip.ParsePrefix(network.String())
	}

	advice := "write an address and a prefix length, such as 192.0.2.0/24"
	if address, err := netip.ParseAddr(text); err == nil {
		advice = "for that one address, write " + netip.PrefixFrom(address, address.BitLen()).String()
	}

	return netip.Prefix{}, fmt.Errorf("%s is not a CIDR: %s", Quote(text), advice)
}

func malformedCIDRs(cluster *ramen.DRCluster) []Finding {
	var faults []Finding

	for index, cidr := range cluster.Spec.CIDRs {
		if _, err := ParseCIDR(cidr); err != nil {
			faults = append(faults, cidrMalformed.at(fmt.Sprintf("spec.cidrs[%d]", index), "%s", err).about(cidr))
		}
	}

	return faults
}

func (val validator) missingProfile(cluster *ramen.DRCluster, outcome Outcome) []Finding {
	config := val.inventory.config(wire.HubConfigMap, wire.ClusterConfigMap)
	if config.has(cluster.Spec.S3ProfileName) {
		return nil
	}

	fault := clusterProfileMissing.at("spec.s3ProfileName", "S3 profile %s is not there yet: %s",
		Quote(cluster.Spec.S3ProfileName), config.describeProfiles())

	// A config that cannot be read does not show that the profile is absent.
	if outcome == Warned || config == nil || config.err != nil {
		return []Finding{fault.asWarning()}
	}

	fault.Message += "; add the profile first"

	return []Finding{fault}
}

func (val validator) drClusterDeletion(cluster *ramen.DRCluster) []Finding {
	policies := val.inventory.live(listsCluster, cluster.Name)
	if len(policies) == 0 {
		return nil
	}

	return []Finding{clusterReferenced.at("", "this retires the cluster for good, and it is still listed by %s",
		listOf(policies, (*entry).String))}
}
