package move

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/gitops"
	"github.com/drlatch/drlatch/internal/cli/history"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/record"
)

const notIsolated = "A test copy is not isolated. It runs with production's configuration, so it can reach production's " +
	"databases and queues, and act on them."

func (o *drill) start(ctx context.Context, s *console.Session, apps []*readiness.Application, selection readiness.Selection) error {
	if err := kube.Require(s.Client, history.InstallCRD, &v1alpha1.DRRecord{}); err != nil {
		return err
	}

	p := &batch{Action: ramen.ActionFailover, selection: selection, goal: "up"}
	for _, app := range apps {
		p.Moves = append(p.Moves, planDrill(app))
	}

	p.sortIntoWaves()
	p.printDrill(s)

	switch unfit := p.count(stuck); {
	case unfit > 0:
		return fmt.Errorf("%d of %s cannot be tested, so nothing was changed", unfit, console.Count(len(apps), "application"))
	case o.change.DryRun:
		return s.Err()
	}

	if err := p.confirm(ctx, s, &o.change); err != nil {
		return err
	}

	// The DRPCs as they were last seen, for those of which the hub has no record.
	seen := map[*move]*ramen.DRPlacementControl{}

	p.giveOrders(ctx, s, startDrill)
	waitErr := p.await(ctx, s, &o.change, func(m *move, drpc *ramen.DRPlacementControl) (stage, string) {
		seen[m] = drpc

		return drillProgress(drpc)
	})

	p.printStragglers(s, true)
	err := o.evaluate(ctx, s, p, seen)

	s.Linef("The test copies run until you end the drill:")
	s.Command("  ", s.Drlatch(append([]string{"drill", "end"}, selection.Args()...)...))

	return cmp.Or(errors.Join(waitErr, err), s.Err())
}

func planDrill(app *readiness.Application) *move {
	m := &move{Namespace: app.Namespace, Name: app.Name, From: app.Home, To: app.Peer, GitOps: gitops.Tool(app.DRPC), Stage: stuck, app: app}

	switch {
	case app.DRPC.Spec.DryRun && plan.DrillOf(app.DRPC) != nil:
		m.Stage = ordered
	case app.Drill:
		m.Note = "it has a test failover already: end that first"
	case app.Fault() != "":
		m.Note = "it " + app.Fault()
	case plan.LatchedOf(app.DRPC) == nil:
		m.Note = "Ramen's own hub keeps no record of a drill, and would not keep it from becoming real"
	case !plan.Settled(app.DRPC):
		m.Note = "it is waiting for " + app.WaitingFor
	default:
		m.Note = app.Assessment.DryRunBlocker(app.Peer)
		if m.Note == "" {
			m.Stage = planned
		}
	}

	return m
}

func (p *batch) printDrill(s *console.Session) {
	rows := make([]console.Row, len(p.Moves))

	for i, m := range p.Moves {
		rows[i].Cells = console.Cells(m.Namespace, m.Name, m.From, m.To)

		switch {
		case m.Stage == stuck:
			rows[i].Note = console.Bad.Text(m.Note)
		case m.Stage == ordered:
			rows[i].Note = console.Plain.Text("already started")
		case m.GitOps != "":
			rows[i].Note = console.Caution.Sprintf("pause %s, which could end the drill early", m.GitOps)
		}
	}

	p.printInWaves(s, []string{"NAMESPACE", "NAME", "RUNS ON", "TEST ON"}, rows)

	if n := p.count(planned); n > 0 && p.count(stuck) == 0 {
		s.Line(console.Strong.Sprintf("Start a test copy of %s. Production goes on running.", console.Count(n, "application")))
		s.Line(console.Caution.Text(notIsolated))
		s.Linef("Nothing is replicated to a test copy, so a real failover would lose more the longer the drill lasts.")
	}
}

// startDrill saves what the DRPC asks for in the same write that replaces it, so that no interruption can lose it.
func startDrill(m *move) []jsonpatch.Operation {
	before, _ := json.Marshal(plan.NewDrill(m.app.DRPC, m.To))

	return []jsonpatch.Operation{
		add(annotationPath(wire.AnnotationDrill), string(before)),
		add("/spec/dryRun", true), add("/spec/action", ramen.ActionFailover), add("/spec/failoverCluster", m.To),
	}
}

func drillProgress(drpc *ramen.DRPlacementControl) (stage, string) {
	switch {
	case !plan.Testing(drpc):
		return stuck, anotherOrder
	case plan.Placed(drpc) && !plan.Starting(drpc):
		return done, ""
	default:
		return ordered, "waiting for " + readiness.WaitingFor(drpc)
	}
}

// evaluate holds the hub's records against the objectives. An application that never came up counts as a miss.
func (o *drill) evaluate(ctx context.Context, s *console.Session, p *batch, seen map[*move]*ramen.DRPlacementControl) error {
	records, err := o.records(ctx, s, p, func(m *move, r *v1alpha1.DRRecord) bool { return r.Name == record.LastName(seen[m]) })
	if err != nil {
		return err
	}

	for i, m := range p.Moves {
		if records[i] == nil {
			records[i] = record.UnfinishedDrill(cmp.Or(seen[m], m.app.DRPC), m.To, time.Now())
		}
	}

	results := o.objectives.Judge(records)

	s.Blank()
	results.Print(s.Printer)

	return errors.Join(o.writeReport(s, results), results.Err())
}
