// Package reprotect is the command that takes a new scheme safely: it disables DR for an application, keeping its PVCs,
// and enables it again where the workload runs.
//
// The new DRPC is saved to a file before anything else is done. That file and the hub together say how far an
// earlier run got, so the command can be interrupted at any point and run again.
package reprotect

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
)

type options struct {
	file        string
	yes, dryRun bool
	timeout     time.Duration
}

// NewCommand returns `drlatch reprotect`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "reprotect APP",
		Short: "Take the scheme and identifiers that the policy offers now",
		Long: `Disable DR for an application, keeping its PVCs, and enable it again on the
cluster where it runs, so that it takes what its policy offers now. It keeps
running, but is unprotected until its first sync. If this is interrupted, run
it again from the same folder.`,
		Example: "  drlatch reprotect shop -n shop",
		Args:    cobra.ExactArgs(1),
	}

	flags := command.Flags()
	flags.StringVar(&o.file, "file", "", "where to keep the DRPC meanwhile (default: APP.NAMESPACE.drpc.yaml)")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the plan and change nothing")
	flags.DurationVar(&o.timeout, "timeout", time.Hour, "how long to wait; 0 is for ever")
	command.ValidArgsFunction = console.Connect(command, o.run).Applications()

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	j := &job{Session: s, key: client.ObjectKey{Namespace: s.Namespace, Name: args[0]}, file: o.file}
	if j.file == "" {
		j.file = defaultFile(j.key)
	}

	begun, err := j.prepare(ctx)
	if err != nil || o.dryRun {
		return err
	}

	if !o.yes && !begun {
		if err := s.Confirm(ctx, "Go on?"); err != nil {
			return err
		}
	}

	if err := save(j.file, j.successor); err != nil {
		return err
	}

	if err := j.finish(ctx, o.timeout); err != nil {
		return fmt.Errorf("%s\n%s may be unprotected. Its DRPC is saved in %s. To resume:\n  %s", s.Explain(err).Error(),
			j.key, j.file, s.Drlatch("reprotect", j.key.Name, "-n", j.key.Namespace, "--file", j.file))
	}

	return s.Err()
}
