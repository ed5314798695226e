package move

import (
	"context"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

const barWidth = 30

// await shows progress until no move is left in the stage ordered.
func (p *batch) await(ctx context.Context, s *console.Session) error {
	if p.count(ordered) == 0 {
		return nil
	}

	var scope []client.ListOption
	if p.Site == "" {
		scope = readiness.Only(p.Moves[0].app.Key())
	}

	steps := s.Steps()

	return console.Poll(ctx, func() (bool, error) {
		drpcs, err := readiness.ListDRPCs(ctx, s.Client, scope...)
		if err != nil {
			return false, err
		}

		p.observe(drpcs)
		p.showProgress(s, steps)

		return p.count(ordered) == 0, nil
	})
}

func (p *batch) observe(drpcs []ramen.DRPlacementControl) {
	byUID := make(map[types.UID]*ramen.DRPlacementControl, len(drpcs))
	for i := range drpcs {
		byUID[drpcs[i].UID] = &drpcs[i]
	}

	for _, m := range p.Moves {
		if m.Stage == ordered {
			m.Stage, m.Note = m.progress(p.Action, byUID[m.app.DRPC.UID])
		}
	}
}

// progress counts a failover as done once the workload runs, since its clean-up waits for a site that may never return.
func (m *move) progress(action ramen.DRAction, drpc *ramen.DRPlacementControl) (stage, string) {
	switch {
	case drpc == nil:
		return stuck, "its DRPlacementControl was deleted"
	case drpc.Spec.Action != action || plan.Destination(drpc) != m.To && plan.Destination(drpc) != "":
		return stuck, "someone has given it another order"
	case plan.Settled(drpc) || action == ramen.ActionFailover && plan.Arrived(drpc):
		return done, ""
	default:
		return ordered, "waiting for " + readiness.WaitingFor(drpc)
	}
}

func (p *batch) showProgress(s *console.Session, steps *console.Steps) {
	if p.Site == "" {
		if m := p.Moves[0]; m.Stage == ordered {
			steps.Show(m.Note)
		}

		return
	}

	moved, all := p.count(done), len(p.Moves)
	filled := barWidth * moved / all
	bar := fmt.Sprintf("[%s%s] %d of %d moved", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), moved, all)

	if s.Terminal() && p.count(ordered) > 0 {
		steps.Replace(bar)
	} else {
		steps.Show(bar)
	}
}
