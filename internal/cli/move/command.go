// Package move holds the commands that move applications between clusters: failover and relocate.
//
// They only edit DRPlacementControls, and a DRCluster's fence. The hub does the moving, so it goes on if they are
// interrupted, and running one again picks up the wait.
package move

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

type options struct {
	action ramen.DRAction

	to, allFrom       string
	yes, wait, dryRun bool
	timeout           time.Duration
	format            console.Format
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
		Use:     o.verb() + " (APP | --all-from CLUSTER)",
		Short:   short,
		Long:    long,
		Example: fmt.Sprintf("  drlatch %[1]s shop -n shop --wait\n  drlatch %[1]s --all-from east --dry-run", o.verb()),
		Args:    o.validate,
	}

	flags := command.Flags()
	flags.StringVar(&o.to, "to", "", "cluster to move to (default: the peer)")
	flags.StringVar(&o.allFrom, "all-from", "", "move all that runs on this cluster, and wait")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.wait, "wait", false, "show progress until it is done")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Minute, "how long to wait; 0 is for ever")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the plan and change nothing")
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

	switch site := o.allFrom != ""; {
	case len(args) > 1 || site == (len(args) == 1):
		return errors.New("name one application, or a cluster with --all-from")
	case site && (flags.Changed("namespace") || o.to != ""):
		return errors.New("--all-from moves the applications of every namespace, each to its own peer: leave out -n and --to")
	case o.format != console.FormatText && !o.dryRun:
		return errors.New("--output prints the plan, so it needs --dry-run")
	case o.timeout < 0:
		return errors.New("--timeout cannot be negative")
	}

	if !flags.Changed("wait") {
		o.wait = o.allFrom != "" || flags.Changed("timeout")
	}

	return nil
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	p, err := o.plan(ctx, s, args)
	if err != nil {
		return err
	}

	if err := s.Print(o.format, p, func() { p.print(s) }); err != nil || o.dryRun {
		return err
	}

	if !o.yes && p.changesAnything() {
		if err := s.Confirm(ctx, "Go on?"); err != nil {
			return err
		}
	}

	if err := p.carryOut(ctx, s); err != nil {
		return err
	}

	if o.wait {
		waitCtx, cancel := console.WithTimeout(ctx, o.timeout)
		defer cancel()

		err = p.await(waitCtx, s)
	}

	return p.summarize(s, o.wait, err)
}

func (o *options) plan(ctx context.Context, s *console.Session, args []string) (*batch, error) {
	if o.allFrom != "" {
		hub, err := readiness.Read(ctx, s.Client, "")
		if err != nil {
			return nil, err
		}

		return planSite(o.action, hub, o.allFrom)
	}

	app, err := readiness.ReadApplication(ctx, s.Client, client.ObjectKey{Namespace: s.Namespace, Name: args[0]})
	if err != nil {
		return nil, err
	}

	return planOne(o.action, app, o.to)
}
