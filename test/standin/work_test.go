package standin_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func manifests(objects ...runtime.Object) []workv1.Manifest {
	var list []workv1.Manifest
	for _, obj := range objects {
		list = append(list, workv1.Manifest{RawExtension: runtime.RawExtension{Object: obj.DeepCopyObject()}})
	}

	return list
}

func newWork(name string, objects ...runtime.Object) *workv1.ManifestWork {
	work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: east.Name, Name: name}}
	work.Spec.Workload.Manifests = manifests(objects...)

	return work
}

func awaitApplied(t *testing.T, work *workv1.ManifestWork) {
	t.Helper()
	await(t, hub, work, func() bool {
		c := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)

		return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == work.Generation
	})
}

func deliver(t *testing.T, name string, objects ...runtime.Object) *workv1.ManifestWork {
	t.Helper()

	work := newWork(name, objects...)
	create(t, hub, work)
	awaitApplied(t, work)

	return work
}

func TestUpdateReplacesTheBodyMergesAnnotationsAndPrunes(t *testing.T) {
	t.Parallel()

	first, dropped := configMap("merged", "1"), configMap("dropped", "1")
	first.Data["other"], first.Annotations = "x", map[string]string{"omitted": "stays"}
	work := deliver(t, "update", first, dropped)

	second := configMap("merged", "2")
	second.Annotations = map[string]string{"added": "comes"}

	edit(t, hub, work, func() { work.Spec.Workload.Manifests = manifests(second) })

	live := configMap("merged", "")
	await(t, east, live, func() bool { return live.Data["value"] == "2" })

	if len(live.Data) != 1 || len(live.Annotations) != 2 || live.Annotations["omitted"] != "stays" {
		t.Errorf("got data %v and annotations %v", live.Data, live.Annotations)
	}

	awaitGone(t, east, dropped)
}

func TestTheLastOwnerDeletesASharedObject(t *testing.T) {
	t.Parallel()

	shared := configMap("shared", "1")
	one, two := deliver(t, "shared-1", shared), deliver(t, "shared-2", shared)
	remove(t, hub, one)
	awaitPresent(t, east, shared)
	remove(t, hub, two)
	awaitGone(t, east, shared)
}

func TestOrphaningCountsOnlyOnceApplied(t *testing.T) {
	t.Parallel()

	kept, other, lost := configMap("kept", ""), configMap("other", ""), configMap("lost", "")
	patient, hasty := deliver(t, "patient", kept, other), deliver(t, "hasty", lost)
	edit(t, hub, patient, func() {
		patient.Spec.DeleteOption = &workv1.DeleteOption{
			PropagationPolicy: workv1.DeletePropagationPolicyTypeSelectivelyOrphan,
			SelectivelyOrphan: &workv1.SelectivelyOrphan{
				OrphaningRules: []workv1.OrphaningRule{{Resource: "configmaps", Namespace: "default", Name: "kept"}},
			},
		}
	})
	awaitApplied(t, patient)
	remove(t, hub, patient)
	awaitPresent(t, east, kept)
	awaitGone(t, east, other)

	thaw := east.Site.FreezeWorks("hasty")

	edit(t, hub, hasty, func() {
		hasty.Spec.DeleteOption = &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan}
	})
	sandbox.Must(t, hub.Delete(t.Context(), hasty))
	thaw()
	awaitGone(t, east, lost)
}

func TestACustomResourceNeedsAnAggregatedRole(t *testing.T) {
	t.Parallel()
	mode := parse(t, `{apiVersion: ramendr.openshift.io/v1alpha1, kind: MaintenanceMode, metadata: {name: m},
  spec: {storageProvisioner: p, modes: [Failover]}}`)
	work := newWork("mode", mode)
	create(t, hub, work)
	await(t, hub, work, func() bool {
		return says(work.Status.Conditions, workv1.WorkApplied, "False/AppliedManifestWorkFailed") &&
			says(work.Status.ResourceStatus.Manifests[0].Conditions, workv1.ManifestApplied, standin.WorkAgentUser)
	})

	deliver(t, "role", parse(t, `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: modes, labels: {open-cluster-management.io/aggregate-to-work: "true"}}
rules: [{apiGroups: [ramendr.openshift.io], resources: [maintenancemodes], verbs: ["*"]}]`))
	awaitApplied(t, work)
	await(t, east, mode, func() bool { return strings.Contains(field(mode, "status", "conditions"), "FailoverActivated") })
}

func TestTheHubRefusesWhatOCMRefuses(t *testing.T) {
	t.Parallel()

	small := configMap("a", "")
	for want, work := range map[string]*workv1.ManifestWork{
		"should not be empty": newWork("empty"),
		"duplicate":           newWork("twice", small, small),
		"exceeds":             newWork("large", configMap("a", strings.Repeat("x", standin.ManifestLimit))),
	} {
		// A new webhook takes a moment to come into force.
		sandbox.Eventually(t, func() error { return refused(t, work, want) })
	}
}

func refused(t *testing.T, work *workv1.ManifestWork, want string) error {
	err := hub.Create(t.Context(), work.DeepCopy(), client.DryRunAll)
	if !strings.Contains(fmt.Sprint(err), want) {
		return fmt.Errorf("work %s: want a refusal with %q, got: %w", work.Name, want, err)
	}

	return nil
}

func TestADeadSiteCatchesUp(t *testing.T) {
	work, live := deliver(t, "outage", configMap("outage", "1")), configMap("outage", "")
	cluster := &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: east.Name}}
	availability := func(want string) func() bool {
		return func() bool { return says(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable, want) }
	}

	sandbox.Must(t, east.Site.Disconnect(t.Context()))
	await(t, hub, cluster, availability("Unknown/ManagedClusterLeaseUpdateStopped"))
	sandbox.Must(t, hub.Delete(t.Context(), work))
	awaitPresent(t, east, live)

	sandbox.Must(t, east.Site.Reconnect(t.Context()))
	await(t, hub, cluster, availability("True/"))
	awaitGone(t, hub, work)
	awaitGone(t, east, live)
}

func TestAFailedViewKeepsItsOldResult(t *testing.T) {
	t.Parallel()
	view := parse(t, `{apiVersion: view.open-cluster-management.io/v1beta1, kind: ManagedClusterView,
  metadata: {namespace: east, name: viewed}, spec: {scope: {version: v1, kind: ConfigMap, namespace: default, name: viewed}}}`)
	expect := func(message, value string) {
		t.Helper()
		await(t, hub, view, func() bool {
			return strings.Contains(field(view, "status", "conditions"), message) && field(view, "status", "result", "data", "value") == value
		})
	}

	create(t, hub, view)
	expect(`"viewed" not found`, "<nil>")

	viewed := configMap("viewed", "1")
	create(t, east, viewed)
	expect("GetResourceProcessing", "1")

	heal := east.Site.FailViews("viewed")
	edit(t, east, viewed, func() { viewed.Data["value"] = "2" })
	expect("deadline exceeded", "1")
	heal()
	expect("GetResourceProcessing", "2")
	remove(t, east, viewed)
	expect(`"viewed" not found`, "2")
}
