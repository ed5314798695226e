package fleet_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drlatch/drlatch/test/sandbox"
)

// What Ramen's hub leaves of a fence, and how it spells a DRClusterConfig.
const (
	upstreamFenceWork = `{apiVersion: work.open-cluster-management.io/v1, kind: ManifestWork,
		metadata: {namespace: west, name: east-west-nf-mw, labels: {app: NF},
			annotations: {drcluster.ramendr.openshift.io/drcluster-name: east}},
		spec: {workload: {manifests: [{apiVersion: csiaddons.openshift.io/v1alpha1, kind: NetworkFence,
			metadata: {name: network-fence-east, creationTimestamp: null}, status: {},
			spec: {networkFenceClassName: "", driver: csi.example.com, fenceState: Fenced, cidrs: [192.0.2.0/24],
				secret: {name: keys, namespace: storage}, parameters: {clusterID: pool}}}]}}}`
	upstreamFenceView = `{apiVersion: view.open-cluster-management.io/v1beta1, kind: ManagedClusterView,
		metadata: {namespace: west, name: network-fence-east-nf-mcv, annotations: {drcluster.ramendr.openshift.io/drcluster-name: east}},
		spec: {scope: {apiGroup: csiaddons.openshift.io, version: v1alpha1, kind: NetworkFence, name: network-fence-east}}}`
	upstreamConfig = `{"spec": {"workload": {"manifests": [{"apiVersion": "ramendr.openshift.io/v1alpha1", "kind": "DRClusterConfig",
		"metadata": {"name": "east", "creationTimestamp": null}, "status": {},
		"spec": {"clusterID": %q, "replicationSchedules": ["1h", "0m"]}}]}}}`
)

// awaitReconciles waits until the leader has looked at both clusters and at each policy.
func awaitReconciles(t *testing.T, policies ...string) {
	t.Helper()

	for _, name := range []string{"east", "west"} {
		must(t, operator.AwaitReconcile(t.Context(), sandbox.DRClusterController, drCluster(name)))
		must(t, operator.AwaitReconcile(t.Context(), sandbox.FanoutController, drCluster(name)))
	}

	for _, name := range policies {
		must(t, operator.AwaitReconcile(t.Context(), sandbox.DRPolicyController, sandbox.DRPolicy(name, "", "", "")))
	}
}

func noWrites(since time.Time, matter func(sandbox.Request) bool) func() error {
	return func() error {
		writes, err := hub.Writes(since)

		writes = slices.DeleteFunc(writes, func(r sandbox.Request) bool { return !matter(r) })
		if len(writes) > 0 {
			return fmt.Errorf("needless writes: %v", writes)
		}

		return err
	}
}

func stopWhenSettled(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		return errors.Join(
			has(drCluster("east"), "S3ProfilesDelivered=True/Delivered")(),
			has(drCluster("west"), "S3ProfilesDelivered=True/Delivered")(),
			noWrites(time.Now().Add(-settleTime), func(sandbox.Request) bool { return true })())
	})
	must(t, operator.Stop(t.Context()))
}

func TestTakeoverAndRestartWriteNothing(t *testing.T) {
	cluster := withMetro(t, "takeover")
	second := sandbox.DRPolicy("takeover-second", "1h", "east", "west")
	create(t, hub, second)
	eventually(t, has(second, "PeerClassesDiscovered=True/Succeeded"))

	stopWhenSettled(t)
	ask(t, cluster, "Fenced")
	must(t, hub.EnsureCreated(t.Context(), parse(t, upstreamFenceWork), parse(t, upstreamFenceView)))
	patch(t, workOn("east", "drcconfig-mw"), fmt.Sprintf(upstreamConfig, second.Status.Sync.PeerClasses[0].ClusterIDs[0]))
	patch(t, viewOn("east", "east-drcconfig-mcv"), `{"metadata": {"annotations": {"drpolicy.ramendr.openshift.io": null}}}`)

	start := time.Now()

	must(t, operator.Restart(t.Context()))
	eventually(t, has(cluster, "Fenced=True/Fenced", "Validated=True/Succeeded", "S3Reachable=True/Reachable"))
	eventually(t, has(drCluster("west"), "Validated=True/Succeeded", "S3Reachable=True/Reachable"))
	eventually(t, has(second, "PeerClassesDiscovered=True/Succeeded"))
	awaitReconciles(t, "takeover", second.Name)
	sandbox.Consistently(t, settleTime, noWrites(start, func(r sandbox.Request) bool {
		return r.Object.Resource == "manifestworks" || r.Object.Resource == "managedclusterviews"
	}))

	stopWhenSettled(t)

	start = time.Now()

	must(t, operator.Restart(t.Context()))
	awaitReconciles(t, "takeover", second.Name)
	// Taking the lease leaves an event.
	sandbox.Consistently(t, settleTime, noWrites(start, func(r sandbox.Request) bool {
		return r.Object.Resource != "events" || r.Object.Namespace != sandbox.RamenNamespace
	}))

	ask(t, cluster, "Unfenced")
	eventually(t, has(cluster, "Clean=True/Clean"))
	must(t, gone(west, networkFence(t, "network-fence-east"))())
}
