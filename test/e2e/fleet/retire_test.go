package fleet_test

import (
	"errors"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/test/sandbox"
)

// leftOn checks the names of the works and views in a cluster's namespace.
func leftOn(t *testing.T, cluster string, want ...string) func() error {
	return func() error {
		var (
			works workv1.ManifestWorkList
			views view.ManagedClusterViewList
			names []string
		)

		err := errors.Join(hub.List(t.Context(), &works, client.InNamespace(cluster)), hub.List(t.Context(), &views, client.InNamespace(cluster)))
		for _, work := range works.Items {
			names = append(names, work.Name)
		}

		for _, v := range views.Items {
			names = append(names, v.Name)
		}

		return errors.Join(err, equal(want, names))
	}
}

func TestRetiringADeadSiteAndThenALiveOne(t *testing.T) {
	policy := withPolicy(t, "retiring", "0m", sandbox.MetroStorage("retiring"))
	dead := drCluster("east")
	app := protect(t, sandbox.App{Name: "retiring", Class: "retiring", Policy: "retiring", Cluster: "west"})
	foreign := parse(t, `{apiVersion: work.open-cluster-management.io/v1, kind: ManifestWork,
		metadata: {namespace: east, name: foreign, finalizers: [cluster.open-cluster-management.io/manifest-work-cleanup]},
		spec: {workload: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: foreign}}]}}}`)
	create(t, hub, foreign)
	cutOff(t, east)
	must(t, hub.Delete(t.Context(), foreign))

	must(t, hub.Delete(t.Context(), dead))
	eventually(t, has(dead, "DeletionHeld=True/InUse"))
	t.Log("A cluster that is being deleted can still be fenced.")
	create(t, west, fenceClass(t, "retiring", "retiring"))
	eventually(t, func() error { return reread(hub, viewOn("west", "retiring-nfc-mcv")) })
	patch(t, dead, `{"spec": {"clusterFence": "Fenced", "cidrs": ["192.0.2.0/24"]}}`)
	eventually(t, has(dead, "Fenced=True/Fenced"))

	patch(t, policy, `{"metadata": {"annotations": {"drlatch.io/override": "its last DRPC goes next"}}}`)
	must(t, hub.Delete(t.Context(), policy))
	eventually(t, has(policy, "DeletionHeld=True/InUse"))
	remove(t, hub, app.DRPC())
	eventually(t, gone(hub, policy))
	eventually(t, gone(hub, dead))
	eventually(t, leftOn(t, "east", "foreign"))
	must(t, gone(hub, workOn("west", "east-retiring-west-nf-mw"))())

	remove(t, hub, drCluster("west"))
	eventually(t, leftOn(t, "west"))
	must(t, gone(west, &ramen.DRClusterConfig{ObjectMeta: metav1.ObjectMeta{Name: "west"}})())
}

func TestRetiringThePeerOfAFencedClusterFirst(t *testing.T) {
	policy := withPolicy(t, "peer-first", "0m", sandbox.MetroStorage("peer-first"))
	create(t, west, fenceClass(t, "peer-first", "peer-first"))
	eventually(t, func() error { return reread(hub, viewOn("west", "peer-first-nfc-mcv")) })
	fenced, fence := drCluster("east"), networkFence(t, "network-fence-peer-first-east")
	patch(t, fenced, `{"spec": {"clusterFence": "Fenced", "cidrs": ["192.0.2.0/24"]}}`)
	eventually(t, has(fenced, "Fenced=True/Fenced"))

	remove(t, hub, policy)
	remove(t, hub, drCluster("west"))
	must(t, west.Get(t.Context(), client.ObjectKeyFromObject(fence), fence))
	remove(t, hub, fenced)
	must(t, gone(west, fence)())
	eventually(t, leftOn(t, "west"))
}
