// Package status is the command that answers "can I fail over now?".
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

const clustersWord = "clusters"

type options struct {
	selector console.Selector
	check    bool
	format   console.Format
}

// list is the shape of a listing in JSON and YAML.
type list[T any] struct {
	Items []T `json:"items"`
}

// NewCommand returns `drlatch status`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "status [APP | clusters]",
		Short: "Show whether applications can fail over now",
		Long: `Show whether applications can fail over now, and why not.

With APP, the name of a DRPlacementControl, show all that is known of it and
what to do next. With "clusters", show the S3 profiles and secrets on each
cluster. (An application of that name is drpc/clusters.) Nothing is written.`,
		Example: `  drlatch status -A --check
  drlatch status -A -l tier=gold -o wide
  drlatch status shop -n shop
  drlatch status clusters`,
		Args: cobra.MaximumNArgs(1),
	}

	flags := command.Flags()
	o.selector.AddFlags(command)
	flags.BoolVar(&o.check, "check", false, "exit 1 if any cannot fail over, or is not protected")
	flags.String("ramen-namespace", "", "namespace of Ramen's ConfigMap (default: the one that holds it)")
	o.format.AddFlag(command)
	command.ValidArgsFunction = console.Connect(command, o.run).Applications(clustersWord)

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	if len(args) > 0 && args[0] == clustersWord {
		return o.clusters(ctx, s)
	}

	selection, err := o.selector.Select(s, args)
	if err != nil {
		return err
	}

	apps, err := readiness.ReadAsAllowed(ctx, s.Client, selection)

	switch {
	case err != nil:
		return err
	case selection.Name != "":
		return o.application(s, apps[0])
	case len(apps) == 0 && o.check && selection.Namespace != "" && namespaceMissing(ctx, s):
		return fmt.Errorf("nothing was checked: there is no namespace %q", s.Namespace)
	default:
		return o.applications(s, apps, selection)
	}
}

// namespaceMissing keeps a mistyped namespace from passing a check. It is false for a user who may not look.
func namespaceMissing(ctx context.Context, s *console.Session) bool {
	return apierrors.IsNotFound(s.Client.Get(ctx, client.ObjectKey{Name: s.Namespace}, &corev1.Namespace{}))
}

func (o *options) applications(s *console.Session, apps []*readiness.Application, selection readiness.Selection) error {
	err := s.Print(o.format, list[*readiness.Application]{apps}, func() {
		if len(apps) == 0 {
			s.Linef("%s", o.selector.NoneSelected(s))

			return
		}

		printTable(s.Printer, apps, o.selector.AllNamespaces)
		printFooter(s, apps, selection)
	})

	faulty := slices.DeleteFunc(slices.Clone(apps), func(app *readiness.Application) bool { return app.Fault() == "" })

	switch {
	case err != nil || !o.check:
		return err
	case len(apps) == 0 && o.selector.Labels != "":
		return errors.New("nothing was checked: -l matches no application")
	case len(faulty) > 0:
		return fmt.Errorf("%d of %s cannot fail over with current data", len(faulty), console.Count(len(apps), "application"))
	default:
		return nil
	}
}

func printFooter(s *console.Session, apps []*readiness.Application, selection readiness.Selection) {
	suggest := func(why string, command ...string) {
		s.Blank()
		s.Linef("%s:", why)
		s.Command("  ", s.Drlatch(append(command, selection.Args()...)...))
	}

	if slices.ContainsFunc(apps, func(app *readiness.Application) bool { return app.Drill }) {
		suggest("A drill is running. To end it", "drill", "end")
	}

	switch {
	case apps[0].LeftOut != "":
		s.Blank()
		s.Line(console.Caution.Text(apps[0].LeftOut))
	case !slices.ContainsFunc(apps, func(app *readiness.Application) bool { return app.NeedsReprotect }):
	case selection.Labels.Empty():
		suggest("To reprotect those that need it, one at a time", "reprotect", "--all")
	default:
		suggest("To reprotect those that need it, one at a time", "reprotect")
	}
}

func (o *options) application(s *console.Session, app *readiness.Application) error {
	detail := struct {
		*readiness.Application

		Next step `json:"next"`
	}{app, nextStep(s, app)}

	err := s.Print(o.format, detail, func() {
		s.Tree(tree(app))
		s.Blank()

		if app.LeftOut != "" {
			s.Line(console.Caution.Text(app.LeftOut))
		}

		s.Linef("%s:", detail.Next.Why)
		s.Command("  ", detail.Next.Command)
	})
	if err == nil && o.check && app.Fault() != "" {
		return fmt.Errorf("%s %s", app.Key(), app.Fault())
	}

	return err
}
