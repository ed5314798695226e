// Package check is the command that applies the admission rules to files, or to a whole cluster, with no webhook.
package check

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
)

const (
	exitRefused    = 1
	exitUnreadable = 2
)

// exitError sets the process's exit code.
type exitError struct {
	error

	code int
}

func (e exitError) ExitCode() int { return e.code }

func unreadable(err error) error {
	if _, coded := errors.AsType[exitError](err); err == nil || coded {
		return err
	}

	return exitError{err, exitUnreadable}
}

type options struct {
	against        []string
	crds           []string
	cluster        bool
	output         string
	ramenNamespace string
}

// NewCommand returns `drlatch check`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Apply Ramen's CRDs and the guard's rules to files or to a cluster",
		Long: `Apply Ramen's CRDs and the guard's rules to files, folders or standard input (-),
with no webhook. The other objects given are the context of each. With --against
or --cluster, also say what the change will do.

Exits with 0 if nothing is refused, 1 if something is, and 2 for input that
cannot be read or holds no document.`,
		Example: `  drlatch check dr/ --against ../main/dr/   # a pull request
  drlatch check drpc.yaml --cluster         # what kubectl apply would meet
  drlatch check --cluster                   # audit all that is there`,
	}

	// Ours come first: kubectl's flags have a --cluster too.
	flags := command.Flags()
	flags.StringArrayVar(&o.against, "against", nil, "file or folder with the objects as they were; those missing from PATH count as deleted")
	flags.StringArrayVar(&o.crds, "crds", nil, "file or folder with CRDs to use in place of the built-in or the live ones")
	flags.BoolVar(&o.cluster, "cluster", false, "take the old objects, the context and the CRDs from the live cluster")
	flags.StringVarP(&o.output, "output", "o", "text", "text, json or sarif")
	flags.StringVar(&o.ramenNamespace, "ramen-namespace", wire.DefaultRamenNamespace,
		"namespace of Ramen's ConfigMap and S3 secrets; --cluster finds it by itself")
	console.CompleteFlag(command, "output", cobra.FixedCompletions([]string{"text", "json", "sarif"}, cobra.ShellCompDirectiveNoFileComp))

	console.Connect(command, func(ctx context.Context, session *console.Session, paths []string) error {
		return o.checkCluster(ctx, command, session, paths)
	})

	connected := command.RunE
	command.RunE = func(command *cobra.Command, paths []string) error {
		if err := o.validate(paths); err != nil {
			return unreadable(err)
		}

		if o.cluster {
			return unreadable(connected(command, paths))
		}

		return unreadable(o.checkFiles(command, paths))
	}

	// Exit code 1 is for refusals alone, so that a script can trust it.
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return unreadable(fmt.Errorf("%w (see %s --help)", err, command.CommandPath()))
	})

	return command
}

func (o *options) validate(paths []string) error {
	switch {
	case formats[o.output] == nil:
		return fmt.Errorf("--output: unknown format %q: choose text, json or sarif", o.output)
	case o.cluster && len(o.against) > 0:
		return errors.New("--against and --cluster both give the old objects: choose one")
	case !o.cluster && len(paths) == 0:
		return errors.New("nothing to check: give a file, a folder, - or --cluster")
	default:
		return nil
	}
}

func (o *options) reader(command *cobra.Command, contextNamespace string) *reader {
	r := &reader{stdin: command.InOrStdin(), namespace: contextNamespace, ramenNamespace: o.ramenNamespace}
	if flag := command.Flag("namespace"); flag.Changed {
		r.namespace, r.ramenNamespace = flag.Value.String(), flag.Value.String()
	}

	return r
}

// readProposed refuses input with no document, which is what a failed command before it leaves.
func readProposed(files *reader, paths []string) (*objects, error) {
	proposed, err := files.read(paths)
	if err == nil && len(paths) > 0 && proposed.documents == 0 {
		return nil, errors.New("there is no YAML or JSON document in " + strings.Join(paths, ", "))
	}

	return proposed, err
}

func (o *options) checkFiles(command *cobra.Command, paths []string) error {
	run, err := newRun(o.ramenNamespace, time.Now())
	if err != nil {
		return err
	}

	files := o.reader(command, "default")
	proposed, newErr := readProposed(files, paths)
	old, oldErr := files.read(o.against)

	if err := errors.Join(newErr, oldErr, files.readCRDs(o.crds, run.crds)); err != nil {
		return err
	}

	deleted := run.replace(command.Context(), old, proposed)
	if len(o.against) > 0 {
		run.describeEffects(old, proposed, deleted)
	}

	return o.print(command, run)
}

func (o *options) checkCluster(ctx context.Context, command *cobra.Command, session *console.Session, paths []string) (err error) {
	o.ramenNamespace, err = session.RamenNamespace(ctx)
	if err != nil {
		return err
	}

	run, err := newRun(o.ramenNamespace, time.Now())
	if err != nil {
		return err
	}

	files := o.reader(command, session.Namespace)

	proposed, err := readProposed(files, paths)
	if err != nil {
		return err
	}

	live, err := readCluster(ctx, session.Client, o.ramenNamespace)
	if errors.Is(err, errSecretsHidden) {
		fmt.Fprintf(command.ErrOrStderr(), "drlatch: %v\n", err)

		run.secretsHidden = true
	} else if err != nil {
		return err
	}

	if err := readLiveCRDs(ctx, session.Client, run.crds); apierrors.IsForbidden(err) {
		fmt.Fprintln(command.ErrOrStderr(), "drlatch: you may not read the cluster's CRDs, so the built-in ones are used")
	} else if err != nil {
		return err
	}

	if err := files.readCRDs(o.crds, run.crds); err != nil {
		return err
	}

	if len(paths) == 0 {
		run.audit(ctx, live)
	} else if err := run.apply(ctx, live, proposed); err != nil {
		return err
	}

	return o.print(command, run)
}

func (o *options) print(command *cobra.Command, run *run) error {
	if err := formats[o.output](command.OutOrStdout(), &run.report); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}

	if run.Summary.Refused > 0 {
		// The report has said it all.
		return exitError{errors.New(""), exitRefused}
	}

	return nil
}
