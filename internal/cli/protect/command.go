// Package protect holds the commands that enable and disable DR for an application: protect and unprotect.
package protect

import (
	"context"
	"errors"
	"fmt"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

type options struct {
	policy, on, pvcSelector, placement string
	namespaces, contexts               []string

	wait   bool
	change console.Change
	format console.Format
}

// NewCommand returns `drlatch protect`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "protect NAME --policy POLICY",
		Short: "Enable DR for an application, where it runs",
		Long: `Enable DR for the application in a namespace. If a Placement or PlacementRule
deploys it, DR takes that over. Otherwise it is protected as a discovered
application, with its Kubernetes objects. Given a context for its cluster, the
plan shows which PVCs match, and the scheme that each will keep.`,
		Example: `  drlatch protect shop -n shop --policy regional --wait
  drlatch protect db -n db --policy regional --on east --pvc-selector app=db
  drlatch protect shop -n shop --policy regional --dry-run -o yaml > shop.yaml`,
		Args: cobra.ExactArgs(1),
	}

	flags := command.Flags()
	flags.StringVar(&o.policy, "policy", "", "DRPolicy to protect it under")
	flags.StringVar(&o.on, "on", "", "cluster that it runs on (default: found out)")
	flags.StringVar(&o.pvcSelector, "pvc-selector", "", "labels of the PVCs to protect (default: all)")
	flags.StringVar(&o.placement, "placement", "", "Placement that its deployer follows; made if missing")
	flags.StringSliceVar(&o.namespaces, "protected-namespaces", nil, "all the namespaces of a discovered application")
	flags.StringSliceVar(&o.contexts, "contexts", nil, "contexts of its clusters (default: their names)")
	flags.String("ramen-namespace", "", "namespace of Ramen's ConfigMap (default: the one that holds it)")
	flags.BoolVar(&o.wait, "wait", false, "show progress until it is protected")
	o.change.AddFlags(command, time.Hour)
	o.format.AddFlag(command)
	command.MarkFlagsMutuallyExclusive("placement", "protected-namespaces")

	connection := console.Connect(command, o.run)
	command.ValidArgsFunction = cobra.NoFileCompletions
	console.CompleteFlag(command, "policy", connection.Policies())
	console.CompleteFlag(command, "on", connection.Clusters())
	console.CompleteFlag(command, "contexts", connection.Contexts())

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	if !o.format.ForPeople() && !o.change.DryRun {
		return errors.New("--output prints the manifests, so it needs --dry-run")
	}

	p, err := o.propose(ctx, s, args[0])
	if err != nil {
		return err
	}

	if !o.format.ForPeople() {
		manifests, err := p.manifests(ctx, s.Client)
		if err != nil {
			return err
		}

		return s.Manifests(o.format, manifests...)
	}

	if p.exists {
		s.Linef("DR is already enabled for %s.", p.key())
	} else if err := o.enable(ctx, s, p); err != nil {
		return err
	}

	switch {
	case o.change.DryRun:
	case o.wait || s.Given("timeout"):
		return o.await(ctx, s, p)
	default:
		s.Linef("It is protected after its first sync. To follow it:")
		s.Command("  ", s.Drlatch("status", p.drpc.Name, "-n", p.drpc.Namespace))
	}

	return s.Err()
}

func (o *options) enable(ctx context.Context, s *console.Session, p *proposal) error {
	if err := p.try(ctx, s); err != nil {
		return err
	}

	if err := s.Print(o.format, nil, func() { p.print(s.Printer) }); err != nil || o.change.DryRun {
		return err
	}

	if err := o.change.Confirm(ctx, s); err != nil {
		return err
	}

	// First, or OCM's scheduler could move a workload that has a DRPC.
	if err := p.placement.handOver(ctx, s.Client); err != nil {
		return err
	}

	return s.Client.Create(ctx, p.drpc)
}

func (o *options) await(ctx context.Context, s *console.Session, p *proposal) error {
	steps := s.Steps()

	err := o.change.Await(ctx, func(ctx context.Context) (bool, error) {
		state, err := Progress(ctx, s.Client, p.key())

		// A workload that DR places for the first time has yet to make its PVCs.
		if errors.Is(err, ErrNoPVCs) && p.placement.decided == "" && !p.discovered() {
			state, err = "waiting for the workload to make a PVC that matches", nil
		}

		if state != "" {
			steps.Show(state)
		}

		return state == "" && err == nil || errors.Is(err, ErrNoPVCs), err
	})
	if err != nil {
		return fmt.Errorf("%s is not protected: %w", p.key(), err)
	}

	s.Line(console.Good.Sprintf("%s is protected.", p.key()))

	return s.Err()
}

// ErrNoPVCs is the end of a wait for a DRPC that has been deployed and protects nothing.
var ErrNoPVCs = errors.New("no PVC matches its selector")

// Progress says what a new DRPC still waits for, or returns "" once it is protected.
func Progress(ctx context.Context, c client.Reader, key client.ObjectKey) (string, error) {
	apps, err := readiness.ReadAsAllowed(ctx, c, readiness.One(key))
	if err != nil {
		return "", err
	}

	switch app := apps[0]; {
	case app.WaitingFor != "":
		return "waiting for " + app.WaitingFor, nil
	case !app.CanFailOver && app.Obstacles[0].Reason == readiness.NoPVCs:
		return "", ErrNoPVCs
	case app.Fault() != "":
		return "not yet: it " + app.Fault(), nil
	case !wire.Met(app.DRPC.Status.Conditions, ramen.ConditionProtected, app.DRPC.Generation):
		return "waiting for the hub to report it protected", nil
	default:
		return "", nil
	}
}
