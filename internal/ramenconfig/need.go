package ramenconfig

import (
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// Need is an S3 profile that a cluster must hold, and what needs it there.
type Need struct {
	Profile string `json:"profile"`
	// Policies are the names of DRPolicies.
	Policies []string `json:"policies,omitempty"`
	// VRGs are "namespace/name".
	VRGs []string `json:"vrgs,omitempty"`
}

// VRGProfiles is the spec.s3Profiles of a VRG, as its work orders it or as its view shows it.
type VRGProfiles struct {
	// VRG is "namespace/name".
	VRG      string
	Profiles []string
}

// Needs returns, sorted, the profiles of every cluster in every policy that lists this cluster, and any other that
// one of its VRGs names. Policies and clusters that have nothing to do with it may be passed, and are ignored.
func Needs(cluster string, policies []ramen.DRPolicy, clusters []ramen.DRCluster, vrgs []VRGProfiles) []Need {
	profileOf := make(map[string]string, len(clusters))
	for i := range clusters {
		profileOf[clusters[i].Name] = clusters[i].Spec.S3ProfileName
	}

	byPolicies, byVRGs := map[string][]string{}, map[string][]string{}

	for i := range policies {
		if members := policies[i].Spec.DRClusters; slices.Contains(members, cluster) {
			for _, member := range members {
				byPolicies[profileOf[member]] = append(byPolicies[profileOf[member]], policies[i].Name)
			}
		}
	}

	for _, vrg := range vrgs {
		for _, profile := range vrg.Profiles {
			byVRGs[profile] = append(byVRGs[profile], vrg.VRG)
		}
	}

	var needs []Need
	for _, profile := range stores(Union(slices.Collect(maps.Keys(byPolicies)), slices.Collect(maps.Keys(byVRGs)))) {
		needs = append(needs, Need{Profile: profile, Policies: Union(byPolicies[profile]), VRGs: Union(byVRGs[profile])})
	}

	return needs
}

// Union returns the names in any of the lists, sorted and each once, which is how a VRG lists its profiles.
func Union(lists ...[]string) []string {
	names := slices.Concat(lists...)
	slices.Sort(names)

	return slices.Compact(names)
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func within(names, wanted []string) []string {
	return without(names, without(names, wanted))
}

// stores drops the names that stand for no store.
func stores(profiles []string) []string {
	return without(profiles, []string{"", wire.NoS3})
}
