// Package status is the command that answers "can I fail over now?".
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

const clustersWord = "clusters"

type options struct {
	allNamespaces  bool
	check          bool
	ramenNamespace string
	format         console.Format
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
		Example: "  drlatch status -A --check\n  drlatch status shop -n shop\n  drlatch status clusters",
		Args:    cobra.MaximumNArgs(1),
	}

	flags := command.Flags()
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "list the applications of every namespace")
	flags.BoolVar(&o.check, "check", false, "exit 1 if anything listed cannot fail over")
	flags.StringVar(&o.ramenNamespace, "ramen-namespace", wire.DefaultRamenNamespace, "namespace of Ramen's ConfigMap")
	o.format.AddFlag(command)
	command.ValidArgsFunction = console.Connect(command, o.run).Applications(clustersWord)

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	switch {
	case len(args) == 0:
		return o.applications(ctx, s)
	case args[0] == clustersWord:
		return o.clusters(ctx, s)
	case o.allNamespaces:
		return errors.New("an application is named within one namespace: use -n, not -A")
	default:
		return o.application(ctx, s, client.ObjectKey{Namespace: s.Namespace, Name: strings.TrimPrefix(args[0], "drpc/")})
	}
}

func (o *options) applications(ctx context.Context, s *console.Session) error {
	namespace := s.Namespace
	if o.allNamespaces {
		namespace = ""
	}

	hub, err := readiness.Read(ctx, s.Client, namespace)
	if err != nil {
		return err
	}

	apps := hub.Applications()

	err = s.Print(o.format, list[*readiness.Application]{apps}, func() {
		switch {
		case len(apps) > 0:
			printTable(s.Printer, apps, o.allNamespaces)
		case o.allNamespaces:
			s.Linef("No application is protected on this hub.")
		default:
			s.Linef("No application is protected in namespace %s. -A lists every namespace.", namespace)
		}
	})

	blocked := slices.DeleteFunc(slices.Clone(apps), func(app *readiness.Application) bool { return app.CanFailOver })
	if err == nil && o.check && len(blocked) > 0 {
		return fmt.Errorf("%d of %s cannot fail over", len(blocked), console.Count(len(apps), "application"))
	}

	return err
}

func (o *options) application(ctx context.Context, s *console.Session, key client.ObjectKey) error {
	app, err := readiness.ReadApplication(ctx, s.Client, key)
	if err != nil {
		return err
	}

	detail := struct {
		*readiness.Application

		Next step `json:"next"`
	}{app, nextStep(s, app)}

	err = s.Print(o.format, detail, func() {
		s.Tree(tree(app))
		s.Blank()
		s.Linef("%s:", detail.Next.Why)
		s.Command("  ", detail.Next.Command)
	})
	if err == nil && o.check && !app.CanFailOver {
		return fmt.Errorf("%s cannot fail over: %s", key, app.Obstacles[0].Message)
	}

	return err
}
