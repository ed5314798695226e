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

	first := 1
	if withNamespace {
		first = 0
	}

	rows := make([]console.Row, len(apps))

	for i, app := range apps {
		answer, note := verdict(app)
		cells := []console.Text{
			console.Plain.Text(app.Namespace),
			console.Plain.Text(app.Name),
			console.Plain.Text(app.Home),
			console.Plain.Text(string(app.Phase)),
			console.Plain.Text(schemes(app)),
			syncAge(app),
			answer,
		}
		rows[i] = console.Row{Cells: cells[first:], Note: note}
	}

	out.Table(headings[first:], rows)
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
	case app.Metro || app.Empty() || app.Interval == "":
		return console.Text{}
	case app.LastSync == nil:
		return console.Caution.Sprintf("never/%s", app.Interval)
	case app.Lagging:
		return console.Caution.Sprintf("%s/%s", duration.ShortHumanDuration(app.SyncAge), app.Interval)
	default:
		return console.Plain.Sprintf("%s/%s", duration.ShortHumanDuration(app.SyncAge), app.Interval)
	}
}

// verdict gives a yes or a no, and the one thing most worth knowing about it.
func verdict(app *readiness.Application) (answer, note console.Text) {
	if !app.CanFailOver {
		return console.Bad.Text("no"), console.Bad.Text(app.Obstacles[0].Message)
	}

	switch home := app.Site(app.Home); {
	case !home.Available:
		note = console.Caution.Sprintf("%s is not available", app.Home)
	case app.NeedsFence():
		note = console.Plain.Sprintf("once %s is fenced", app.Home)
	case app.Lagging:
		note = console.Caution.Text("its sync is lagging")
	}

	return console.Good.Text("yes"), note
}
