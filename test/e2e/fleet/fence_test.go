package fleet_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

// settleTime is how long the stand-ins get to carry out a wrong write. They answer in milliseconds.
const settleTime = 500 * time.Millisecond

// withMetro creates a Metro policy, and returns east's DRCluster with all that fencing it takes.
func withMetro(t *testing.T, name string) *ramen.DRCluster {
	t.Helper()
	withPolicy(t, name, "0m", sandbox.MetroStorage(name))

	cluster := drCluster("east")
	patch(t, cluster, `{"spec": {"cidrs": ["192.0.2.0/24"]}, "metadata": {"annotations": {
		"drcluster.ramendr.openshift.io/storage-driver": "csi.example.com",
		"drcluster.ramendr.openshift.io/storage-secret-name": "keys",
		"drcluster.ramendr.openshift.io/storage-secret-namespace": "storage",
		"drcluster.ramendr.openshift.io/storage-clusterid": "pool"}}}`)
	t.Cleanup(func() {
		ask(t, cluster, "ManuallyUnfenced")
		eventually(t, has(cluster, "Clean=True/Clean"))
		patch(t, cluster, `{"spec": {"cidrs": null, "clusterFence": null}}`)
	})

	return cluster
}

func ask(t *testing.T, cluster *ramen.DRCluster, state string) {
	t.Helper()
	patch(t, cluster, `{"spec": {"clusterFence": "`+state+`"}}`)
}

func networkFence(t *testing.T, name string) *unstructured.Unstructured {
	t.Helper()

	return parse(t, `{apiVersion: csiaddons.openshift.io/v1alpha1, kind: NetworkFence, metadata: {name: `+name+`}}`)
}

func fenceClass(t *testing.T, name, storageName string) *unstructured.Unstructured {
	t.Helper()

	storage := sandbox.MetroStorage(storageName)

	return parse(t, `{apiVersion: csiaddons.openshift.io/v1alpha1, kind: NetworkFenceClass, spec: {provisioner: `+storage.Provisioner()+`},
		metadata: {name: `+name+`, annotations: {ramendr.openshift.io/storageid: "other,`+storage.StorageID+`"}}}`)
}

// fenceOnWest checks the spec of a NetworkFence, and that the storage has carried it out.
func fenceOnWest(t *testing.T, name, spec, message string) func() error {
	return func() error {
		fence := networkFence(t, name)
		err := west.Get(t.Context(), client.ObjectKeyFromObject(fence), fence)
		said, _, _ := unstructured.NestedString(fence.Object, "status", "message")
		want := parse(t, `{kind: NetworkFence, spec: `+spec+`}`)

		return errors.Join(err, equal(want.Object["spec"], fence.Object["spec"]), equal(message, said))
	}
}

func TestADeadSiteIsFencedByItsAnnotations(t *testing.T) {
	cluster := withMetro(t, "annotated")
	cutOff(t, east)

	heal := west.Site.FailFences("")
	defer heal()

	ask(t, cluster, "Fenced")
	eventually(t, has(cluster, "Fenced=False/FenceError"))

	if message := messageOf(cluster.Status.Conditions, "Fenced"); !strings.Contains(message, "the storage does not answer") {
		t.Errorf("the condition lacks the storage's words: %s", message)
	}

	heal()
	eventually(t, has(cluster, "Fenced=True/Fenced", "Clean=False/Fenced"))
	must(t, equal(ramen.Fenced, cluster.Status.Phase))
	must(t, fenceOnWest(t, "network-fence-east", `{fenceState: Fenced, cidrs: [192.0.2.0/24], driver: csi.example.com,
		secret: {name: keys, namespace: storage}, parameters: {clusterID: pool}}`, "fencing operation successful")())

	thaw := west.Site.FreezeStorage("")
	defer thaw()

	ask(t, cluster, "Unfenced")
	eventually(t, has(cluster, "Fenced=Unknown/Unfencing"))
	stays(t, sandbox.DRClusterController, cluster, has(cluster, "Fenced=Unknown/Unfencing"))
	thaw()
	eventually(t, has(cluster, "Fenced=False/Clean", "Clean=True/Clean"))
	must(t, errors.Join(equal(ramen.Unfenced, cluster.Status.Phase), gone(west, networkFence(t, "network-fence-east"))(),
		gone(hub, workOn("west", "east-west-nf-mw"))(), gone(hub, viewOn("west", "network-fence-east-nf-mcv"))()))

	ask(t, cluster, "ManuallyFenced")
	eventually(t, has(cluster, "Fenced=True/Fenced"))
	must(t, gone(hub, workOn("west", "east-west-nf-mw"))())
}

func TestAStaleViewIsNoFence(t *testing.T) {
	cluster := withMetro(t, "classes")
	for _, name := range []string{"block", "file"} {
		create(t, west, fenceClass(t, name, "classes"))
		eventually(t, func() error { return reread(hub, viewOn("west", name+"-nfc-mcv")) })
	}

	ask(t, cluster, "Fenced")
	eventually(t, has(cluster, "Fenced=True/Fenced"))
	must(t, errors.Join(reread(hub, workOn("west", "east-block-west-nf-mw")), reread(hub, workOn("west", "east-file-west-nf-mw")),
		gone(hub, workOn("west", "east-west-nf-mw"))()))

	fileFence := func(state, message string) func() error {
		return fenceOnWest(t, "network-fence-file-east", `{fenceState: `+state+`, cidrs: [192.0.2.0/24], networkFenceClassName: file}`, message)
	}

	t.Log("One of two views stays at the first fence, while that is lifted and a second is ordered.")

	thawView := west.Site.FreezeViews("network-fence-file")
	defer thawView()

	ask(t, cluster, "Unfenced")
	eventually(t, fileFence("Unfenced", "unfencing operation successful"))
	eventually(t, has(cluster, "Fenced=Unknown/Unfencing"))

	thawStorage := west.Site.FreezeStorage("file")
	defer thawStorage()

	ask(t, cluster, "Fenced")
	eventually(t, fileFence("Fenced", "unfencing operation successful"))
	eventually(t, has(cluster, "Fenced=False/Fencing"))
	stays(t, sandbox.DRClusterController, cluster, has(cluster, "Fenced=False/Fencing"))
	thawView()
	eventually(t, func() error {
		fresh := viewOn("west", "network-fence-file-east-nf-mcv")

		return errors.Join(reread(hub, fresh), equal(true, strings.Contains(string(fresh.Status.Result.Raw), "unfencing operation")))
	})
	stays(t, sandbox.DRClusterController, cluster, has(cluster, "Fenced=False/Fencing"))
	thawStorage()
	eventually(t, has(cluster, "Fenced=True/Fenced"))

	heal := west.Site.FailViews("network-fence-block")
	defer heal()

	eventually(t, has(cluster, "Fenced=Unknown/FenceUnconfirmed"))
}
