package dr_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()

	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(manifest), object))

	return object
}

func TestPlacementRule(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "ruled"}
	drpc := app.DRPC()
	drpc.Spec.PlacementRef.Kind = "PlacementRule"
	rule := &governance.PlacementRule{
		ObjectMeta: metav1.ObjectMeta{Namespace: app.Name, Name: app.Name},
		Spec:       governance.PlacementRuleSpec{SchedulerName: "another"},
	}

	must(t, sb.Hub.EnsureNamespace(t.Context(), app.Name))
	must(t, sb.Hub.EnsureCreated(t.Context(), rule, app.Workload(), drpc))
	awaitCondition(t, app.Key(), "Available", isFalse, "Error", "set its spec.schedulerName to ramen")

	patch(t, sb.Hub, rule, `{"spec":{"schedulerName":"ramen"}}`)
	await(t, app, ramen.Deployed)

	failOver(t, app.Key(), "west")
	await(t, app, ramen.FailedOver)
	expect(t, "decisions", get[governance.PlacementRule](t, sb.Hub, app.Key()).Status.Decisions,
		[]governance.Decision{{ClusterName: "west", ClusterNamespace: "west"}})
}

func TestApplicationSetIsMatchedByNamespaceAndName(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "gitops"}
	set := func(namespace, destination string) client.Object {
		return parse(t, `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set, namespace: `+namespace+`}
spec:
  generators:
  - clusterDecisionResource:
      configMapRef: acm-placement
      labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: gitops}}
  template: {metadata: {}, spec: {project: default, destination: {namespace: `+destination+`}}}`)
	}

	drpc := app.DRPC()
	drpc.Spec.PVCSelector = metav1.LabelSelector{}

	must(t, sb.Hub.EnsureNamespace(t.Context(), app.Name, "another-gitops"))
	must(t, sb.Hub.EnsureCreated(t.Context(), set("another-gitops", "elsewhere"), set(app.Name, "storefront"), app.Placement(),
		standin.Application(app.Name, app.Name, standin.Claim("storefront", "data", sandbox.NativeClass)), drpc))
	await(t, app, ramen.Deployed)

	expect(t, "app-namespace", drpcOf(t, app.Key()).Annotations[annotation+"app-namespace"], "storefront")
	vrgOf(t, west, client.ObjectKey{Namespace: "storefront", Name: app.Name})
}

func TestDiscoveredApplication(t *testing.T) {
	t.Parallel()

	const recipe = "{apiVersion: ramendr.openshift.io/v1alpha1, kind: Recipe, metadata: {name: steps, namespace: legacy}, spec: {appType: db}}"

	app := sandbox.App{Name: "legacy"}
	claim, pod := standin.Claim(app.Name, "data", sandbox.NativeClass), standin.Pod(app.Name, "data")
	must(t, east.EnsureCreated(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: app.Name, Labels: map[string]string{"team": "a"},
		Annotations: map[string]string{"openshift.io/sa.scc.uid-range": "1/2", "cost": "9"},
	}}, claim, pod, parse(t, recipe)))

	placement, drpc := app.Placement(), app.DRPC()
	placement.Namespace, drpc.Namespace = sandbox.OpsNamespace, sandbox.OpsNamespace
	drpc.Spec.ProtectedNamespaces = &[]string{app.Name}
	drpc.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{RecipeRef: &ramen.RecipeRef{Namespace: app.Name, Name: "steps"}}
	must(t, sb.Hub.EnsureCreated(t.Context(), placement, drpc))

	key := client.ObjectKeyFromObject(drpc)
	awaitStatus(t, key, ramen.Deployed, ramen.ProgressionCompleted)
	awaitCondition(t, key, "Protected", isTrue, "Protected", "")
	expect(t, "the peer's recipeRef", vrgOf(t, west, key).Spec.KubeObjectProtection.RecipeRef.Name, "steps")

	copied, namespace := parse(t, recipe), get[corev1.Namespace](t, west, client.ObjectKey{Name: app.Name})
	expect(t, "the peer's namespace", []any{namespace.Labels["team"], namespace.Annotations}, []any{"a", map[string]string{"cost": "9"}})
	sandbox.Eventually(t, func() error { return west.Get(t.Context(), client.ObjectKeyFromObject(copied), copied) })

	failOver(t, key, "west")
	awaitStatus(t, key, ramen.FailedOver, ramen.ProgressionWaitOnUserToCleanUp)
	must(t, east.Delete(t.Context(), pod))
	must(t, client.IgnoreNotFound(east.Delete(t.Context(), claim)))
	awaitStatus(t, key, ramen.FailedOver, ramen.ProgressionCompleted)

	// Ramen's own hub leaves this on the former home.
	unmarked := ocm.NewView("east", "legacy-ns-mcv", nil, plan.NamespaceKind, client.ObjectKey{Name: app.Name})

	sandbox.Eventually(t, func() error { return sb.Hub.Create(t.Context(), unmarked) })
	sandbox.Eventually(t, func() error {
		return differ("answers", len(get[view.ManagedClusterView](t, sb.Hub, client.ObjectKeyFromObject(unmarked)).Status.Conditions), 1)
	})

	must(t, sb.Hub.Delete(t.Context(), drpc))
	awaitDisabled(t, key)
	awaitGone(t, sb.Hub, client.ObjectKeyFromObject(unmarked), unmarked)
	must(t, west.Get(t.Context(), client.ObjectKeyFromObject(copied), copied))
	get[corev1.PersistentVolumeClaim](t, west, dataOf(app))
}

func TestDiscoveredApplicationOutsideTheOpsNamespace(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "astray"}
	drpc := app.DRPC()
	drpc.Spec.ProtectedNamespaces = &[]string{"astray-data"}
	// The guard would refuse it, but may have been down.
	drpc.Annotations = map[string]string{wire.AnnotationOverride: "to test the hub"}

	must(t, sb.CreateApp(t.Context(), app))
	must(t, sb.Hub.Create(t.Context(), drpc))
	awaitCondition(t, app.Key(), "Available", isFalse, "Error", `must be in "ramen-ops"`)
}
