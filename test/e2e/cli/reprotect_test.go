package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

func claimUID(t *testing.T, cluster string, app sandbox.App) types.UID {
	t.Helper()

	var claim corev1.PersistentVolumeClaim
	sandbox.Must(t, box.Cluster(cluster).Get(t.Context(), client.ObjectKey{Namespace: app.Name, Name: "data"}, &claim))

	if claim.DeletionTimestamp != nil {
		t.Fatal("the PVC is being deleted")
	}

	return claim.UID
}

func TestReprotectAfterAFailoverAndAnInterruption(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sandbox.AddStorage(t.Context(), sandbox.VolSyncStorage("growing"), box.Clusters...))
	eventuallyOffered(t, "growing")
	app := protect(t, sandbox.App{Name: "grown", Class: "growing"})
	drlatch(t, "failover grown -n grown --yes").expect(0)
	sandbox.Must(t, box.AwaitPhase(t.Context(), app, ramen.FailedOver))
	claim := claimUID(t, "west", app)

	// This operator deletes the PVCs of a VRG that lacks do-not-delete-pvc.
	box.Cluster("west").Site.SetOlderOperator(true)
	defer box.Cluster("west").Site.SetOlderOperator(false)

	sandbox.Must(t, sandbox.AddStorage(t.Context(), sandbox.NativeStorage("growing"), box.Clusters...))
	eventually(t, "status grown -n grown", 0, "the policy now offers async native VolumeReplication", "drlatch reprotect grown -n grown")

	file := filepath.Join(t.TempDir(), "saved.yaml")
	reprotect := "reprotect grown -n grown --file " + file
	drlatch(t, reprotect).expect(1,
		"Class growing changes from async VolSync with snapshots to async native VolumeReplication",
		"It is unprotected meanwhile", "nothing was changed")
	drlatch(t, reprotect+"/no/such/folder --yes").expect(1, "saving the DRPC")

	if drpcOf(t, app).DeletionTimestamp != nil {
		t.Fatal("DR was disabled with nothing saved")
	}

	thaw := box.Cluster("west").Site.FreezeWorks("grown-grown-vrg")
	defer thaw()

	drlatch(t, reprotect+" --yes --timeout 1s").expect(1, "timed out", "To resume:", "drlatch "+reprotect)
	thaw()
	kubectl(t, "wait", "--for=delete", "drpc/grown", "-n", "grown", "--timeout=2m")
	drlatch(t, "reprotect grown -n grown").expect(1, "no file grown.grown.drpc.yaml to resume from")
	drlatch(t, reprotect+" --kubeconfig="+otherHub(t).Kubeconfig).expect(1,
		"was saved under a DRPolicy regional that this cluster does not have")
	drlatch(t, reprotect+" --timeout 2m").expect(0, "Resuming", "enabling DR on west", "grown/grown is protected again on west")

	eventually(t, "status -n grown --check", 0, "grown west Deployed native")

	if claimUID(t, "west", app) != claim {
		t.Error("the PVC was replaced")
	}

	if _, err := os.Stat(file); !os.IsNotExist(err) {
		t.Errorf("the file is left: %v", err)
	}
}

func eventuallyOffered(t *testing.T, class string) {
	t.Helper()
	kubectl(t, "wait", "drpolicy/"+sandbox.Policy, "--timeout=2m",
		`--for=jsonpath={.status.async.peerClasses[?(@.storageClassName=="`+class+`")].storageClassName}`)
}

