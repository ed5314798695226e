// Package history is the command that shows the DRRecords, and the report that it shares with a drill.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

// InstallCRD is the remedy for a hub that keeps no records.
const InstallCRD = "install it with `kubectl apply --server-side -f config/crd/drlatch.io_drrecords.yaml`"

const formatHTML = "html"

type options struct {
	selector      console.Selector
	objectives    Objectives
	since, output string
}

// NewCommand returns `drlatch history`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "history [APP]",
		Short: "Show past failovers, relocations and drills",
		Long: `Show who ordered each failover, relocation and drill, and the recovery time and
point that it achieved. With -o html, print a report that holds them against
--rto and --rpo, with a timeline.`,
		Example: "  drlatch history -A --since 7d\n  drlatch history -A -l tier=gold --since 6h -o html > incident.html",
		Args:    cobra.MaximumNArgs(1),
	}

	command.Flags().StringVar(&o.since, "since", "", "only what was ordered in the last 6h or 7d, or since a date or an RFC 3339 time")
	command.Flags().StringVarP(&o.output, "output", "o", string(console.FormatText), "text, wide, json, yaml or html")
	o.selector.AddFlags(command)
	o.objectives.AddFlags(command)
	command.ValidArgsFunction = console.Connect(command, o.run).Applications()

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	var format console.Format
	if o.output != formatHTML && format.Set(o.output) != nil {
		return errors.New("--output must be text, wide, json, yaml or html")
	}

	selection, err := o.selector.Select(s, args)
	since, sinceErr := parseSince(o.since, time.Now())

	if err := cmp.Or(err, sinceErr, o.objectives.Validate()); err != nil {
		return err
	}

	records, err := List(ctx, s.Client, selection)
	if err != nil {
		return err
	}

	records = slices.DeleteFunc(records, func(record *v1alpha1.DRRecord) bool { return record.Spec.Ordered.Time.Before(since) })

	if o.output != formatHTML {
		return s.Print(format, map[string]any{"items": records}, func() { printRecords(s.Printer, records, o.selector.AllNamespaces) })
	}

	if len(records) == 0 {
		return errors.New("no record matches, so there is nothing to report")
	}

	page, err := o.objectives.Judge(records).HTML()
	if err != nil {
		return err
	}

	return s.Document(page)
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}

	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}

	if age, err := model.ParseDuration(text); err == nil {
		return now.Add(-time.Duration(age)), nil
	}

	return time.Time{}, fmt.Errorf("--since %q is not an age such as 90m or 7d, a date such as 2026-01-31, or an RFC 3339 time", text)
}

// List returns the records of the selected applications, the oldest first. It goes by the labels that a DRPC had then.
func List(ctx context.Context, c client.Reader, selection readiness.Selection) ([]*v1alpha1.DRRecord, error) {
	var list v1alpha1.DRRecordList

	err := c.List(ctx, &list, client.InNamespace(selection.Namespace))
	if meta.IsNoMatchError(err) {
		return nil, errors.New("this cluster has no CRD for DRRecords: on the hub, " + InstallCRD)
	}

	records := []*v1alpha1.DRRecord{}

	for i := range list.Items {
		record := &list.Items[i]
		record.ManagedFields = nil

		if selection.Matches(&metav1.ObjectMeta{Namespace: record.Namespace, Name: record.Spec.DRPC, Labels: record.Spec.Labels}) {
			records = append(records, record)
		}
	}

	// Within a second, the one that came up first was the earlier tier.
	slices.SortStableFunc(records, func(a, b *v1alpha1.DRRecord) int {
		return cmp.Or(a.Spec.Ordered.Compare(b.Spec.Ordered.Time), cmp.Compare(length(a), length(b)))
	})

	return records, err
}

// LatestDrills returns the record of each application's last drill, from what List has returned.
func LatestDrills(records []*v1alpha1.DRRecord) map[client.ObjectKey]*v1alpha1.DRRecord {
	latest := map[client.ObjectKey]*v1alpha1.DRRecord{}

	for _, record := range records {
		if record.Spec.Action == v1alpha1.Drill {
			latest[client.ObjectKey{Namespace: record.Namespace, Name: record.Spec.DRPC}] = record
		}
	}

	return latest
}

func printRecords(out *console.Printer, records []*v1alpha1.DRRecord, withNamespace bool) {
	if len(records) == 0 {
		out.Linef("No failover, relocation or drill is on record.")

		return
	}

	layout, rows := "01-02 15:04", make([]console.Row, len(records))
	if out.Wide() {
		layout = time.RFC3339
	}

	for i, record := range records {
		spec := &record.Spec

		name := spec.DRPC
		if withNamespace {
			name = record.Namespace + "/" + name
		}

		rows[i].Cells = console.Cells(spec.Ordered.UTC().Format(layout), name, string(spec.Action), spec.From, spec.To, spec.OrderedBy,
			words(spec.RecoveryTime, ""), words(spec.RecoveryPoint, ""), string(spec.Outcome))
	}

	out.Table([]string{"ORDERED(UTC)", "NAME", "ACTION", "FROM", "TO", "BY", "TIME", "POINT", "OUTCOME"}, rows, "FROM", "BY")
}
