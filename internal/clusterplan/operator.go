package clusterplan

import (
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/feature"
)

// discoverOperator leaves the last answer standing while the cluster is down. Nothing can be promoted there meanwhile, and a
// change would wake each of its DRPCs in the middle of their failovers.
func (p *clusterPlanner) discoverOperator() {
	switch {
	case p.OperatorError == nil && p.Operator.Known:
		p.set(p.Operator.Condition())
	case p.OperatorError != nil && p.Available:
		p.set(conditions.Unknown(wire.ConditionOperatorDiscovered, wire.ReasonInitializing,
			"No test failover to this cluster will start, because "+p.OperatorError.Error()))
	}
}

// withoutUnsupported drops the entries that one of the operators would take for another scheme, and says why. Its error means
// that an entry depends on an operator that is not known.
func withoutUnsupported(entries []ramen.PeerClass, members ...Member) (kept []ramen.PeerClass, findings []string, err error) {
	for _, entry := range entries {
		before := len(findings)

		for _, needed := range feature.NeededBy(entry) {
			for _, member := range members {
				if support := feature.Of(member.DRCluster); !support.Known {
					return nil, nil, errors.New(needed.UnknownOn(member.Name))
				} else if support.Lacks(needed) {
					findings = append(findings, fmt.Sprintf("StorageClass %s is not offered: %s", entry.StorageClassName, needed.MissingOn(member.Name)))
				}
			}
		}

		if len(findings) == before {
			kept = append(kept, entry)
		}
	}

	return kept, findings, nil
}
