package protect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/gitops"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

type unprotection struct {
	selector console.Selector
	change   console.Change
	wait     bool
}

// NewUnprotectCommand returns `drlatch unprotect`.
func NewUnprotectCommand() *cobra.Command {
	o := &unprotection{}
	command := &cobra.Command{
		Use:   "unprotect (APP | -l SELECTOR)",
		Short: "Disable DR for an application, and keep its PVCs",
		Long: `Disable DR for an application. It keeps running, with its PVCs. Its copy on the
peer and its objects in S3 are deleted, so this is refused while that copy may
be the one that you need.`,
		Example: "  drlatch unprotect shop -n shop\n  drlatch unprotect -A -l tier=test --dry-run",
		Args:    cobra.MaximumNArgs(1),
	}

	command.Flags().BoolVar(&o.wait, "wait", true, "show progress until it is done")
	o.selector.AddFlags(command)
	o.change.AddFlags(command, 30*time.Minute)
	command.ValidArgsFunction = console.Connect(command, o.run).Applications()

	return command
}

func (o *unprotection) run(ctx context.Context, s *console.Session, args []string) error {
	if len(args) == 0 && o.selector.Labels == "" {
		return errors.New("name one application, or choose by label with -l")
	}

	apps, selection, err := o.selector.Applications(ctx, s, args)
	if err != nil {
		return err
	}

	if err := printUnprotection(s.Printer, apps); err != nil || o.change.DryRun {
		return err
	}

	if err := o.disable(ctx, s, apps); err != nil {
		return err
	}

	if o.wait {
		return o.await(ctx, s, selection, apps)
	}

	s.Linef("Ordered.")

	return s.Err()
}

// unsafeToDisable says why the peer's copy may be the one that is needed. Ramen's own hub would delete it all the same.
func unsafeToDisable(app *readiness.Application) error {
	switch home := app.Cluster(app.Home); {
	case kube.Deleting(app.DRPC):
		return nil
	case app.Phase == ramen.WaitForUser:
		return errors.New("it is waiting for " + app.WaitingFor)
	case home == nil:
		return nil
	case app.DRPC.Spec.DryRun:
		return errors.New("a test failover is running: end that first")
	case app.DRPC.Spec.Action != "" && !plan.Arrived(app.DRPC):
		return fmt.Errorf("its %s is not finished: it is waiting for %s", app.DRPC.Spec.Action, app.WaitingFor)
	case !home.Available:
		return fmt.Errorf("%s is not available, so the copy on %s may be the only one: fail over first", app.Home, app.Peer)
	case home.LacksVRG() && app.LastSync != nil:
		return fmt.Errorf("its VRG on %s is missing or being deleted, so the copy on %s may be the only one: fail over first",
			app.Home, app.Peer)
	default:
		return nil
	}
}

func printUnprotection(out *console.Printer, apps []*readiness.Application) error {
	var refusals []error

	for _, app := range apps {
		if err := unsafeToDisable(app); err != nil {
			refusals = append(refusals, fmt.Errorf("DR cannot be disabled for %s now: %w", app.Key(), err))
		}
	}

	if len(refusals) > 0 {
		return errors.Join(refusals...)
	}

	for _, app := range apps {
		out.Line(console.Strong.Sprintf("Disable DR for %s.", app.Key()))

		if peer := app.Cluster(app.Peer); peer != nil {
			out.Indented("  ", console.Plain.Sprintf("It keeps running on %s, and keeps its PVCs.", app.Home))
			out.Indented("  ", console.Caution.Sprintf("Its copy on %s and its objects in S3 are deleted.", app.Peer))

			if !peer.Available && !peer.Retired {
				out.Indented("  ", console.Caution.Sprintf("The hub will wait until %s answers, or is retired.", app.Peer))
			}
		}

		if tool := gitops.Tool(app.DRPC); tool != "" {
			out.Indented("  ", console.Caution.Sprintf("%s would put it back. Commit the removal of the DRPC, and keep its placement.", tool))
		}
	}

	return out.Err()
}

func (o *unprotection) disable(ctx context.Context, s *console.Session, apps []*readiness.Application) error {
	apps = slices.DeleteFunc(slices.Clone(apps), func(app *readiness.Application) bool { return kube.Deleting(app.DRPC) })
	if len(apps) == 0 {
		return nil
	}

	if err := o.change.Confirm(ctx, s); err != nil {
		return err
	}

	for _, app := range apps {
		if err := Disable(ctx, s.Client, app.DRPC); err != nil {
			return fmt.Errorf("disabling DR for %s: %w", app.Key(), err)
		}
	}

	return nil
}

// Disable deletes a DRPC only as it was planned for, and only with do-not-delete-pvc on it. Older Ramen deletes the
// PVCs otherwise.
func Disable(ctx context.Context, c client.Client, planned client.Object) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		key := client.ObjectKeyFromObject(planned)

		drpc := readiness.UnstructuredDRPC(key)
		if err := c.Get(ctx, key, drpc); err != nil {
			return err
		}

		if drpc.GetUID() != planned.GetUID() || drpc.GetGeneration() != planned.GetGeneration() {
			return errors.New("the DRPlacementControl was changed after the plan was made, and has not been deleted")
		}

		err := kube.Patch(ctx, c, drpc, func() {
			drpc.SetAnnotations(labels.Merge(drpc.GetAnnotations(), map[string]string{wire.AnnotationDoNotDeletePVC: wire.True}))
		})
		if err != nil {
			return err
		}

		return c.Delete(ctx, drpc, client.Preconditions{UID: new(drpc.GetUID()), ResourceVersion: new(drpc.GetResourceVersion())})
	})
}

func (o *unprotection) await(ctx context.Context, s *console.Session, selection readiness.Selection, apps []*readiness.Application) error {
	steps, byKey := s.Steps(), readiness.ByKey(apps)

	err := o.change.Await(ctx, func(ctx context.Context) (bool, error) {
		drpcs, err := readiness.ListDRPCs(ctx, s.Client, selection.ListOptions()...)
		if err != nil {
			return false, err
		}

		for i := range drpcs {
			key := client.ObjectKeyFromObject(&drpcs[i])

			switch app := byKey[key]; {
			case app == nil:
			case drpcs[i].UID != app.DRPC.UID:
				return true, fmt.Errorf("something, a GitOps tool perhaps, has created %s again", key)
			default:
				steps.Show(fmt.Sprintf("%s is waiting for %s", key, readiness.WaitingFor(&drpcs[i])))

				return false, nil
			}
		}

		return true, nil
	})
	if err != nil {
		return err
	}

	s.Line(console.Good.Sprintf("DR is disabled for %s.", console.Count(len(apps), "application")))

	return s.Err()
}
