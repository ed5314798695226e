package status

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/readiness"
)

func tree(app *readiness.Application) console.Node {
	title := console.Strong.Sprintf("%s: %s", app.Key(), cmp.Or(phase(app), "not started"))
	if app.Home != "" {
		title.Words += ", home " + app.Home
	}

	root := title.WithChildren(failoverNode(app), policyNode(app))
	if app.WaitingFor != "" {
		root.Children = append(root.Children, console.Caution.Sprintf("Waiting for %s", app.WaitingFor).WithChildren())
	}

	if app.NeedsReprotect {
		root.Children = append(root.Children, console.Caution.Text("Needs reprotect, to take what the policy offers now").WithChildren())
	}

	if app.LeftOut != "" {
		name := func(pvc readiness.PVC) console.Node { return console.Plain.Text(pvc.Name).WithChildren() }
		root.Children = append(root.Children, section("PVCs", app.PVCs, name))

		return root
	}

	for i := range app.Clusters {
		root.Children = append(root.Children, clusterStatusNode(&app.Clusters[i]))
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
		return console.Plain.Sprintf("%s: none reported", title).WithChildren()
	}

	parent := console.Plain.Text(title).WithChildren()
	for _, item := range items {
		parent.Children = append(parent.Children, node(item))
	}

	return parent
}

func failoverNode(app *readiness.Application) console.Node {
	if !app.CanFailOver {
		node := console.Bad.Text("Cannot fail over now").WithChildren()
		for _, obstacle := range app.Obstacles {
			node.Children = append(node.Children, console.Bad.Text(obstacle.Message).WithChildren())
		}

		return node
	}

	node := console.Good.Sprintf("Can fail over to %s now", cmp.Or(app.Peer, "its peer")).WithChildren()
	if app.NeedsFence() {
		node.Words = fmt.Sprintf("Can fail over to %s once %s is fenced", app.Peer, app.Home)
	}

	for _, caveat := range caveats(app) {
		node.Style = console.Caution
		node.Children = append(node.Children, console.Caution.Text("but "+caveat).WithChildren())
	}

	return node
}

func policyNode(app *readiness.Application) console.Node {
	text := console.Plain.Sprintf("Policy %s", app.Policy)

	switch {
	case app.DRPolicy == nil && app.LeftOut == "":
		text.Words += ": missing"
	case app.Metro:
		text.Words += ": synchronous"
	case app.LastSync == nil:
		text.Words += fmt.Sprintf(": every %s, no sync yet", cmp.Or(app.Interval, "interval"))
	default:
		text.Words += fmt.Sprintf(": every %s, last synced %s ago", cmp.Or(app.Interval, "interval"), duration.HumanDuration(app.SyncAge))
	}

	if app.Lagging {
		text = console.Caution.Text(text.Words + ", lagging")
	}

	return text.WithChildren()
}

func clusterStatusNode(cluster *readiness.ClusterStatus) console.Node {
	title := clusterTitle(cluster.Cluster, cluster.Available)
	if cluster.Fenced {
		title.Words += ", fenced"
	}

	role := console.Plain.Sprintf("role: %s", cmp.Or(string(cluster.Role), "none"))
	if cluster.State != "" {
		role.Words += fmt.Sprintf(", reports %s", cluster.State)
	}

	return title.WithChildren(
		object("work", cluster.WorkName, string(cluster.Work), cluster.WorkProblem),
		object("view", cluster.ViewName, cluster.View, cluster.ViewProblem),
		role.WithChildren(),
	)
}

func clusterTitle(name string, available bool) console.Text {
	if available {
		return console.Plain.Sprintf("Cluster %s: available", name)
	}

	return console.Bad.Sprintf("Cluster %s: not available", name)
}

func object(kind, name, state, problem string) console.Node {
	if name != "" {
		kind += " " + name
	}

	if problem != "" {
		return console.Caution.Sprintf("%s: %s (%s)", kind, state, problem).WithChildren()
	}

	return console.Plain.Sprintf("%s: %s", kind, state).WithChildren()
}

func classNode(class readiness.Class) console.Node {
	title := console.Plain.Sprintf("%s: %s", class.Name, cmp.Or(class.Scheme, "no entry"))
	if class.Forced {
		title.Words += ", overridden by the use-volsync annotation"
	}

	offer := map[peerclass.Standing]console.Text{
		peerclass.Current:   console.Plain.Text("the policy offers the same"),
		peerclass.Latched:   console.Caution.Sprintf("the policy now offers %s", class.Offered),
		peerclass.Stale:     console.Bad.Sprintf("stale: the policy now offers %s", class.Offered),
		peerclass.Withdrawn: console.Bad.Text("the policy no longer offers it"),
		peerclass.Unlisted:  console.Caution.Sprintf("the policy offers %s", cmp.Or(class.Offered, "nothing for it")),
	}[class.Standing]

	if len(class.OtherIdentifiers) > 0 {
		offer.Words += ", with another value for " + strings.Join(class.OtherIdentifiers, " and ")
	}

	if !class.InUse {
		title.Words += " (not in use)"
		offer.Style = console.Plain
	}

	return title.WithChildren(offer.WithChildren())
}

func pvcNode(pvc readiness.PVC) console.Node {
	if pvc.Unprotected {
		return console.Bad.Sprintf("%s/%s: unprotected, its class has no peerClass", pvc.Namespace, pvc.Name).WithChildren()
	}

	return console.Plain.Sprintf("%s/%s: %s", pvc.Namespace, pvc.Name, cmp.Or(pvc.Class, "no class")).WithChildren()
}

func storeNode(store readiness.Store) console.Node {
	return storeText(store).WithChildren()
}

func storeText(store readiness.Store) console.Text {
	switch store.Reachable {
	case metav1.ConditionTrue:
		return console.Plain.Sprintf("%s: reachable", store.Profile)
	case metav1.ConditionFalse:
		return console.Bad.Sprintf("%s: not reachable (%s)", store.Profile, store.Problem)
	default:
		return console.Plain.Sprintf("%s: not probed", store.Profile)
	}
}
