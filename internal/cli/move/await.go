package move

import (
	"cmp"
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

const (
	barWidth     = 30
	anotherOrder = "someone has given it another order"
)

// progressFunc reads a move's stage, and what it waits for, from its DRPC.
type progressFunc func(*move, *ramen.DRPlacementControl) (stage, string)

// await shows progress until no move is left in the stage ordered.
func (p *batch) await(ctx context.Context, s *console.Session, change *console.Change, progress progressFunc) error {
	if p.count(ordered) == 0 {
		return nil
	}

	steps := s.Steps()

	err := change.Await(ctx, func(ctx context.Context) (bool, error) {
		drpcs, err := readiness.ListDRPCs(ctx, s.Client, p.selection.ListOptions()...)
		if err != nil {
			return false, err
		}

		p.observe(drpcs, progress)

		// For many applications that takes a list of every work, which the hub has no time for now.
		if p.single() {
			p.findCauses(ctx, s.Client)
		}

		if ctx.Err() == nil {
			p.showProgress(s, steps)
		}

		return p.count(ordered) == 0, nil
	})

	p.findCauses(ctx, s.Client)

	return err
}

// findCauses says what the unfinished moves really wait for. If the hub cannot be read, the DRPCs' own words stand.
func (p *batch) findCauses(ctx context.Context, c client.Reader) {
	if p.count(ordered) == 0 {
		return
	}

	apps, _ := readiness.ReadApplications(ctx, c, p.selection)
	byKey := readiness.ByKey(apps)

	for _, m := range p.Moves {
		if app := byKey[m.app.Key()]; m.Stage == ordered && app != nil && app.WaitingFor != "" {
			m.Note, p.hubStopped = "waiting for "+app.WaitingFor, app.HubStopped()
		}
	}
}

func (p *batch) observe(drpcs []ramen.DRPlacementControl, progress progressFunc) {
	byUID := make(map[types.UID]*ramen.DRPlacementControl, len(drpcs))
	for i := range drpcs {
		byUID[drpcs[i].UID] = &drpcs[i]
	}

	for _, m := range p.Moves {
		switch drpc := byUID[m.app.DRPC.UID]; {
		case m.Stage != ordered:
		case drpc == nil:
			m.Stage, m.Note = stuck, "its DRPlacementControl was deleted"
		default:
			m.Stage, m.Note = progress(m, drpc)
		}
	}
}

// progress counts a failover as done once the workload runs, since its clean-up waits for a site that may never return.
func (p *batch) progress(m *move, drpc *ramen.DRPlacementControl) (stage, string) {
	switch {
	case drpc.Spec.Action != p.Action || plan.Destination(drpc) != m.To && plan.Destination(drpc) != "":
		return stuck, anotherOrder
	case !plan.Starting(drpc) && (plan.Settled(drpc) || p.Action == ramen.ActionFailover && plan.Arrived(drpc)):
		return done, ""
	default:
		return ordered, "waiting for " + readiness.WaitingFor(drpc)
	}
}

func (p *batch) showProgress(s *console.Session, steps *console.Steps) {
	if p.single() {
		if m := p.Moves[0]; m.Stage == ordered {
			steps.Show(m.Note)
		}

		return
	}

	moved, all := p.count(done), len(p.Moves)
	filled := barWidth * moved / all
	bar := fmt.Sprintf("[%s%s] %d of %d %s",
		strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), moved, all, cmp.Or(p.goal, "moved"))

	if s.Terminal() && p.count(ordered)+p.count(held) > 0 {
		steps.Replace(bar)
	} else {
		steps.Show(bar)
	}
}
