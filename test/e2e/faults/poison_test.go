package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func TestBadObjectsAreReportedAndTheRestGoOn(t *testing.T) {
	tr := newTrial(t, nil)
	app := func(name string) sandbox.App { return sandbox.App{Name: tr.name + "-" + name} }
	oversized, inDays, garbled := app("oversized"), app("days"), app("garbled")
	ctx := t.Context()
	sandbox.Must(t, errors.Join(sb.CreateApp(ctx, oversized), sb.CreateApp(ctx, inDays), sb.Protect(ctx, garbled)))

	// The webhooks fail open, so whatever the CRD admits can be there when drlatch starts.
	sandbox.Must(t, operator.Stop(ctx))
	tr.createDRPC(oversized, map[string]any{"recipeParameters": map[string]any{"big": []any{strings.Repeat("x", standin.ManifestLimit)}}})
	tr.createDRPC(inDays, map[string]any{"captureInterval": "1d"})

	thaw := east.Site.FreezeViews(garbled.Name)
	defer thaw()

	vrgView := &view.ManagedClusterView{}
	vrgView.Namespace, vrgView.Name = east.Name, wire.VRGViewName(garbled.Name, garbled.Name).Plain
	nonsense := client.RawPatch(types.MergePatchType, []byte(`{"status":{"result":{"spec":"nonsense"}}}`))
	sandbox.Must(t, sb.Hub.Status().Patch(ctx, vrgView, nonsense))
	sandbox.Must(t, keepReplicas(ctx, 1))

	tr.play(tr.deploy(), tr.move(ramen.ActionFailover))

	for app, cause := range map[sandbox.App]string{oversized: "exceeds", garbled: "cannot unmarshal"} {
		sandbox.Eventually(t, func() error { return tr.reports(app, cause) })
	}

	sandbox.Eventually(t, func() error {
		var vrg ramen.VolumeReplicationGroup
		if err := east.Get(ctx, inDays.Key(), &vrg); err != nil {
			return err
		}

		if got := vrg.Spec.KubeObjectProtection.CaptureInterval.Duration; got != 24*time.Hour {
			return fmt.Errorf("a captureInterval of 1d arrived as %s", got)
		}

		return nil
	})

	thaw()

	for _, app := range []sandbox.App{oversized, inDays, garbled} {
		sandbox.Must(t, sb.Hub.Delete(ctx, rawDRPC(app)))
	}

	tr.play(tr.disable())
}

func rawDRPC(app sandbox.App) *unstructured.Unstructured {
	drpc := &unstructured.Unstructured{}
	drpc.SetGroupVersionKind(ramen.GroupVersion.WithKind("DRPlacementControl"))
	drpc.SetNamespace(app.Name)
	drpc.SetName(app.Name)

	return drpc
}

func (t *trial) createDRPC(app sandbox.App, kubeObjectProtection map[string]any) {
	t.Helper()

	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&app.DRPC().Spec)
	sandbox.Must(t, err)

	drpc := rawDRPC(app)
	drpc.Object["spec"], spec["kubeObjectProtection"] = spec, kubeObjectProtection
	sandbox.Must(t, sb.Hub.Create(t.Context(), drpc))
}

// reports checks that one of a DRPC's conditions names a cause.
func (t *trial) reports(app sandbox.App, cause string) error {
	drpc := rawDRPC(app)
	if err := sb.Hub.Get(t.Context(), app.Key(), drpc); err != nil {
		return err
	}

	conditions, _, err := unstructured.NestedSlice(drpc.Object, "status", "conditions")
	if !strings.Contains(fmt.Sprint(conditions), cause) {
		return fmt.Errorf("%s does not report %q: %v", app.Name, cause, conditions)
	}

	return err
}
