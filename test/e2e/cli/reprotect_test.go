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
	kubectl(t, "wait", "--for=delete", "drpc/grown", "-n", "grown", "--timeout=30s")
	drlatch(t, "reprotect grown -n grown").expect(1, "no file grown.grown.drpc.yaml to resume from")
	drlatch(t, reprotect+" --kubeconfig="+otherHub(t).Kubeconfig).expect(1,
		"was saved under a DRPolicy regional that this cluster does not have")
	drlatch(t, reprotect+" --timeout 30s").expect(0, "Resuming", "enabling DR on west", "grown/grown is protected again on west")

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
	kubectl(t, "wait", "drpolicy/"+sandbox.Policy, "--timeout=30s",
		`--for=jsonpath={.status.async.peerClasses[?(@.storageClassName=="`+class+`")].storageClassName}`)
}
