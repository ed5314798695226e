package reprotect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

// refusal says why DR could not be disabled cleanly, or could not be enabled again afterwards.
func refusal(app *readiness.Application) error {
	home := app.Site(app.Home)

	switch {
	case kube.Deleting(app.DRPC):
		return errors.New("its DR is being disabled; if an earlier reprotect did that, name its file with --file")
	case app.DRPolicy == nil || kube.Deleting(app.DRPolicy) ||
		!meta.IsStatusConditionTrue(app.DRPolicy.Status.Conditions, ramen.DRPolicyValidated):
		return fmt.Errorf("DRPolicy %s is missing, being deleted or not validated, so DR could not be enabled again", app.Policy)
	case app.DRPC.Spec.Action != "" && !plan.Settled(app.DRPC):
		return fmt.Errorf("its %s is not finished: it is waiting for %s", app.DRPC.Spec.Action, app.WaitingFor)
	case home == nil || app.Phase == ramen.WaitForUser || app.Home != plan.LastPlacedOn(app.DRPC):
		return errors.New("it is not clear where it runs")
	}

	for i := range app.Sites {
		if !app.Sites[i].CanHost() {
			return fmt.Errorf("%s is down, fenced or retired, and both clusters are needed", app.Sites[i].Cluster)
		}
	}

	if home.View != view.Present.String() {
		return fmt.Errorf("its VRG on %s cannot be seen", app.Home)
	}

	for _, class := range app.Classes {
		if class.InUse && class.Offered == "" {
			return fmt.Errorf("DRPolicy %s offers nothing for its class %s, so it would stay unprotected", app.Policy, class.Name)
		}
	}

	return nil
}

func printPlan(out *console.Printer, app *readiness.Application, file string) {
	out.Line(console.Strong.Sprintf("Reprotect %s on %s.", app.Key(), app.Home))

	for _, class := range app.Classes {
		switch {
		case !class.InUse:
		case class.Scheme != class.Offered:
			out.Indented("  ", console.Plain.Sprintf("Class %s changes from %s to %s.", class.Name, cmp.Or(class.Scheme, "no entry"), class.Offered))
		case class.Standing == peerclass.Stale:
			out.Indented("  ", console.Plain.Sprintf("Class %s keeps %s, and takes the policy's identifiers.", class.Name, class.Scheme))
		default:
			out.Indented("  ", console.Plain.Sprintf("Class %s keeps %s.", class.Name, class.Scheme))
		}
	}

	if peerclass.ForcesVolSync(app.DRPC.Annotations) {
		out.Indented("  ", console.Plain.Text("Its use-volsync annotation is kept, and overrides native replication."))
	}

	out.Indented("  ", console.Plain.Sprintf("It keeps running, and keeps its PVCs. Its DRPC is saved in %s first.", file))
	out.Indented("  ", console.Caution.Sprintf("It is unprotected meanwhile: its copy on %s is dropped, and synced again in full.", app.Peer))
}

// historical reports whether an annotation records the old DRPC's history, or a leave given to one of its writes.
func historical(key, _ string) bool {
	return strings.HasPrefix(key, "drlatch.io/") ||
		slices.Contains([]string{wire.AnnotationLastCluster, wire.AnnotationLastAction, wire.AnnotationDryRun}, key)
}

// successorOf returns the DRPC that protects the workload where it runs now, with every field that the user set.
func successorOf(old *unstructured.Unstructured, app *readiness.Application) (*unstructured.Unstructured, error) {
	successor := readiness.UnstructuredDRPC(app.Key())

	labels := old.GetLabels()
	delete(labels, wire.LabelGlobalGroup)
	successor.SetLabels(labels)

	annotations := map[string]string{}
	maps.Copy(annotations, old.GetAnnotations())
	maps.DeleteFunc(annotations, historical)
	annotations[wire.AnnotationReplaces], annotations[wire.AnnotationPolicyUID] = string(old.GetUID()), string(app.DRPolicy.UID)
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
