package reprotect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/protect"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

// refusal says why DR could not be disabled cleanly, or could not be enabled again under the policy. A new selector
// may be meant to leave out the PVCs of a class that has no peer.
func refusal(app *readiness.Application, policy *ramen.DRPolicy, newSelector bool) error {
	if err := cmp.Or(protect.CheckPolicy(policy), unsettled(app)); err != nil {
		return err
	}

	if !slices.Contains(policy.Spec.DRClusters, app.Home) {
		return fmt.Errorf("it runs on %s, which DRPolicy %s does not list", app.Home, policy.Name)
	}

	for _, class := range app.Classes {
		if _, offered := peerclass.OfPolicy(policy).Find(class.Name); class.InUse && !offered && !newSelector {
			return fmt.Errorf("DRPolicy %s offers nothing for its class %s, so it would stay unprotected", policy.Name, class.Name)
		}
	}

	return nil
}

// unsettled says why it is not the moment to drop the peer's copy.
func unsettled(app *readiness.Application) error {
	home := app.Cluster(app.Home)

	switch {
	case kube.Deleting(app.DRPC):
		return errors.New("its DR is being disabled; if an earlier reprotect did that, name its file with --file")
	case app.HubStopped():
		return errors.New("no hub operator is running")
	case app.DRPC.Spec.Action != "" && !plan.Settled(app.DRPC):
		return fmt.Errorf("its %s is not finished: it is waiting for %s", app.DRPC.Spec.Action, app.WaitingFor)
	case home == nil || app.Phase == ramen.WaitForUser || app.Home != plan.LastPlacedOn(app.DRPC):
		return errors.New("it is not clear where it runs")
	}

	for i := range app.Clusters {
		if !app.Clusters[i].CanHost() {
			return fmt.Errorf("%s is down, fenced or retired, and both clusters are needed", app.Clusters[i].Cluster)
		}
	}

	if home.View != view.Present.String() {
		return fmt.Errorf("its VRG on %s cannot be seen", app.Home)
	}

	return nil
}

func printPlan(out *console.Printer, app *readiness.Application, policy *ramen.DRPolicy, successor *unstructured.Unstructured) {
	say := func(format string, args ...any) { out.Indented("  ", console.Plain.Sprintf(format, args...)) }

	out.Line(console.Strong.Sprintf("Reprotect %s on %s.", app.Key(), app.Home))

	if policy.Name != app.Policy {
		say("Its policy changes from %s to %s.", app.Policy, policy.Name)
	}

	if old, next := readiness.SelectorText(&app.DRPC.Spec.PVCSelector), selectorText(successor); old != next {
		say("Its PVC selector changes from %q to %q.", old, next)
	}

	offered := peerclass.OfPolicy(policy)

	for _, class := range app.Classes {
		switch entry, found := offered.Find(class.Name); {
		case !class.InUse:
		case !found:
			say("Class %s has no peer: the selector must leave its PVCs out.", class.Name)
		case class.Scheme != offered.Scheme(entry).String():
			say("Class %s changes from %s to %s.", class.Name, cmp.Or(class.Scheme, "no entry"), offered.Scheme(entry))
		case class.Standing == peerclass.Stale:
			say("Class %s keeps %s, and takes the policy's identifiers.", class.Name, class.Scheme)
		default:
			say("Class %s keeps %s.", class.Name, class.Scheme)
		}
	}

	if peerclass.ForcesVolSync(successor.GetAnnotations()) {
		say("Its use-volsync annotation overrides native replication.")
	}
}

// historical reports whether an annotation records the old DRPC's history, or a leave given to one of its writes.
func historical(key, _ string) bool {
	return strings.HasPrefix(key, "drlatch.io/") && key != wire.AnnotationAfter && key != wire.AnnotationReadyWhen ||
		slices.Contains([]string{wire.AnnotationLastCluster, wire.AnnotationLastAction, wire.AnnotationDryRun}, key)
}

// successorOf returns the DRPC that protects the workload where it runs now, with every field that the user set.
func successorOf(old *unstructured.Unstructured, app *readiness.Application, policy *ramen.DRPolicy) (*unstructured.Unstructured, error) {
	successor := readiness.UnstructuredDRPC(app.Key())

	labels := old.GetLabels()
	delete(labels, wire.LabelGlobalGroup)
	successor.SetLabels(labels)

	annotations := map[string]string{}
	maps.Copy(annotations, old.GetAnnotations())
	maps.DeleteFunc(annotations, historical)
	annotations[wire.AnnotationReplaces], annotations[wire.AnnotationPolicyUID] = string(app.DRPC.UID), string(policy.UID)
	successor.SetAnnotations(annotations)

	spec, found, err := unstructured.NestedMap(old.Object, "spec")
	if !found {
		return nil, cmp.Or(err, errors.New("it has no spec"))
	}

	for _, field := range []string{"action", "failoverCluster", "dryRun"} {
		delete(spec, field)
	}

	spec["preferredCluster"] = app.Home
	successor.Object["spec"] = spec

	return successor, nil
}
