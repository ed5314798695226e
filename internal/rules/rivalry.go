package rules

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// Rivalry is a claim that no other DRPC on the same clusters may hold.
type Rivalry struct {
	// Claim is as Claims spells it, and What is the same in words.
	Claim, What string
}

// Claims returns index keys for the namespaces and machines that a DRPC takes for itself.
func Claims(drpc *ramen.DRPlacementControl) []string {
	var keys []string

	for _, claim := range claimsOf(drpc) {
		if claim.relation != usesPlacement {
			keys = append(keys, claimKey(claim.link))
		}
	}

	return keys
}

// Rivalries returns the Claims of other DRPCs that would overlap with this one's workload.
func Rivalries(drpc *ramen.DRPlacementControl) []Rivalry {
	var rivalries []Rivalry

	for _, claim := range claimsOf(drpc) {
		for _, relation := range claim.rivals {
			if relation != usesPlacement {
				rivalries = append(rivalries, Rivalry{Claim: claimKey(link{relation, claim.to}), What: claim.what})
			}
		}
	}

	return rivalries
}

func claimKey(l link) string {
	return fmt.Sprint(l.relation, " ", l.to)
}
