package move

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

func (o *drill) end(ctx context.Context, s *console.Session, apps []*readiness.Application, selection readiness.Selection) error {
	p := planDrillEnd(apps, selection)
	if len(p.Moves) == 0 {
		s.Linef("There is no drill to end.")

		return s.Err()
	}

	if n := p.count(planned); n > 0 {
		s.Line(console.Strong.Sprintf("Remove the test copy of %s, with all that it has written.", console.Count(n, "application")))
	}

	if o.change.DryRun {
		return s.Err()
	}

	if err := p.confirm(ctx, s, &o.change); err != nil {
		return err
	}

	p.giveOrders(ctx, s, endDrill)
	waitErr := p.await(ctx, s, &o.change, recoveryProgress)

	if n := p.printStragglers(s, true); n > 0 {
		return errors.Join(waitErr, fmt.Errorf("%d of %s are not replicating yet: run this again", n, console.Count(len(p.Moves), "application")))
	}

	s.Line(console.Good.Sprintf("The drill is over, and replication is healthy for %s.", console.Count(len(p.Moves), "application")))

	return o.reportEnded(ctx, s, p)
}

// planDrillEnd also takes the applications whose drill has been ended, so that an interrupted command can be repeated.
func planDrillEnd(apps []*readiness.Application, selection readiness.Selection) *batch {
	p := &batch{Action: ramen.ActionFailover, selection: selection, goal: "replicating"}

	for _, app := range apps {
		m, last := &move{Namespace: app.Namespace, Name: app.Name, Stage: planned, app: app}, plan.LastMove(app.DRPC)

		switch {
		case app.Drill:
		case inAction(app) && plan.Destination(app.DRPC) != app.Home:
			continue
		case last != nil && last.Action == v1alpha1.Drill, app.DRPC.Annotations[wire.AnnotationDryRun] == wire.True:
			m.Stage = ordered
		default:
			continue
		}

		p.Moves = append(p.Moves, m)
	}

	return p
}

// endDrill drops dryRun only in the write that puts the earlier order back.
func endDrill(m *move) []jsonpatch.Operation {
	before := plan.BeforeTest(m.app.DRPC)

	// Each field is added first, since removing one that is not there would fail the whole patch.
	set := func(path, value string) []jsonpatch.Operation {
		if value == "" {
			return []jsonpatch.Operation{add(path, value), remove(path)}
		}

		return []jsonpatch.Operation{add(path, value)}
	}

	return slices.Concat(
		set("/spec/dryRun", ""), set("/spec/action", string(before.Action)), set("/spec/failoverCluster", before.FailoverCluster),
		set(annotationPath(wire.AnnotationSurvivor), before.Survivor), set(annotationPath(wire.AnnotationDrill), ""))
}

func recoveryProgress(_ *move, drpc *ramen.DRPlacementControl) (stage, string) {
	switch {
	case drpc.Spec.DryRun:
		return stuck, anotherOrder
	case !plan.Settled(drpc):
		return ordered, "waiting for " + readiness.WaitingFor(drpc)
	case !wire.Met(drpc.Status.Conditions, ramen.ConditionProtected, drpc.Generation):
		return ordered, "waiting for it to be protected again"
	default:
		return done, ""
	}
}

func (o *drill) reportEnded(ctx context.Context, s *console.Session, p *batch) error {
	if o.report == "" {
		return s.Err()
	}

	records, err := o.records(ctx, s, p, func(_ *move, r *v1alpha1.DRRecord) bool { return r.Spec.Outcome != v1alpha1.CleanupPending })
	if err != nil {
		return err
	}

	return o.writeReport(s, o.objectives.Judge(records))
}
