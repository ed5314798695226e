package status

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/survey"
)

var shortNames = map[peerclass.Mechanism]string{
	peerclass.Synchronous:       "metro",
	peerclass.VolumeReplication: "native",
	peerclass.Offloaded:         "offloaded",
	peerclass.VolSync:           "volsync",
}

func printTable(out *console.Printer, apps []*survey.Application, withNamespace bool) {
	headings := []string{"NAMESPACE", "NAME", "HOME", "PHASE", "SCHEMES", "SYNC", "FAILOVER"}

	first := 1
	if withNamespace {
		first = 0
	}

	rows := make([]console.Row, len(apps))

	for i, app := range apps {
		answer, note := verdict(app)
		cells := []console.Text{
			console.Plain.Is(app.Namespace),
			console.Plain.Is(app.Name),
			console.Plain.Is(app.Home),
			console.Plain.Is(string(app.Phase)),
			console.Plain.Is(schemes(app)),
			syncAge(app),
			answer,
		}
		rows[i] = console.Row{Cells: cells[first:], Note: note}
	}

	out.Table(headings[first:], rows)
}

func schemes(app *survey.Application) string {
	var names []string

	for _, class := range app.Classes {
		if class.InUse && class.Mechanism != "" {
			names = append(names, shortNames[class.Mechanism])
		}
	}

	slices.Sort(names)

	return strings.Join(slices.Compact(names), ",")
}

func syncAge(app *survey.Application) console.Text {
	switch {
	case app.Metro || app.Empty() || app.Interval == "":
		return console.Text{}
	case app.LastSync == nil:
		return console.Caution.Say("never/%s", app.Interval)
	case app.Lagging:
		return console.Caution.Say("%s/%s", duration.ShortHumanDuration(app.SyncAge), app.Interval)
	default:
		return console.Plain.Say("%s/%s", duration.ShortHumanDuration(app.SyncAge), app.Interval)
	}
}

// verdict gives a yes or a no, and the one thing most worth knowing about it.
func verdict(app *survey.Application) (answer, note console.Text) {
	if !app.CanFailOver {
		return console.Bad.Is("no"), console.Bad.Is(app.Obstacles[0].Message)
	}

	switch home := app.Site(app.Home); {
	case !home.Available:
		note = console.Caution.Say("%s is not available", app.Home)
	case app.NeedsFence():
		note = console.Plain.Say("once %s is fenced", app.Home)
	case app.Lagging:
		note = console.Caution.Is("its sync is lagging")
	}

	return console.Good.Is("yes"), note
}
