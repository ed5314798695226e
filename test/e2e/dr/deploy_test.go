package dr_test

import (
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func TestDeploymentKeepsUpstreamsContract(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "shop"})
	drpc, primary, secondary := drpcOf(t, app.Key()), vrgOf(t, east, app.Key()), vrgOf(t, west, app.Key())

	expect(t, "works and views", names(belongings(t, app.Key())), []string{
		"east/shop-shop-ns-mw", "east/shop-shop-vrg-mcv", "east/shop-shop-vrg-mw",
		"west/shop-shop-ns-mw", "west/shop-shop-vrg-mcv", "west/shop-shop-vrg-mw",
	})
	expect(t, "decisions", decisions(t, app.Key()), []string{"east/east"})
	expect(t, "first conditions", []string{drpc.Status.Conditions[0].Type, drpc.Status.Conditions[1].Type}, []string{"Available", "PeerReady"})
	expect(t, "preferredDecision", drpc.Status.PreferredDecision.ClusterName, "east")
	expect(t, "protected PVCs", drpc.Status.ResourceConditions.ResourceMeta.ProtectedPVCs, []string{"data"})
	expect(t, "owner", drpc.OwnerReferences[0].Kind, "Placement")
	expect(t, "backup label", drpc.Labels["cluster.open-cluster-management.io/backup"], "ramen")
	expect(t, "last cluster", drpc.Annotations[annotation+"last-app-deployment-cluster"], "east")
	expect(t, "Placement's finalizers", get[clusterv1beta1.Placement](t, sb.Hub, app.Key()).Finalizers,
		[]string{"drpc.ramendr.openshift.io/finalizer"})

	expect(t, "roles", []ramen.State{primary.Status.State, secondary.Status.State}, []ramen.State{"Primary", "Secondary"})
	expect(t, "profiles", primary.Spec.S3Profiles, []string{east.S3.Profile, west.S3.Profile})
	expect(t, "the secondary's classes", secondary.Spec.Async.PeerClasses, primary.Spec.Async.PeerClasses)
	expect(t, "has a class that is not in use", slices.Contains(peerclass.OfVRG(&primary.Spec).Classes(), sandbox.VolSyncClass), true)
	expect(t, "the secondary's annotations", secondary.Annotations, map[string]string{
		annotation + "destination-cluster": "west", annotation + "drpc-uid": string(drpc.UID), annotation + "enable-diff": "",
		annotation + "is-cg-enabled": "", annotation + "is-submariner-enabled": "", annotation + "use-volsync-for-pvc-protection": "",
	})
}

func TestFirstDeploymentLeavesAnExistingDecision(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "placed", Cluster: "east"}
	must(t, sb.CreateApp(t.Context(), app))

	decision := &clusterv1beta1.PlacementDecision{ObjectMeta: metav1.ObjectMeta{
		Namespace: app.Name, Name: "placed-decision-7", Labels: map[string]string{"cluster.open-cluster-management.io/placement": app.Name},
	}}
	must(t, sb.Hub.Create(t.Context(), decision))

	decision.Status.Decisions = []clusterv1beta1.ClusterDecision{{ClusterName: "west"}}
	must(t, sb.Hub.Status().Update(t.Context(), decision))

	protect(t, app)
	expect(t, "decisions", decisions(t, app.Key()), []string{"west/"})
	expect(t, "state on west", vrgOf(t, west, app.Key()).Status.State, ramen.PrimaryState)
}

func TestFailedPlacementDoesNotWedgeTheDeployment(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "unplaced"}
	probe := &clusterv1beta1.PlacementDecision{ObjectMeta: metav1.ObjectMeta{Namespace: app.Name, Name: "probe"}}
	undo := refuse(t, sb.Hub, probe, "not today")
	must(t, sb.CreateApp(t.Context(), app))
	must(t, sb.Hub.Create(t.Context(), app.DRPC()))

	awaitCondition(t, app.Key(), "WorksApplied", isFalse, "Error", "not today")
	work := get[workv1.ManifestWork](t, sb.Hub, workKey(east, app))

	undo()
	await(t, app, ramen.Deployed)
	expect(t, "the work's UID", get[workv1.ManifestWork](t, sb.Hub, workKey(east, app)).UID, work.UID)
}

