package plan

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// groupAgrees holds an action until every DRPC of a global group orders it: the storage moves them all at once.
func (p *planner) groupAgrees() bool {
	if len(p.Group) == 0 {
		return true
	}

	var dissenters []string

	for _, other := range p.Group {
		if other.DeletionTimestamp == nil && requestOf(other) != p.request() {
			dissenters = append(dissenters, other.Namespace+"/"+other.Name)
		}
	}

	if len(dissenters) == 0 {
		p.condition(ramen.ConditionGlobalAction, true, wire.ReasonConsensusReached,
			"Every DRPC of the global group says "+p.request().String())

		return true
	}

	slices.Sort(dissenters)
	message := fmt.Sprintf("Waiting for these DRPCs of the same global group to say %s too: %s", p.request(), joinFirstTen(dissenters))
	p.condition(ramen.ConditionGlobalAction, false, wire.ReasonConsensusPending, message)
	p.status.Progression = ramen.ProgressionWaitOnGlobalAction
	p.wait(message)

	return false
}
