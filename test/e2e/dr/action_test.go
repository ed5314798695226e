package dr_test

import (
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func dataOf(app sandbox.App) client.ObjectKey {
	return client.ObjectKey{Namespace: app.Name, Name: "data"}
}

func TestFailoverNeedsNothingFromTheDeadSite(t *testing.T) {
	app := protectOnNewClass(t, "disaster")

	// The storage gains native replication first, which must reach neither order.
	must(t, sandbox.AddStorage(t.Context(), sandbox.NativeStorage(app.Class), east, west))
	awaitCondition(t, app.Key(), "PeerClassesCurrent", isFalse, "SchemeLatched", "")

	must(t, east.CutOff(t.Context()))
	awaitCondition(t, app.Key(), "Protected", "Unknown", "Unknown", "not available")
	failOver(t, app.Key(), "")

	awaitStatus(t, app.Key(), ramen.FailedOver, ramen.ProgressionCleaningUp)
	awaitCondition(t, app.Key(), "Available", isTrue, "FailedOver", "west")
	get[corev1.PersistentVolumeClaim](t, west, dataOf(app))
	sandbox.Eventually(t, func() error {
		return differ("east's order", orderOf(t, east, app).Spec.ReplicationState, ramen.Secondary)
	})
	expect(t, "decisions", decisions(t, app.Key()), []string{"west/west", "east/RetainedForFailover"})

	for _, cluster := range []*sandbox.Cluster{east, west} {
		expect(t, "replicationID on "+cluster.Name, replicationID(orderOf(t, cluster, app), app.Class), "")
	}

	must(t, east.Restore(t.Context()))
	await(t, app, ramen.FailedOver)
	expect(t, "decisions", decisions(t, app.Key()), []string{"west/west"})
	expect(t, "rdSpec on east", len(vrgOf(t, east, app.Key()).Spec.VolSync.RDSpec), 1)
	expect(t, "action count", drpcOf(t, app.Key()).Annotations[annotation+"dr-action-count"],
		`{"failover":1,"relocate":0,"lastPhase":"FailedOver"}`)
}

func TestRelocationThereAndBack(t *testing.T) {
	t.Parallel()

	for _, class := range []string{sandbox.NativeClass, sandbox.VolSyncClass} {
		app := protect(t, sandbox.App{Name: "moving-" + class, Class: class})

		for _, move := range [][2]*sandbox.Cluster{{east, west}, {west, east}} {
			from, to := move[0], move[1]
			relocate(t, app.Key(), to.Name)
			await(t, app, ramen.Relocated)

			expect(t, "decisions", decisions(t, app.Key()), []string{to.Name + "/" + to.Name})
			expect(t, "the source", vrgOf(t, from, app.Key()).Status.State, ramen.SecondaryState)
			expect(t, "the target's action", vrgOf(t, to, app.Key()).Spec.Action, ramen.VRGActionRelocate)
			get[corev1.PersistentVolumeClaim](t, to, dataOf(app))
		}
	}
}

func TestFailoverOverridesAStuckRelocation(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "stuck"})
	thaw := east.Site.FreezeWorks(app.Name)

	relocate(t, app.Key(), "west")
	awaitStatus(t, app.Key(), ramen.Initiating, ramen.ProgressionPreparingFinalSync)

	failOver(t, app.Key(), "west")
	awaitStatus(t, app.Key(), ramen.FailedOver, ramen.ProgressionCleaningUp)

	thaw()
	await(t, app, ramen.FailedOver)
	expect(t, "prepareForFinalSync", vrgOf(t, east, app.Key()).Spec.PrepareForFinalSync, false)
}

func TestOldOrFailedViewFulfilsNoWait(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "blind"})
	stays := func(phase ramen.DRState) {
		t.Helper()
		awaitReconcile(t, app)
		expect(t, "phase", drpcOf(t, app.Key()).Status.Phase, phase)
	}

	thaw := withholdReports(west, app)
	failOver(t, app.Key(), "west")
	sandbox.Eventually(t, func() error { return differ("west", vrgOf(t, west, app.Key()).Status.State, ramen.PrimaryState) })
	stays(ramen.FailingOver)
	thaw()
	await(t, app, ramen.FailedOver)

	mend := east.Site.FailViews(app.Name)

	sandbox.Eventually(t, func() error {
		out, err := sb.Hub.Kubectl(t.Context(), "get", "managedclusterview", "-n", "east", "blind-blind-vrg-mcv", "-o=jsonpath={..reason}")
		must(t, err)

		return differ("the view failed", strings.Contains(out, "GetResourceFailed"), true)
	})
	must(t, sb.Hub.Delete(t.Context(), app.DRPC()))
	awaitCondition(t, app.Key(), "Available", isFalse, "DeletionHeld", "its view failed")
	stays(ramen.Deleting)
	expect(t, "works and views", len(belongings(t, app.Key())), 6)
	mend()
	awaitDisabled(t, app.Key())
}

