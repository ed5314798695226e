// Package move holds the commands that move applications between clusters: failover, relocate, failback and drill.
//
// They only edit DRPlacementControls, and a DRCluster's fence. The hub does the moving, so it goes on if they are
// interrupted, and running one again picks up the wait.
package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

type options struct {
	action ramen.DRAction

	selector    console.Selector
	change      console.Change
	to, allFrom string
	wait        bool
	format      console.Format
}

// NewFailoverCommand returns `drlatch failover`.
func NewFailoverCommand() *cobra.Command {
	return newCommand(ramen.ActionFailover, "Start an application on its peer cluster, from its last sync",
		`Start an application on its peer cluster, from its last sync. This needs
nothing from the cluster that it runs on, and loses what was written since.
With --all-from, move every application off a cluster, and fence that cluster
first if any of them is Metro.`)
}

// NewRelocateCommand returns `drlatch relocate`.
func NewRelocateCommand() *cobra.Command {
	return newCommand(ramen.ActionRelocate, "Move an application to its peer cluster, losing nothing",
		`Stop an application, sync it a last time, and start it on its peer cluster.
This needs both clusters, and loses nothing.`)
}

func newCommand(action ramen.DRAction, short, long string) *cobra.Command {
	o := &options{action: action}
	command := &cobra.Command{
		Use:   o.verb() + " (APP | -l SELECTOR | --all-from CLUSTER)",
		Short: short,
		Long:  long,
		Example: fmt.Sprintf(`  drlatch %[1]s shop -n shop --wait
  drlatch %[1]s -A -l tier=gold --to west
  drlatch %[1]s --all-from east --dry-run`, o.verb()),
		Args: o.validate,
	}

	flags := command.Flags()
	flags.StringVar(&o.to, "to", "", "cluster to move to (default: the peer)")
	flags.StringVar(&o.allFrom, "all-from", "", "move all that runs on this cluster, and wait")
	flags.BoolVar(&o.wait, "wait", false, "show progress until it is done")
	o.selector.AddFlags(command)
	o.change.AddFlags(command, 30*time.Minute)
	o.format.AddFlag(command)

	connection := console.Connect(command, o.run)
	command.ValidArgsFunction = connection.Applications()
	console.CompleteFlag(command, "to", connection.Clusters())
	console.CompleteFlag(command, "all-from", connection.Clusters())

	return command
}

func (o *options) verb() string {
	return strings.ToLower(string(o.action))
}

func (o *options) validate(command *cobra.Command, args []string) error {
	flags := command.Flags()

	site, labelled := o.allFrom != "", o.selector.Labels != ""

	switch {
	case len(args) > 1 || (site || labelled) == (len(args) == 1):
		return errors.New("name one application, or a cluster with --all-from, or choose by label with -l")
	case site && (flags.Changed("namespace") || o.to != ""):
		return errors.New("--all-from moves the applications of every namespace, each to its own peer: leave out -n and --to")
	case !o.format.ForPeople() && !o.change.DryRun:
		return errors.New("--output prints the plan, so it needs --dry-run")
	}

	o.selector.AllNamespaces = o.selector.AllNamespaces || site

	if !flags.Changed("wait") {
		o.wait = site || labelled || flags.Changed("timeout")
	}

	return nil
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	p, err := o.plan(ctx, s, args)
	if err != nil {
		return err
	}

	p.sortIntoWaves()

	if err := s.Print(o.format, p, func() { p.print(s) }); err != nil || o.change.DryRun {
		return err
	}

	if err := p.confirm(ctx, s, &o.change); err != nil {
		return err
	}

	if err := p.carryOut(ctx, s); err != nil {
		return err
	}

	if o.wait {
		err = p.await(ctx, s, &o.change, p.progress)
	}

	return p.summarize(s, o.wait, err)
}

func (o *options) plan(ctx context.Context, s *console.Session, args []string) (*batch, error) {
	selection, err := o.selector.Select(s, args)
	if err != nil {
		return nil, err
	}

	if selection.Name != "" {
		apps, err := readiness.ReadApplications(ctx, s.Client, selection)
		if err != nil {
			return nil, err
		}

		return planOne(o.action, apps[0], o.to)
	}

	matches := func(drpc ramen.DRPlacementControl) bool { return selection.Matches(&drpc) }
	hub, err := readiness.ReadFor(ctx, s.Client, selection)

	switch {
	case err != nil:
		return nil, err
	case o.selector.Labels != "" && !slices.ContainsFunc(hub.DRPCs, matches):
		return nil, errors.New(o.selector.NoneSelected(s))
	case o.allFrom != "":
		return planSite(o.action, hub, selection, o.allFrom)
	default:
		return planEach(o.action, hub, selection, o.to), nil
	}
}
