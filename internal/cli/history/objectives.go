package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// rpoIntervals allows for one interval between two syncs, and for one more in which the second is sent.
const rpoIntervals = 2

// Objectives are the longest recovery time and the oldest recovery point that count as met.
type Objectives struct {
	// RPO is zero for two of each application's scheduling intervals.
	RTO, RPO time.Duration
}

// AddFlags gives the command --rto and --rpo.
func (o *Objectives) AddFlags(command *cobra.Command) {
	command.Flags().DurationVar(&o.RTO, "rto", 15*time.Minute, "longest time from the order until an application is up")
	command.Flags().DurationVar(&o.RPO, "rpo", 0, "greatest age of its data at the order (default: two scheduling intervals)")
}

// Validate refuses objectives that nothing could meet.
func (o *Objectives) Validate() error {
	if o.RTO <= 0 || o.RPO < 0 {
		return errors.New("--rto and --rpo must be positive")
	}

	return nil
}

// Result is one record, held against its objectives.
type Result struct {
	*v1alpha1.DRRecord
	Objectives

	MetRTO, MetRPO bool
}

// Met reports whether both objectives were met.
func (r Result) Met() bool {
	return r.MetRTO && r.MetRPO
}

// Results are what a report is made of.
type Results []Result

// Judge counts whatever was not measured as a miss.
func (o *Objectives) Judge(records []*v1alpha1.DRRecord) Results {
	results := make(Results, len(records))

	for i, record := range records {
		spec := &record.Spec
		interval, _ := peerclass.Interval(spec.SchedulingInterval)
		own := Objectives{RTO: o.RTO, RPO: cmp.Or(o.RPO, rpoIntervals*interval)}

		results[i] = Result{
			DRRecord: record, Objectives: own,
			MetRTO: spec.RecoveryTime != nil && spec.RecoveryTime.Duration <= own.RTO,
			MetRPO: spec.RecoveryPoint != nil && spec.RecoveryPoint.Duration <= own.RPO,
		}
	}

	return results
}

// Missed counts the results that fell short.
func (results Results) Missed() int {
	missed := 0

	for _, result := range results {
		if !result.Met() {
			missed++
		}
	}

	return missed
}

// MissesFirst puts what a reader looks for on the first page of a long report.
func (results Results) MissesFirst() Results {
	missed := slices.DeleteFunc(slices.Clone(results), Result.Met)

	return append(missed, slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !r.Met() })...)
}

// Verdict sums the results up in one sentence.
func (results Results) Verdict() string {
	if missed := results.Missed(); missed > 0 {
		return fmt.Sprintf("%d of %d missed an objective", missed, len(results))
	}

	return fmt.Sprintf("%d of %[1]d met both objectives", len(results))
}

// Err is the verdict, if any result fell short.
func (results Results) Err() error {
	if results.Missed() > 0 {
		return errors.New(results.Verdict())
	}

	return nil
}

// Print shows what each application achieved beside its objectives.
func (results Results) Print(out *console.Printer) {
	rows := make([]console.Row, len(results))

	for i, result := range results {
		verdict := console.Good.Text("met")
		if !result.Met() {
			verdict = console.Bad.Text(result.Outcome())
		}

		rows[i].Cells = append(console.Cells(result.Namespace, result.Spec.DRPC, result.Time(), spell(result.RTO), result.Point(),
			spell(result.RPO)), verdict)
	}

	out.Table([]string{"NAMESPACE", "NAME", "UP AFTER", "RTO", "DATA AGE", "RPO", "RESULT"}, rows)
	out.Blank()

	if results.Missed() == 0 {
		out.Line(console.Good.Text(results.Verdict() + "."))
	}
}

// Time spells the recovery time.
func (r Result) Time() string { return words(r.Spec.RecoveryTime, "not up") }

// Point spells the recovery point.
func (r Result) Point() string { return words(r.Spec.RecoveryPoint, "unknown") }

// Outcome names what was missed.
func (r Result) Outcome() string {
	switch {
	case r.Met():
		return "met"
	case r.MetRPO:
		return "missed RTO"
	case r.MetRTO:
		return "missed RPO"
	default:
		return "missed both"
	}
}

func words(measured *metav1.Duration, otherwise string) string {
	if measured == nil {
		return otherwise
	}

	return spell(measured.Duration)
}

// spell is exact, so that a near miss never reads the same as its objective.
func spell(length time.Duration) string {
	return model.Duration(length).String()
}
