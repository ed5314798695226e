package history

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
)

//go:embed report.html.tmpl
var reportSource string

// category is the waits that share a colour. The colours stay apart for colour-blind readers.
type category struct {
	Name, Colour string
	reasons      []string
}

var (
	categories = []category{
		{"Checks, fencing and storage", "#999933", []string{
			string(ramen.ProgressionCheckingFailoverPrerequisites), string(ramen.ProgressionWaitForFencing),
			string(ramen.ProgressionWaitForStorageMaintenanceActivation), string(ramen.ProgressionWaitOnGlobalAction),
		}},
		{"Stopping and final sync", "#882255", []string{
			string(ramen.ProgressionPreparingFinalSync), string(ramen.ProgressionRunningFinalSync),
			string(ramen.ProgressionEnsuringVolumesAreSecondary), string(ramen.ProgressionWaitOnUserToCleanUp),
			string(ramen.ProgressionCleanupReadiness),
		}},
		{"Volumes", "#332288", []string{string(ramen.ProgressionWaitingForResourceRestore), string(ramen.ProgressionWaitForReadiness)}},
		{"Other tiers", "#88ccee", []string{wire.ProgressionWaitOnStartOrder, wire.ProgressionWaitOnStopOrder}},
		{"Own start-up", "#117733", []string{v1alpha1.WaitForWorkload}},
		{"Not recorded", "#dddddd", []string{v1alpha1.WaitNotRecorded}},
	}
	hubCategory = category{Name: "The hub", Colour: "#888888"}
)

func categoryOf(wait v1alpha1.Wait) category {
	if i := slices.IndexFunc(categories, func(c category) bool { return slices.Contains(c.reasons, wait.Reason) }); i >= 0 {
		return categories[i]
	}

	return hubCategory
}

// report is what the template shows. Positions on the timeline are percentages.
type report struct {
	Title    string
	Written  time.Time
	Results  Results
	From, To time.Time
	Legend   []category
	Ticks    []tick
	// RTO is where its line goes, or empty if that is beyond every bar.
	RTO  string
	Bars []bar
}

type tick struct{ At, Label string }

type bar struct {
	Result

	Segments []segment
}

type segment struct {
	v1alpha1.Wait

	At, Width, Colour string
}

// HTML returns the report of at least one result, as a page that needs no other file and no script.
func (results Results) HTML() ([]byte, error) {
	page, err := template.New("report").Funcs(template.FuncMap{"spell": spell, "at": at}).Parse(reportSource)
	if err != nil {
		return nil, err
	}

	var out bytes.Buffer

	err = page.Execute(&out, newReport(results))

	return out.Bytes(), err
}

func newReport(results Results) *report {
	r := &report{Title: "Disaster recovery drill", Written: time.Now().UTC(), Results: results, From: results[0].Spec.Ordered.UTC()}

	var longest time.Duration

	for _, result := range results {
		if result.Spec.Action != v1alpha1.Drill {
			r.Title = "Disaster recovery report"
		}

		ordered, took := result.Spec.Ordered.UTC(), length(result.DRRecord)
		longest = max(longest, took)
		r.From = slices.MinFunc([]time.Time{r.From, ordered}, time.Time.Compare)
		r.To = slices.MaxFunc([]time.Time{r.To, ordered.Add(took)}, time.Time.Compare)
	}

	step := tickStep(longest)
	axis := longest.Truncate(step) + step
	percent := func(length time.Duration) string { return fmt.Sprintf("%.2f%%", 100*length.Seconds()/axis.Seconds()) }

	for position := time.Duration(0); position < axis; position += step {
		r.Ticks = append(r.Ticks, tick{percent(position), spell(position)})
	}

	if rto := results[0].RTO; rto < axis {
		r.RTO = percent(rto)
	}

	for _, result := range results {
		r.addBar(result, percent)
	}

	return r
}

func (r *report) addBar(result Result, percent func(time.Duration) string) {
	b := bar{Result: result}

	var start time.Duration

	for _, wait := range result.Spec.Waits {
		kind := categoryOf(wait)
		if !slices.ContainsFunc(r.Legend, func(c category) bool { return c.Name == kind.Name }) {
			r.Legend = append(r.Legend, kind)
		}

		b.Segments = append(b.Segments, segment{wait, percent(start), percent(wait.Length.Duration), kind.Colour})
		start += wait.Length.Duration
	}

	r.Bars = append(r.Bars, b)
}

// tickStep returns a round step that cuts the length into eight parts at most.
func tickStep(longest time.Duration) time.Duration {
	const mostTicks = 8

	for _, seconds := range []int{1, 2, 5, 10, 30, 60, 120, 300, 600, 1800} {
		if step := time.Duration(seconds) * time.Second; longest/step < mostTicks {
			return step
		}
	}

	return (longest / mostTicks).Truncate(time.Hour) + time.Hour
}

// length is the recovery time, or how long an application that never came up was waited for.
func length(record *v1alpha1.DRRecord) time.Duration {
	var total time.Duration
	for _, wait := range record.Spec.Waits {
		total += wait.Length.Duration
	}

	return total
}

// at spells a moment, without its date if that is the order's.
func at(moment *metav1.Time, ordered metav1.Time) string {
	switch {
	case moment == nil:
		return "–"
	case moment.UTC().Format(time.DateOnly) == ordered.UTC().Format(time.DateOnly):
		return moment.UTC().Format(time.TimeOnly)
	default:
		return moment.UTC().Format(time.DateTime)
	}
}