func TestDryRunAndItsAbort(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "rehearsal"})
	patch(t, sb.Hub, app.DRPC(), `{"spec":{"action":"Failover","failoverCluster":"west","dryRun":true}}`)
	awaitStatus(t, app.Key(), ramen.FailingOver, ramen.ProgressionTestingFailover)

	test := vrgOf(t, west, app.Key())
	expect(t, "the test copy", []any{test.Status.State, test.Spec.DryRun, test.Annotations[annotation+"test-failover-dryrun"]},
		[]any{"Primary", true, "true"})
	expect(t, "the real one", vrgOf(t, east, app.Key()).Status.State, ramen.PrimaryState)
	expect(t, "last cluster", drpcOf(t, app.Key()).Annotations[annotation+"last-app-deployment-cluster"], "east")

	patch(t, sb.Hub, app.DRPC(), `{"spec":{"action":null,"failoverCluster":null,"dryRun":false}}`)
	await(t, app, ramen.Deployed)

	test = vrgOf(t, west, app.Key())
	expect(t, "the test copy", []any{test.Status.State, test.Spec.DryRun, test.Annotations[annotation+"test-failover-dryrun"]},
		[]any{"Secondary", false, "false"})
	expect(t, "decisions", decisions(t, app.Key()), []string{"east/east"})
}

func TestVolSyncIsSetUpAndPrunedWithItsPVC(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "rsync"}
	drpc := app.DRPC()
	drpc.Annotations = map[string]string{annotation + "is-submariner-enabled": "false"}

	must(t, sb.CreateApp(t.Context(), app))
	must(t, sb.Hub.Create(t.Context(), drpc))
	await(t, app, ramen.Deployed)

	claim, key := standin.Claim(app.Name, "uploads", sandbox.VolSyncClass), client.ObjectKey{Namespace: app.Name, Name: "rsync-vs-secret"}
	specs := func(want int) {
		t.Helper()
		sandbox.Eventually(t, func() error {
			return differ("rdSpec and rsSpec",
				[]int{len(vrgOf(t, west, app.Key()).Spec.VolSync.RDSpec), len(vrgOf(t, east, app.Key()).Spec.VolSync.RSSpec)}, []int{want, want})
		})
	}

	must(t, east.Create(t.Context(), claim))
	specs(1)

	source := vrgOf(t, east, app.Key()).Spec.VolSync.RSSpec[0].RsyncTLS
	expect(t, "address", source.Address, vrgOf(t, west, app.Key()).Status.RDInfo[0].RsyncTLS.Address)
	expect(t, "key's name", source.TLSSecretRef.Name, key.Name)
	expect(t, "keys", get[corev1.Secret](t, east, key).Data, get[corev1.Secret](t, west, key).Data)

	must(t, east.Delete(t.Context(), claim))
	specs(0)
	awaitGone(t, east, key, &corev1.Secret{})
	awaitGone(t, west, key, &corev1.Secret{})
}

func TestGlobalGroupMovesTogether(t *testing.T) {
	t.Parallel()

	const label = "ramendr.openshift.io/global-vgr"

	apps := []sandbox.App{protect(t, sandbox.App{Name: "ledger"}), protect(t, sandbox.App{Name: "journal"})}
	for _, app := range apps {
		patch(t, east, vrgOf(t, east, app.Key()), `{"metadata":{"labels":{%q:"books"}}}`, label)
		sandbox.Eventually(t, func() error { return differ("label", drpcOf(t, app.Key()).Labels[label], "books") })
	}

	failOver(t, apps[0].Key(), "west")
	awaitStatus(t, apps[0].Key(), ramen.FailingOver, ramen.ProgressionWaitOnGlobalAction)
	awaitCondition(t, apps[0].Key(), "GlobalAction", isFalse, "ConsensusPending", "journal/journal")

	failOver(t, apps[1].Key(), "west")

	for _, app := range apps {
		await(t, app, ramen.FailedOver)
	}
}
