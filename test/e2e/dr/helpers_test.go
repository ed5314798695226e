package dr_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/test/sandbox"
)

const (
	annotation = "drplacementcontrol.ramendr.openshift.io/"
	isTrue     = metav1.ConditionTrue
	isFalse    = metav1.ConditionFalse
)

var must = sandbox.Must

func protect(t *testing.T, app sandbox.App) sandbox.App {
	t.Helper()
	must(t, sb.Protect(t.Context(), app))

	return app
}

func await(t *testing.T, app sandbox.App, phase ramen.DRState) {
	t.Helper()
	must(t, sb.AwaitPhase(t.Context(), app, phase))
}

// awaitReconcile comes before each check that something has not happened to an application.
func awaitReconcile(t *testing.T, app sandbox.App) {
	t.Helper()
	must(t, operator.AwaitReconcile(t.Context(), sandbox.DRPCController, app.DRPC()))
}

func get[T any, P interface {
	*T
	client.Object
}](t *testing.T, c client.Client, key client.ObjectKey) P {
	t.Helper()

	object := P(new(T))

	sandbox.Eventually(t, func() error { return c.Get(t.Context(), key, object) })

	return object
}

func drpcOf(t *testing.T, key client.ObjectKey) *ramen.DRPlacementControl {
	t.Helper()

	return get[ramen.DRPlacementControl](t, sb.Hub, key)
}

func vrgOf(t *testing.T, cluster *sandbox.Cluster, key client.ObjectKey) *ramen.VolumeReplicationGroup {
	t.Helper()

	return get[ramen.VolumeReplicationGroup](t, cluster, key)
}

func workKey(cluster *sandbox.Cluster, app sandbox.App) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Name, Name: app.Name + "-" + app.Name + "-vrg-mw"}
}

// orderOf returns the VRG in a cluster's work.
func orderOf(t *testing.T, cluster *sandbox.Cluster, app sandbox.App) *ramen.VolumeReplicationGroup {
	t.Helper()

	vrg := &ramen.VolumeReplicationGroup{}
	must(t, json.Unmarshal(get[workv1.ManifestWork](t, sb.Hub, workKey(cluster, app)).Spec.Workload.Manifests[0].Raw, vrg))

	return vrg
}

func patch(t *testing.T, c client.Client, object client.Object, format string, args ...any) {
	t.Helper()
	must(t, c.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// edit applies the operations of a JSON patch to a work.
func edit(t *testing.T, work client.ObjectKey, operations ...string) {
	t.Helper()

	jsonPatch := client.RawPatch(types.JSONPatchType, []byte("["+strings.Join(operations, ",")+"]"))
	must(t, sb.Hub.Patch(t.Context(), get[workv1.ManifestWork](t, sb.Hub, work), jsonPatch))
}

func failOver(t *testing.T, key client.ObjectKey, to string) {
	t.Helper()
	patch(t, sb.Hub, drpcOf(t, key), `{"spec":{"action":"Failover","failoverCluster":%q,"dryRun":false}}`, to)
}

func relocate(t *testing.T, key client.ObjectKey, to string) {
	t.Helper()
	patch(t, sb.Hub, drpcOf(t, key), `{"spec":{"action":"Relocate","preferredCluster":%q}}`, to)
}

// awaitStatus waits for a phase and progression at the DRPC's current generation.
func awaitStatus(t *testing.T, key client.ObjectKey, phase ramen.DRState, progression ramen.ProgressionStatus) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		drpc := drpcOf(t, key)
		if status := drpc.Status; status.Phase != phase || status.Progression != progression || status.ObservedGeneration != drpc.Generation {
			return fmt.Errorf("want %s/%s, got %s/%s: %+v", phase, progression, status.Phase, status.Progression, status.Conditions)
		}

		return nil
	})
}

func awaitCondition(t *testing.T, key client.ObjectKey, conditionType string, status metav1.ConditionStatus, reason, words string) string {
	t.Helper()

	var found *metav1.Condition

	sandbox.Eventually(t, func() error {
		conditions := drpcOf(t, key).Status.Conditions

		found = meta.FindStatusCondition(conditions, conditionType)
		if found == nil || found.Status != status || found.Reason != reason || !strings.Contains(found.Message, words) {
			return fmt.Errorf("want %s=%s/%s saying %q, got %+v", conditionType, status, reason, words, conditions)
		}

		return nil
	})

	return found.Message
}

