package peerclass

import (
	"cmp"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// MetroConflict returns the oldest policy that is older than this one and shares a cluster with it, where either of
// the two is Metro. Fencing cuts a whole cluster off, so a Metro cluster cannot serve two policies.
func MetroConflict(policy *ramen.DRPolicy, others []ramen.DRPolicy) *ramen.DRPolicy {
	var oldest *ramen.DRPolicy

	for i := range others {
		other := &others[i]

		shares := slices.ContainsFunc(other.Spec.DRClusters, func(name string) bool {
			return slices.Contains(policy.Spec.DRClusters, name)
		})
		if shares && (Metro(policy) || Metro(other)) && ByAge(other, cmp.Or(oldest, policy)) < 0 {
			oldest = other
		}
	}

	return oldest
}

// ByAge orders policies from the oldest. Names settle a tie, so that two policies never invalidate each other.
func ByAge(a, b *ramen.DRPolicy) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
