package status

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/readiness"
)

var shortNames = map[peerclass.Mechanism]string{
	peerclass.Synchronous:       "metro",
	peerclass.VolumeReplication: "native",
	peerclass.Offloaded:         "offloaded",
	peerclass.VolSync:           "volsync",
}

func printTable(out *console.Printer, apps []*readiness.Application, withNamespace bool) {
	headings := []string{"NAMESPACE", "NAME", "HOME", "PHASE", "SCHEMES", "SYNC", "FAILOVER"}
	if out.Wide() {
		headings = slices.Insert(headings, 3, "PEER", "POLICY")
	}

	first := 1
	if withNamespace {
		first = 0
	}

	rows := make([]console.Row, len(apps))

	for i, app := range apps {
		cells := console.Cells(app.Namespace, app.Name, app.Home)
		if out.Wide() {
			cells = append(cells, console.Cells(app.Peer, app.Policy)...)
		}

		answer, note := verdict(app)
		cells = append(cells, console.Plain.Text(phase(app)), console.Plain.Text(schemes(app)), syncAge(app), answer)
		rows[i] = console.Row{Cells: cells[first:], Note: note}
	}

	out.Table(headings[first:], rows, "SCHEMES", "PHASE")
}

// phase keeps a drill, which the DRPC reports as FailingOver, from reading as a disaster.
func phase(app *readiness.Application) string {
	if app.Drill {
		return "Drill"
	}

	return string(app.Phase)
}

func schemes(app *readiness.Application) string {
	var names []string

	for _, class := range app.Classes {
		if class.InUse && class.Mechanism != "" {
			names = append(names, shortNames[class.Mechanism])
		}
	}

	slices.Sort(names)

	return strings.Join(slices.Compact(names), ",")
}

func syncAge(app *readiness.Application) console.Text {
	switch {
	case app.Metro || app.Empty() || app.Interval == "" && app.LastSync == nil:
		return console.Text{}
	case app.Interval == "":
		return console.Plain.Text(duration.ShortHumanDuration(app.SyncAge))
	case app.LastSync == nil:
		return console.Caution.Sprintf("never/%s", app.Interval)
	case app.Lagging:
		return console.Caution.Sprintf("%s/%s", duration.ShortHumanDuration(app.SyncAge), app.Interval)
	default:
		return console.Plain.Sprintf("%s/%s", duration.ShortHumanDuration(app.SyncAge), app.Interval)
	}
}

// verdict gives a no with its first cause, or a yes with all its caveats.
func verdict(app *readiness.Application) (answer, note console.Text) {
	answer, notes := console.Good.Text("yes"), caveats(app)

	switch {
	case !app.CanFailOver:
		answer, notes = console.Bad.Text("no"), []string{app.Obstacles[0].Message}
	case len(notes) > 0:
		answer.Style = console.Caution
	}

	if app.CanFailOver && app.NeedsFence() {
		notes = slices.Insert(notes, 0, "once "+app.Home+" is fenced")
	}

	if app.NeedsReprotect {
		notes = append(notes, "needs reprotect")
	}

	return answer, answer.Style.Text(strings.Join(notes, "; "))
}

// caveats are what a yes must not be read without.
func caveats(app *readiness.Application) []string {
	var notes []string

	if home := app.Cluster(app.Home); home != nil && !home.Available {
		notes = append(notes, app.Home+" is not available")
	}

	if app.Lagging {
		notes = append(notes, "its sync is lagging")
	}

	for _, risk := range app.Risks {
		notes = append(notes, risk.Message)
	}

	return notes
}
