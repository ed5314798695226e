package rules

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// Conflict is a claim that no other DRPC on the same clusters may hold.
type Conflict struct {
	// Key is as ProtectedKeys spells it, and What is the same in words.
	Key, What string
}

// ProtectedKeys returns index keys for the namespaces and machines that a DRPC takes for itself.
func ProtectedKeys(drpc *ramen.DRPlacementControl) []string {
	var keys []string

	for _, claim := range claimsOf(drpc) {
		if claim.relation != usesPlacement {
			keys = append(keys, claimKey(claim.link))
		}
	}

	return keys
}

// Conflicts returns the ProtectedKeys of other DRPCs that would overlap with this one's workload.
func Conflicts(drpc *ramen.DRPlacementControl) []Conflict {
	var conflicts []Conflict

	for _, claim := range claimsOf(drpc) {
		for _, relation := range claim.rivals {
			if relation != usesPlacement {
				conflicts = append(conflicts, Conflict{Key: claimKey(link{relation, claim.to}), What: claim.what})
			}
		}
	}

	return conflicts
}

func claimKey(l link) string {
	return fmt.Sprint(l.relation, " ", l.to)
}
