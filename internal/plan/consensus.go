package plan

import (
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// awaitGroup holds an action until every DRPC of a global group asks for it, since the storage moves them all at once.
// It reports whether they do.
func (p *planner) awaitGroup() bool {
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
			"Every DRPC of the global group asks for "+p.request().inWords())

		return true
	}

	slices.Sort(dissenters)
	message := fmt.Sprintf("Waiting for these DRPCs of the same global group to ask for %s too: %s",
		p.request().inWords(), joinFirstTen(dissenters))
	p.condition(ramen.ConditionGlobalAction, false, wire.ReasonConsensusPending, message)
	p.status.Progression = ramen.ProgressionWaitOnGlobalAction
	p.wait(message)

	return false
}
