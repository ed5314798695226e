// Package reprotect is the command that takes a new scheme safely: it disables DR for an application, keeping its PVCs,
// and enables it again where the workload runs.
//
// The new DRPC is saved to a file before anything else is done. That file and the hub together say how far an
// earlier run got, so the command can be interrupted at any point and run again.
package reprotect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/protect"
)

type options struct {
	file, filename, pvcSelector string
	all, gitOpsPaused           bool
	maxUnprotected              int

	selector console.Selector
	change   console.Change
}

// NewCommand returns `drlatch reprotect`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "reprotect (APP | -f DRPC.yaml | -l SELECTOR | --all)",
		Short: "Take a new scheme, policy or PVC selector",
		Long: `Disable DR for an application, keeping its PVCs, and enable it again on the
cluster where it runs, so that it takes what its policy offers now, or a changed
DRPC. It keeps running, but is unprotected until its first sync. -l and --all
take only those that status marks. If this is interrupted, run it again from the
same folder.`,
		Example: `  drlatch reprotect shop -n shop
  drlatch reprotect -f shop-drpc.yaml
  drlatch reprotect --all -A --max-unprotected 3`,
		Args: o.validate,
	}

	flags := command.Flags()
	flags.StringVarP(&o.filename, "filename", "f", "", "manifest of the DRPC as it should be")
	flags.StringVar(&o.pvcSelector, "pvc-selector", "", "new labels of the PVCs to protect; '' is all")
	flags.BoolVar(&o.all, "all", false, "choose every application that needs it")
	flags.IntVar(&o.maxUnprotected, "max-unprotected", 1, "how many may be unprotected at a time")
	flags.BoolVar(&o.gitOpsPaused, "gitops-paused", false, "go on although a GitOps tool applies the DRPC")
	flags.StringVar(&o.file, "file", "", "where to keep the DRPC meanwhile (default: APP.NAMESPACE.drpc.yaml)")
	o.selector.AddFlags(command)
	o.change.AddFlags(command, time.Hour)
	command.ValidArgsFunction = console.Connect(command, o.run).Applications()

	return command
}

func (o *options) many() bool {
	return o.all || o.selector.Labels != ""
}

func (o *options) validate(command *cobra.Command, args []string) error {
	switch {
	case len(args) > 1 || o.many() == (len(args) == 1 || o.filename != ""):
		return errors.New("name one application or its manifest with -f, or choose with -l or --all")
	case o.many() && (o.file != "" || command.Flags().Changed("pvc-selector")):
		return errors.New("--file and --pvc-selector are for one application")
	case o.maxUnprotected < 1:
		return errors.New("--max-unprotected must be at least 1")
	default:
		return nil
	}
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	prepare := o.prepareOne
	if o.many() {
		prepare = o.prepareMany
	}

	// Those that must be skipped do not hold up the others.
	jobs, skipped := prepare(ctx, s, args)
	if len(jobs) == 0 || o.change.DryRun {
		return cmp.Or(skipped, s.Err())
	}

	if slices.ContainsFunc(jobs, func(j *job) bool { return !j.begun() }) {
		if err := o.change.Confirm(ctx, s); err != nil {
			return err
		}
	}

	return errors.Join(o.carryOut(ctx, jobs), skipped, s.Err())
}

func (o *options) newJob(s *console.Session, key client.ObjectKey) *job {
	return &job{Session: s, key: key, file: cmp.Or(o.file, defaultFile(key)), gitOpsPaused: o.gitOpsPaused}
}

func (o *options) prepareOne(ctx context.Context, s *console.Session, args []string) ([]*job, error) {
	selection, err := o.selector.Select(s, args)
	if err != nil {
		return nil, err
	}

	key, want := client.ObjectKey{Namespace: s.Namespace, Name: selection.Name}, edit{}

	if o.filename != "" {
		want.manifest, err = readManifest(o.filename, key, s.Given("namespace"))
		if err != nil {
			return nil, err
		}

		key = client.ObjectKeyFromObject(want.manifest)
	}

	if s.Given("pvc-selector") {
		want.pvcSelector, err = protect.ParsePVCSelector(o.pvcSelector)
		if err != nil {
			return nil, err
		}
	}

	j := o.newJob(s, key)
	if err := j.prepare(ctx, want); err != nil {
		return nil, err
	}

	if !j.begun() {
		s.Indented("  ", console.Plain.Sprintf("It keeps running, and keeps its PVCs. Its DRPC is saved in %s first.", j.file))
		s.Indented("  ", console.Caution.Sprintf("It is unprotected meanwhile: its copy on %s is dropped, and synced again in full.", j.app.Peer))
	}

	return []*job{j}, nil
}
