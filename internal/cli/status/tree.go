package status

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/survey"
)

func tree(app *survey.Application) console.Node {
	title := console.Strong.Say("%s: %s", app.Key(), cmp.Or(string(app.Phase), "not started"))
	if app.Home != "" {
		title.Words += ", home " + app.Home
	}

	root := title.Over(failoverNode(app), policyNode(app))
	if app.WaitingFor != "" {
		root.Children = append(root.Children, console.Caution.Say("Waiting for %s", app.WaitingFor).Over())
	}

	for i := range app.Sites {
		root.Children = append(root.Children, siteNode(&app.Sites[i]))
	}

	root.Children = append(root.Children,
		section("Classes", app.Classes, classNode),
		section("PVCs", app.PVCs, pvcNode),
		section("S3 stores", app.Stores, storeNode),
	)

	return root
}

func section[T any](title string, items []T, node func(T) console.Node) console.Node {
	if len(items) == 0 {
		return console.Plain.Say("%s: none reported", title).Over()
	}

	parent := console.Plain.Is(title).Over()
	for _, item := range items {
		parent.Children = append(parent.Children, node(item))
	}

	return parent
}

func failoverNode(app *survey.Application) console.Node {
	if !app.CanFailOver {
		node := console.Bad.Is("Cannot fail over now").Over()
		for _, obstacle := range app.Obstacles {
			node.Children = append(node.Children, console.Bad.Is(obstacle.Message).Over())
		}

		return node
	}

	if app.NeedsFence() {
		return console.Good.Say("Can fail over to %s once %s is fenced", app.Peer, app.Home).Over()
	}

	return console.Good.Say("Can fail over to %s now", app.Peer).Over()
}

func policyNode(app *survey.Application) console.Node {
	text := console.Plain.Say("Policy %s", app.Policy)

	switch {
	case app.DRPolicy == nil:
		text.Words += ": missing"
	case app.Metro:
		text.Words += ": synchronous"
	case app.LastSync == nil:
		text.Words += fmt.Sprintf(": every %s, no sync yet", app.Interval)
	default:
		text.Words += fmt.Sprintf(": every %s, last synced %s ago", app.Interval, duration.HumanDuration(app.SyncAge))
	}

	if app.Lagging {
		text = console.Caution.Is(text.Words + ", lagging")
	}

	return text.Over()
}

func siteNode(site *survey.Site) console.Node {
	title := clusterTitle(site.Cluster, site.Available)
	if site.Fenced {
		title.Words += ", fenced"
	}

	role := console.Plain.Say("role: %s", cmp.Or(string(site.Role), "none ordered"))
	if site.State != "" {
		role.Words += fmt.Sprintf(", reports %s", site.State)
	}

	return title.Over(
		object("work", site.WorkName, string(site.Work), site.WorkProblem),
		object("view", site.ViewName, site.View, site.ViewProblem),
		role.Over(),
	)
}

func clusterTitle(name string, available bool) console.Text {
	if available {
		return console.Plain.Say("Cluster %s: available", name)
	}

	return console.Bad.Say("Cluster %s: not available", name)
}

func object(kind, name, state, problem string) console.Node {
	if name != "" {
		kind += " " + name
	}

	if problem != "" {
		return console.Caution.Say("%s: %s (%s)", kind, state, problem).Over()
	}

	return console.Plain.Say("%s: %s", kind, state).Over()
}

func classNode(class survey.Class) console.Node {
	title := console.Plain.Say("%s: %s", class.Name, cmp.Or(class.Scheme, "no entry"))
	if class.Forced {
		title.Words += ", overridden by the use-volsync annotation"
	}

	offer := map[peerclass.Standing]console.Text{
		peerclass.Current:   console.Plain.Is("the policy offers the same"),
		peerclass.Latched:   console.Caution.Say("the policy now offers %s", class.Offered),
		peerclass.Stale:     console.Bad.Say("stale: the policy now offers %s, with other identifiers", class.Offered),
		peerclass.Withdrawn: console.Bad.Is("the policy no longer offers it"),
		peerclass.Unlisted:  console.Caution.Say("the policy offers %s", cmp.Or(class.Offered, "nothing for it")),
	}[class.Standing]

	if !class.InUse {
		title.Words += " (not in use)"
		offer.Tone = console.Plain
	}

	return title.Over(offer.Over())
}

func pvcNode(pvc survey.PVC) console.Node {
	if pvc.Unprotected {
		return console.Bad.Say("%s/%s: unprotected, its class has no peerClass", pvc.Namespace, pvc.Name).Over()
	}

	return console.Plain.Say("%s/%s: %s", pvc.Namespace, pvc.Name, cmp.Or(pvc.Class, "no class")).Over()
}

func storeNode(store survey.Store) console.Node {
	return storeText(store).Over()
}

func storeText(store survey.Store) console.Text {
	switch store.Reachable {
	case metav1.ConditionTrue:
		return console.Plain.Say("%s: reachable", store.Profile)
	case metav1.ConditionFalse:
		return console.Bad.Say("%s: not reachable (%s)", store.Profile, store.Problem)
	default:
		return console.Plain.Say("%s: not probed", store.Profile)
	}
}