func TestClustersRefusalShowsInItsOwnWords(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "refused"}
	probe := &ramen.VolumeReplicationGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: app.Name, Name: "probe"},
		Spec:       ramen.VolumeReplicationGroupSpec{ReplicationState: ramen.Secondary, S3Profiles: []string{"NoS3"}},
	}
	refuse(t, west, probe, "west takes no tenants, 100% full")
	must(t, sb.CreateApp(t.Context(), app))
	must(t, sb.Hub.Create(t.Context(), app.DRPC()))

	awaitCondition(t, app.Key(), "WorksApplied", isFalse, "Refused", "west takes no tenants, 100% full")

	must(t, sb.Hub.Delete(t.Context(), app.DRPC()))
	awaitDisabled(t, app.Key())
}

func TestApplicationWithoutPVCsSettles(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "empty"}
	must(t, sb.Hub.EnsureNamespace(t.Context(), app.Name))
	must(t, sb.Hub.EnsureCreated(t.Context(), app.Placement(), app.DRPC()))

	awaitStatus(t, app.Key(), ramen.Deployed, ramen.ProgressionCompleted)
	awaitCondition(t, app.Key(), "Protected", isFalse, "NoPVCs", "no PVC matches")
}

func TestPVCOnANewClassGainsItsEntry(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "growing"})
	must(t, sandbox.AddStorage(t.Context(), sandbox.NativeStorage("late"), east))
	must(t, east.Create(t.Context(), standin.Claim(app.Name, "logs", "late")))
	awaitCondition(t, app.Key(), "PeerClassesCurrent", isFalse, "ClassNotOffered", `StorageClass "late"`)

	must(t, sandbox.AddStorage(t.Context(), sandbox.NativeStorage("late"), west))
	awaitCondition(t, app.Key(), "PeerClassesCurrent", isTrue, "Current", "")
	await(t, app, ramen.Deployed)
	sandbox.Eventually(t, func() error {
		entry, _ := peerclass.OfVRG(&vrgOf(t, west, app.Key()).Spec).Find("late")

		return differ("the secondary's entry", entry.ReplicationID, "late-mirror")
	})
	sandbox.Eventually(t, func() error { return differ("works and views", len(belongings(t, app.Key())), 6) })
}

func TestSchemeIsLatchedUntilANewDRPC(t *testing.T) {
	t.Parallel()

	app := protectOnNewClass(t, "latched")
	must(t, sandbox.AddStorage(t.Context(), sandbox.NativeStorage(app.Class), east, west))

	awaitCondition(t, app.Key(), "PeerClassesCurrent", isFalse, "SchemeLatched", "drlatch reprotect latched -n latched")
	expect(t, "replicationID", replicationID(orderOf(t, east, app), app.Class), "")
	sandbox.Eventually(t, func() error {
		var events eventsv1.EventList
		must(t, sb.Hub.List(t.Context(), &events, client.InNamespace(app.Name)))

		return differ("has the event",
			slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return e.Reason == "SchemeLatched" }), true)
	})

	must(t, sb.Hub.Delete(t.Context(), app.DRPC()))
	awaitDisabled(t, app.Key())
	protect(t, app)
	expect(t, "replicationID", replicationID(orderOf(t, east, app), app.Class), "latched-mirror")
}

// protectOnNewClass protects an application on a VolSync class of its own.
func protectOnNewClass(t *testing.T, name string) sandbox.App {
	t.Helper()
	must(t, sandbox.AddStorage(t.Context(), sandbox.VolSyncStorage(name), east, west))
	sandbox.Eventually(t, func() error {
		_, offered := peerclass.OfPolicy(get[ramen.DRPolicy](t, sb.Hub, client.ObjectKey{Name: sandbox.Policy})).Find(name)

		return differ("offered", offered, true)
	})

	return protect(t, sandbox.App{Name: name, Class: name})
}

func replicationID(vrg *ramen.VolumeReplicationGroup, class string) string {
	entry, found := peerclass.OfVRG(&vrg.Spec).Find(class)
	if !found {
		return "no entry"
	}

	return entry.ReplicationID
}