func awaitGone(t *testing.T, c client.Client, key client.ObjectKey, object client.Object) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		if err := c.Get(t.Context(), key, object); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%T %s is still there (error: %w): %+v", object, key, err, object)
		}

		return nil
	})
}

// decisions returns a Placement's decisions, each as "cluster/reason".
func decisions(t *testing.T, placement client.ObjectKey) []string {
	t.Helper()

	var list clusterv1beta1.PlacementDecisionList

	must(t, sb.Hub.List(t.Context(), &list, client.InNamespace(placement.Namespace),
		client.MatchingLabels{"cluster.open-cluster-management.io/placement": placement.Name}))

	var entries []string

	for _, decision := range list.Items {
		for _, entry := range decision.Status.Decisions {
			entries = append(entries, entry.ClusterName+"/"+entry.Reason)
		}
	}

	return entries
}

// belongings returns the works and views that are marked as a DRPC's.
func belongings(t *testing.T, drpc client.ObjectKey) []client.Object {
	t.Helper()

	var (
		works   workv1.ManifestWorkList
		views   view.ManagedClusterViewList
		objects []client.Object
	)

	must(t, sb.Hub.List(t.Context(), &works))
	must(t, sb.Hub.List(t.Context(), &views))

	for i := range works.Items {
		objects = append(objects, &works.Items[i])
	}

	for i := range views.Items {
		objects = append(objects, &views.Items[i])
	}

	return slices.DeleteFunc(objects, func(object client.Object) bool {
		marks := object.GetAnnotations()

		return marks[annotation+"drpc-name"] != drpc.Name || marks[annotation+"drpc-namespace"] != drpc.Namespace
	})
}

func names(objects []client.Object) []string {
	keys := make([]string, len(objects))
	for i, object := range objects {
		keys[i] = client.ObjectKeyFromObject(object).String()
	}

	slices.Sort(keys)

	return keys
}

func awaitDisabled(t *testing.T, key client.ObjectKey) {
	t.Helper()
	awaitGone(t, sb.Hub, key, &ramen.DRPlacementControl{})
	sandbox.Eventually(t, func() error { return differ("left behind", names(belongings(t, key)), []string{}) })
}

func differ[T any](what string, got, want T) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}

	return nil
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	must(t, differ(what, got, want))
}

// refuse has a cluster's API server deny the creation of probe's kind in probe's namespace, until undone.
func refuse(t *testing.T, cluster *sandbox.Cluster, probe client.Object, message string) (undo func()) {
	t.Helper()

	kind, err := cluster.GroupVersionKindFor(probe)
	must(t, err)

	name := metav1.ObjectMeta{Name: probe.GetNamespace()}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule: admissionv1.Rule{
					APIGroups: []string{kind.Group}, APIVersions: []string{"*"}, Resources: []string{strings.ToLower(kind.Kind) + "s"},
				},
			},
		}}},
		Validations: []admissionv1.Validation{{Expression: fmt.Sprintf("request.namespace != %q", probe.GetNamespace()), Message: message}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}

	must(t, cluster.EnsureNamespace(t.Context(), probe.GetNamespace()))
	must(t, cluster.EnsureCreated(t.Context(), policy, binding))
	sandbox.Eventually(t, func() error {
		attempt, _ := probe.DeepCopyObject().(client.Object)

		return differ("refused", strings.Contains(fmt.Sprint(cluster.Create(t.Context(), attempt, client.DryRunAll)), message), true)
	})

	return func() { must(t, cluster.Delete(t.Context(), binding)) }
}

// lose deletes a hub object as if its record had vanished, with no finalizer seeing it go.
func lose(t *testing.T, object client.Object) {
	t.Helper()
	patch(t, sb.Hub, object, `{"metadata":{"finalizers":null}}`)
	must(t, client.IgnoreNotFound(sb.Hub.As("system:kube-controller-manager", "system:masters").Delete(t.Context(), object)))
}

// withholdReports holds a failover to the cluster. Freezing its view would not, since status feedback places the workload too.
func withholdReports(cluster *sandbox.Cluster, app sandbox.App) (undo func()) {
	return cluster.Site.WithholdReports(app.Key(), func(*ramen.VolumeReplicationGroup) bool { return true })
}
