package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/history"
	"github.com/drlatch/drlatch/internal/readiness"
)

// recordLag is how long the hub is given to write a record that is due.
const recordLag = 30 * time.Second

type drill struct {
	selector   console.Selector
	change     console.Change
	objectives history.Objectives
	report     string
}

// NewDrillCommand returns `drlatch drill`.
func NewDrillCommand() *cobra.Command {
	const examples = `  drlatch drill start -A -l tier=gold --rto 15m --report drill.html
  drlatch drill end -A -l tier=gold`

	command := &cobra.Command{
		Use:     "drill",
		Short:   "Rehearse a failover while production goes on running",
		Example: examples,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return errors.New("say drill start or drill end") },
	}

	command.AddCommand(
		newDrillStep("start", (*drill).start, examples, "Start test copies on the peer, in order, and measure them",
			`Start a test copy of each application on its peer cluster, in tier order, while
production goes on running. It checks all of them first, and exits 1 if any
misses its RTO or RPO. The copies run until you end the drill.`),
		newDrillStep("end", (*drill).end, examples, "Remove the test copies, and wait until replication is healthy",
			`Remove the test copies, put back what each DRPC asked for before, and wait
until replication is healthy. With no application and no -l, it ends every
drill in the namespace. After an interruption, run it again.`))

	return command
}

func newDrillStep(
	name string, run func(*drill, context.Context, *console.Session, []*readiness.Application, readiness.Selection) error,
	examples, short, long string,
) *cobra.Command {
	o := &drill{}
	command := &cobra.Command{Use: name + " [APP | -l SELECTOR]", Short: short, Long: long, Example: examples, Args: cobra.MaximumNArgs(1)}

	command.Flags().StringVar(&o.report, "report", "", "HTML file to write the evidence to")
	o.objectives.AddFlags(command)
	o.selector.AddFlags(command)
	o.change.AddFlags(command, 30*time.Minute)

	command.ValidArgsFunction = console.Connect(command, func(ctx context.Context, s *console.Session, args []string) error {
		if err := cmp.Or(o.objectives.Validate(), o.checkReportPath()); err != nil {
			return err
		}

		apps, selection, err := o.selector.Applications(ctx, s, args)
		if err != nil {
			return err
		}

		return run(o, ctx, s, apps, selection)
	}).Applications()

	return command
}

// checkReportPath finds a mistyped folder before the drill, and not after it.
func (o *drill) checkReportPath() error {
	if _, err := os.Stat(filepath.Dir(o.report)); err != nil {
		return fmt.Errorf("--report: %w", err)
	}

	return nil
}

// records waits until the hub has written a record of each application's drill that is fit, and returns those that it has.
// They are in the order of the moves, with nil for one that is not done.
func (o *drill) records(
	ctx context.Context, s *console.Session, p *batch, fit func(*move, *v1alpha1.DRRecord) bool,
) ([]*v1alpha1.DRRecord, error) {
	found := make([]*v1alpha1.DRRecord, len(p.Moves))

	// What was measured is worth a report after an interruption too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordLag+time.Duration(len(p.Moves))*time.Second/10)
	defer cancel()

	err := console.Poll(ctx, func() (bool, error) {
		records, err := history.List(ctx, s.Client, p.selection)
		if err != nil {
			return false, err
		}

		latest, missing := history.LatestDrills(records), false

		for i, m := range p.Moves {
			if record := latest[m.app.Key()]; m.Stage == done && record != nil && fit(m, record) {
				found[i] = record
			}

			missing = missing || m.Stage == done && found[i] == nil
		}

		return !missing, nil
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the hub to write the drill's DRRecords: %w", err)
	}

	return found, nil
}

func (o *drill) writeReport(s *console.Session, results history.Results) error {
	if o.report == "" {
		return nil
	}

	page, err := results.HTML()
	if err == nil {
		err = os.WriteFile(o.report, page, 0o600)
	}

	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}

	s.Linef("The report is in %s.", o.report)

	return nil
}
