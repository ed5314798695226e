package ramenconfig_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/seeded"
)

func policyOver(name string, clusters ...string) ramen.DRPolicy {
	return ramen.DRPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: ramen.DRPolicySpec{DRClusters: clusters}}
}

func clusterWith(name, profile string) ramen.DRCluster {
	return ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: ramen.DRClusterSpec{S3ProfileName: profile}}
}

func TestNeeds(t *testing.T) {
	clusters := []ramen.DRCluster{
		clusterWith("east", "e"), clusterWith("west", "w"), clusterWith("north", "n"), clusterWith("edge", wire.NoS3),
	}
	policies := []ramen.DRPolicy{
		policyOver("ew", "east", "west"), policyOver("en", "north", "east"),
		policyOver("edge", "edge", "north"), policyOver("early", "west", "not-yet"),
	}

	for _, test := range []struct {
		name, cluster string
		vrgs          []ramenconfig.VRGProfiles
		want          []ramenconfig.Need
	}{
		{name: "two policies", cluster: "east", want: []ramenconfig.Need{
			{Profile: "e", Policies: []string{"en", "ew"}}, {Profile: "n", Policies: []string{"en"}}, {Profile: "w", Policies: []string{"ew"}},
		}},
		{name: "not a peer's peer, nor a missing peer", cluster: "west", want: []ramenconfig.Need{
			{Profile: "e", Policies: []string{"ew"}}, {Profile: "w", Policies: []string{"early", "ew"}},
		}},
		{name: "NoS3 is no profile", cluster: "edge", want: []ramenconfig.Need{{Profile: "n", Policies: []string{"edge"}}}},
		{name: "no policy", cluster: "south"},
		{
			name: "a VRG by its work and its view", cluster: "south",
			vrgs: []ramenconfig.VRGProfiles{{VRG: "a/b", Profiles: []string{"new"}}, {VRG: "a/b", Profiles: []string{"old", "new", wire.NoS3}}},
			want: []ramenconfig.Need{{Profile: "new", VRGs: []string{"a/b"}}, {Profile: "old", VRGs: []string{"a/b"}}},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, ramenconfig.Needs(test.cluster, policies, clusters, test.vrgs)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

var anyProfile = rapid.SampledFrom([]string{"a", "b", "c", "d", wire.NoS3})

type fleet struct {
	clusters []ramen.DRCluster
	policies []ramen.DRPolicy
	vrgs     []ramenconfig.VRGProfiles
}

func drawFleet(t *rapid.T) fleet {
	var f fleet

	names := []string{"c0", "c1", "c2", "c3", "c4"}
	for _, name := range names {
		f.clusters = append(f.clusters, clusterWith(name, anyProfile.Draw(t, "profile")))
	}

	for i := range rapid.IntRange(0, 6).Draw(t, "policies") {
		f.policies = append(f.policies, policyOver(fmt.Sprint("p", i), rapid.Permutation(names).Draw(t, "members")[:2]...))
	}

	for i := range rapid.IntRange(0, 3).Draw(t, "vrgs") {
		f.vrgs = append(f.vrgs, ramenconfig.VRGProfiles{VRG: fmt.Sprint("ns/v", i), Profiles: rapid.SliceOfN(anyProfile, 0, 2).Draw(t, "named")})
	}

	return f
}

// reasons finds what needs a profile on c0 the slow way, straight from the rule.
func (f fleet) reasons(profile string) ramenconfig.Need {
	need := ramenconfig.Need{Profile: profile}

	for _, policy := range f.policies {
		if slices.Contains(policy.Spec.DRClusters, "c0") && slices.ContainsFunc(f.clusters, func(c ramen.DRCluster) bool {
			return c.Spec.S3ProfileName == profile && slices.Contains(policy.Spec.DRClusters, c.Name)
		}) {
			need.Policies = append(need.Policies, policy.Name)
		}
	}

	for _, vrg := range f.vrgs {
		if slices.Contains(vrg.Profiles, profile) {
			need.VRGs = append(need.VRGs, vrg.VRG)
		}
	}

	return need
}

func TestAClusterNeedsExactlyWhatSomethingNamesInAnyOrder(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		f := drawFleet(t)

		var want []ramenconfig.Need

		for _, profile := range []string{"a", "b", "c", "d"} {
			if need := f.reasons(profile); len(need.Policies)+len(need.VRGs) > 0 {
				want = append(want, need)
			}
		}

		got := ramenconfig.Needs("c0", rapid.Permutation(f.policies).Draw(t, "policy order"),
			rapid.Permutation(f.clusters).Draw(t, "cluster order"), rapid.Permutation(f.vrgs).Draw(t, "VRG order"))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}