func TestLostWorkIsAdopted(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "mislaid"})
	running, work := vrgOf(t, east, app.Key()), get[workv1.ManifestWork](t, sb.Hub, workKey(east, app))

	thaw := east.Site.FreezeWorks(app.Name)

	lose(t, work)
	sandbox.Eventually(t, func() error {
		return differ("rebuilt", get[workv1.ManifestWork](t, sb.Hub, workKey(east, app)).UID != work.UID, true)
	})
	thaw()

	expect(t, "classes", orderOf(t, east, app).Spec.Async, running.Spec.Async)
	await(t, app, ramen.Deployed)
	expect(t, "the VRG's UID", vrgOf(t, east, app.Key()).UID, running.UID)
}

func TestFieldsOfANewerVRGSurviveAnAction(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "newer"})
	edit(t, workKey(east, app), `{"op":"add","path":"/spec/workload/manifests/0/spec/future","value":1}`,
		`{"op":"add","path":"/spec/workload/manifests/0/spec/async/peerClasses/0/tier","value":"gold"}`)

	relocate(t, app.Key(), "west")
	await(t, app, ramen.Relocated)

	raw := string(get[workv1.ManifestWork](t, sb.Hub, workKey(east, app)).Spec.Workload.Manifests[0].Raw)
	for _, field := range []string{`"future":1`, `"tier":"gold"`, `"replicationState":"secondary"`} {
		expect(t, field+" in "+raw, strings.Contains(raw, field), true)
	}
}

func TestCollidingAndLongNamesKeepTheirOwnWorks(t *testing.T) {
	t.Parallel()

	keys := []client.ObjectKey{
		{Name: "a-b", Namespace: "c"}, {Name: "a", Namespace: "b-c"}, {Name: strings.Repeat("long", 60), Namespace: "d"},
	}

	for _, key := range keys {
		app := sandbox.App{Name: key.Namespace}
		drpc := app.DRPC()
		drpc.Name = key.Name

		must(t, sb.CreateApp(t.Context(), app))
		must(t, sb.Hub.Create(t.Context(), drpc))
	}

	for _, key := range keys {
		awaitStatus(t, key, ramen.Deployed, ramen.ProgressionCompleted)
		expect(t, "works and views of "+key.String(), len(belongings(t, key)), 6)
	}

	kept, vrg := names(belongings(t, keys[1])), vrgOf(t, east, keys[1])
	must(t, sb.Hub.Delete(t.Context(), drpcOf(t, keys[0])))
	awaitDisabled(t, keys[0])

	failOver(t, keys[1], "west")
	awaitStatus(t, keys[1], ramen.FailedOver, ramen.ProgressionCompleted)
	expect(t, "the other's works and views", names(belongings(t, keys[1])), kept)
	expect(t, "the other's VRG", vrgOf(t, east, keys[1]).UID, vrg.UID)
}

func TestMalformedWorkIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "malformed"})
	edit(t, workKey(west, app), `{"op":"add","path":"/spec/workload/manifests/0/spec/protectedNamespaces","value":7}`,
		`{"op":"add","path":"/metadata/annotations/drlatch.io~1override","value":"testing the reconciler"}`)

	awaitCondition(t, app.Key(), "WorksApplied", isFalse, "Error", "manifest 0 of ManifestWork west/malformed-malformed-vrg-mw is malformed")
	protect(t, sandbox.App{Name: "healthy"})
}

func TestSecondDRPCOfAPlacementTouchesNothing(t *testing.T) {
	t.Parallel()

	// The webhook refuses this DRPC, so it is made as it would be with the webhook down: by an override.
	app := protect(t, sandbox.App{Name: "taken"})
	second := app.DRPC()
	second.Name, second.Annotations = "second", map[string]string{"drlatch.io/override": "testing the reconciler"}
	must(t, sb.Hub.Create(t.Context(), second))

	key := client.ObjectKeyFromObject(second)
	awaitCondition(t, key, "Available", isFalse, "Error", "belongs to DRPC taken/taken")
	must(t, sb.Hub.Delete(t.Context(), second))
	awaitDisabled(t, key)

	// A finalizer that had gone would be put back by this reconcile, so it is checked on both sides of it.
	finalizers := func() int { return len(get[clusterv1beta1.Placement](t, sb.Hub, app.Key()).Finalizers) }
	expect(t, "finalizers", finalizers(), 1)
	awaitReconcile(t, app)
	expect(t, "finalizers", finalizers(), 1)
	get[corev1.PersistentVolumeClaim](t, east, client.ObjectKey{Namespace: app.Name, Name: "data"})
}
