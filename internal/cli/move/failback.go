package move

import (
	"context"
	"errors"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/tiers"
)

type failback struct {
	selector console.Selector
	change   console.Change
	to       string
}

// NewFailbackCommand returns `drlatch failback`.
func NewFailbackCommand() *cobra.Command {
	o := &failback{}
	command := &cobra.Command{
		Use:   "failback --to CLUSTER",
		Short: "Relocate back the applications that failed over from a cluster",
		Long: `Relocate back the applications that failed over from a cluster, and no others.
Each is ordered once it is ready, together with those that its start order ties
it to. This loses nothing. It takes every namespace unless you give -n.`,
		Example: "  drlatch failback --to east --dry-run\n  drlatch failback --to east -l tier=gold",
		Args:    cobra.NoArgs,
	}

	command.Flags().StringVar(&o.to, "to", "", "cluster that the applications failed over from")
	o.selector.AddFlags(command)
	o.change.AddFlags(command, time.Hour)
	console.CompleteFlag(command, "to", console.Connect(command, o.run).Clusters())

	return command
}

func (o *failback) run(ctx context.Context, s *console.Session, _ []string) error {
	if o.to == "" {
		return errors.New("name the cluster with --to")
	}

	o.selector.AllNamespaces = o.selector.AllNamespaces || !s.Given("namespace")

	selection, err := o.selector.Select(s, nil)
	if err != nil {
		return err
	}

	hub, err := readiness.ReadFor(ctx, s.Client, selection)
	if err != nil {
		return err
	}

	p, err := planFailback(hub, selection, o.to)
	if err != nil {
		return err
	}

	if len(p.Moves) == 0 {
		s.Linef("No application is to be failed back to %s.", o.to)

		return s.Err()
	}

	p.print(s)

	if o.change.DryRun {
		return s.Err()
	}

	if err := p.confirm(ctx, s, &o.change); err != nil {
		return err
	}

	return p.summarize(s, true, o.carryOut(ctx, s, p))
}

func planFailback(hub *readiness.Hub, selection readiness.Selection, to string) (*batch, error) {
	p := &batch{Action: ramen.ActionRelocate, selection: selection}

	for _, app := range hub.Select(selection) {
		returning := app.UnderWay(ramen.ActionRelocate) && plan.Destination(app.DRPC) == to
		if returning || failedOverFrom(app, to) {
			p.Moves = append(p.Moves, planReturn(app, to))
		}
	}

	p.sortIntoWaves()
	p.holdGroups()

	return p, p.requireCluster(hub, to)
}

// failedOverFrom leaves out an application that a second failover has brought back to where it last was by choice, which
// is what its preferredDecision holds.
func failedOverFrom(app *readiness.Application, cluster string) bool {
	return app.Phase == ramen.FailedOver && app.Peer == cluster && app.DRPC.Status.PreferredDecision.ClusterName != app.Home
}

// planReturn holds a relocation that cannot begin, since the cluster has only just come back.
func planReturn(app *readiness.Application, to string) *move {
	m := planMove(ramen.ActionRelocate, app, to, false)

	switch {
	case m.Stage == stuck:
		m.Stage = held
	case m.Stage == planned && !plan.Settled(app.DRPC):
		m.Stage, m.Note = held, "waiting for "+app.WaitingFor
	}

	return m
}

// holdGroups holds each move that the start order ties to one that is held. Alone it would leave its neighbours behind,
// on the other cluster.
func (p *batch) holdGroups() {
	groups, heldBy := p.order().Groups(), map[tiers.Key]tiers.Key{}

	for _, m := range p.Moves {
		if m.Stage == held {
			heldBy[groups[m.app.Key()]] = m.app.Key()
		}
	}

	for _, m := range p.Moves {
		if other, found := heldBy[groups[m.app.Key()]]; found && m.Stage == planned {
			m.Stage, m.Note = held, "it moves together with "+other.String()
		}
	}
}

func (o *failback) carryOut(ctx context.Context, s *console.Session, p *batch) error {
	steps := s.Steps()

	return o.change.Await(ctx, func(ctx context.Context) (bool, error) {
		p.giveOrders(ctx, s, p.orderFor)

		if p.count(held) > 0 {
			apps, err := readiness.ReadApplications(ctx, s.Client, p.selection)
			if err != nil {
				return false, err
			}

			p.reconsider(apps, o.to)
		}

		drpcs, err := readiness.ListDRPCs(ctx, s.Client, p.selection.ListOptions()...)
		if err != nil {
			return false, err
		}

		p.observe(drpcs, p.progress)
		p.showProgress(s, steps)

		return p.count(done)+p.count(stuck) == len(p.Moves), nil
	})
}

// reconsider plans the held moves again.
func (p *batch) reconsider(apps []*readiness.Application, to string) {
	byKey := readiness.ByKey(apps)

	for _, m := range p.Moves {
		switch app := byKey[m.app.Key()]; {
		case m.Stage != held:
		case app == nil || app.DRPC.UID != m.app.DRPC.UID || app.DRPC.Generation != m.app.DRPC.Generation:
			m.Stage, m.Note = stuck, errChanged.Error()
		default:
			again := planReturn(app, to)
			m.Stage, m.Note = again.Stage, again.Note
		}
	}

	p.holdGroups()
}
