package dr_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

func TestDisablingKeepsPVCsOnAnOlderOperator(t *testing.T) {
	east.Site.SetOlderOperator(true)
	defer east.Site.SetOlderOperator(false)

	app := protect(t, sandbox.App{Name: "older"})
	claim := get[corev1.PersistentVolumeClaim](t, east, dataOf(app))

	// The annotation comes just before the deletion, and cannot reach the cluster yet.
	thaw := east.Site.FreezeWorks(app.Name)
	patch(t, sb.Hub, app.DRPC(), `{"metadata":{"annotations":{%q:"true"}}}`, annotation+"do-not-delete-pvc")
	must(t, sb.Hub.Delete(t.Context(), app.DRPC()))
	awaitCondition(t, app.Key(), "Available", isFalse, "DeletionHeld", "do-not-delete-pvc")
	thaw()

	awaitDisabled(t, app.Key())
	awaitGone(t, east, app.Key(), &ramen.VolumeReplicationGroup{})

	kept := get[corev1.PersistentVolumeClaim](t, east, dataOf(app))
	expect(t, "the PVC", []any{kept.UID, kept.DeletionTimestamp == nil}, []any{claim.UID, true})
	expect(t, "decisions", decisions(t, app.Key()), []string{"east/east"})
}

func TestDisablingWithASiteLostForGood(t *testing.T) {
	must(t, sb.Hub.Create(t.Context(), sandbox.DRPolicy("northern", sandbox.Interval, "north", "west")))

	app := protect(t, sandbox.App{Name: "abandoned", Cluster: "north", Policy: "northern", Class: sandbox.VolSyncClass})
	must(t, north.CutOff(t.Context()))
	failOver(t, app.Key(), "west")
	awaitStatus(t, app.Key(), ramen.FailedOver, ramen.ProgressionCleaningUp)

	must(t, sb.Hub.Delete(t.Context(), app.DRPC()))
	awaitCondition(t, app.Key(), "Available", isFalse, "DeletionHeld", "kubectl delete drcluster north")
	expect(t, "profiles", len(orderOf(t, west, app).Spec.S3Profiles), 2)

	must(t, sb.Hub.Delete(t.Context(), sandbox.DRCluster("north", "")))
	awaitDisabled(t, app.Key())
	awaitGone(t, west, app.Key(), &ramen.VolumeReplicationGroup{})
	awaitGone(t, west, client.ObjectKey{Namespace: app.Name, Name: "abandoned-vs-secret"}, &corev1.Secret{})
	awaitGone(t, sb.Hub, client.ObjectKey{Namespace: app.Name, Name: "abandoned-vs-secret-hub"}, &corev1.Secret{})
	get[corev1.PersistentVolumeClaim](t, west, dataOf(app))
}

func TestNamespaceWorkGoesOnlyOnceOrphanIsApplied(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "tenant"})
	key := client.ObjectKey{Namespace: "east", Name: "tenant-tenant-ns-mw"}

	// A new generation that the agent has not applied is what a work from an older hub has, once it is patched.
	thaw := east.Site.FreezeWorks(key.Name)
	patch(t, sb.Hub, get[workv1.ManifestWork](t, sb.Hub, key), `{"spec":{"deleteOption":null}}`)
	must(t, sb.Hub.Delete(t.Context(), app.DRPC()))

	awaitGone(t, east, app.Key(), &ramen.VolumeReplicationGroup{})
	awaitCondition(t, app.Key(), "Available", isFalse, "DeletionHeld", key.Name)
	awaitReconcile(t, app)
	expect(t, "still there", get[workv1.ManifestWork](t, sb.Hub, key).DeletionTimestamp == nil, true)

	thaw()
	awaitDisabled(t, app.Key())
	expect(t, "the namespace lives", get[corev1.Namespace](t, east, client.ObjectKey{Name: app.Name}).DeletionTimestamp == nil, true)
}

func TestDeletingThePlacementDisablesDR(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "unplanned"})
	must(t, sb.Hub.Delete(t.Context(), app.Placement()))

	awaitDisabled(t, app.Key())
	awaitGone(t, sb.Hub, app.Key(), &clusterv1beta1.Placement{})
}