func TestReprotectingManyKeepsToTheLimit(t *testing.T) {
	t.Parallel()

	ctx, folder := t.Context(), t.TempDir()
	sandbox.Must(t, sandbox.AddStorage(ctx, sandbox.VolSyncStorage("rising"), box.Clusters...))
	eventuallyOffered(t, "rising")

	apps := []sandbox.App{
		{Name: "wave-a", Class: "rising"}, {Name: "wave-b", Class: "rising"}, {Name: "wave-c"}, {Name: "wave-d", Class: "rising"},
	}
	for _, app := range apps {
		drpc := app.DRPC()
		drpc.Labels = map[string]string{"wave": "1"}

		sandbox.Must(t, box.CreateApp(ctx, app))
		sandbox.Must(t, box.Hub.Create(ctx, drpc))
	}

	uids := map[string]types.UID{}

	for _, app := range apps {
		sandbox.Must(t, box.AwaitPhase(ctx, app, ramen.Deployed))
		uids[app.Name] = drpcOf(t, app).UID
	}

	kubectl(t, "label", "drpc", "wave-d", "-n", "wave-d", "kustomize.toolkit.fluxcd.io/name=dr")
	sandbox.Must(t, sandbox.AddStorage(ctx, sandbox.NativeStorage("rising"), box.Clusters...))
	eventually(t, "status -A -l wave=1 -o wide", 0, "yes (needs reprotect) wave-b", "drlatch reprotect -l wave=1 -A")

	reprotect := func(flags string) result {
		cmd := command(t, "reprotect -l wave=1 -A --yes "+flags)
		cmd.Dir = folder

		return run(t, cmd)
	}

	thaw := box.Cluster("east").Site.FreezeWorks("wave-a-wave-a-vrg")
	defer thaw()

	reprotect("--timeout 1s").expect(1, "2 applications will be unprotected, 1 at a time", "wave-a/wave-a may be unprotected",
		"Left as they were: 1 more application", "Flux applies its DRPC, and would put the old one back")

	if drpcOf(t, apps[1]).DeletionTimestamp != nil {
		t.Fatal("a second application was left unprotected")
	}

	thaw()
	kubectl(t, "wait", "--for=delete", "drpc/wave-a", "-n", "wave-a", "--timeout=2m")
	reprotect("--timeout 2m --max-unprotected 3 --gitops-paused").expect(0, "Resuming the reprotection of wave-a/wave-a",
		"wave-a/wave-a is protected again", "wave-b/wave-b is protected again", "Before you resume Flux", "preferredCluster: east")
	reprotect("").expect(0, "None of 4 applications needs to be reprotected")

	for _, app := range apps {
		if replaced := drpcOf(t, app).UID != uids[app.Name]; replaced != (app.Class == "rising") {
			t.Errorf("%s: replaced is %t", app.Name, replaced)
		}
	}
}

func TestReprotectTakesAChangedDRPC(t *testing.T) {
	t.Parallel()

	app, file := protect(t, sandbox.App{Name: "edited"}), filepath.Join(t.TempDir(), "drpc.yaml")
	claim := claimUID(t, "east", app)
	write := func(spec string) {
		sandbox.Must(t, os.WriteFile(file, []byte("apiVersion: ramendr.openshift.io/v1alpha1\nkind: DRPlacementControl\n"+
			"metadata: {name: edited, namespace: edited}\n"+
			"spec: {placementRef: {kind: Placement, name: edited}, preferredCluster: west, "+spec+"}\n"), 0o600))
	}

	write("drPolicyRef: {name: regional}, pvcSelector: {matchLables: {app: edited}}")
	drlatch(t, "reprotect --yes -f "+file).expect(1, "so it was not disabled", "matchLables")
	write("drPolicyRef: {name: hourly}, pvcSelector: {}")
	drlatch(t, "reprotect --yes -f "+file).expect(1, `there is no DRPolicy "hourly"`)

	write("drPolicyRef: {name: second}, pvcSelector: {}")
	sandbox.Must(t, box.Hub.Create(t.Context(), sandbox.DRPolicy("second", sandbox.Interval, "east", "west")))
	eventually(t, "reprotect --dry-run -f "+file, 0, "Class block keeps", "Its policy changes from regional to second")
	drlatch(t, "reprotect --yes --timeout 2m -f "+file).expect(0, `selector changes from "app=edited" to ""`, "protected again on east")

	if spec := drpcOf(t, app).Spec; spec.DRPolicyRef.Name != "second" || spec.PreferredCluster != "east" || claimUID(t, "east", app) != claim {
		t.Errorf("got %+v, or the PVC was replaced", spec)
	}
}
