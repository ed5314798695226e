package guard

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

// TestLatch plays what upstream does to a VRG's spec. This plays the rest of its writes, on objects that are all wrong.
func TestUpstreamsBookkeepingPasses(t *testing.T) {
	const (
		agentOnHub      = "system:open-cluster-management:east:agent"
		clusterOperator = "system:serviceaccount:ramen-system:ramen-dr-cluster-operator"
		backup          = "metadata: {labels: {" + wire.LabelBackup + ": ramen}}"
	)

	vrg := writes.VRG("spec: {replicationState: Primary, s3Profiles: [gone]}", writes.Async(writes.FastNative, writes.FastVolSync))
	faulty := writes.Profiles(writes.Profile("east", "s3Bucket: ''"), writes.Profile("east", ""))
	rewritten := writes.Config("maxConcurrentReconciles: 50\n" + faulty).With("metadata: null").String()
	hold := func(finalizer string) string { return "metadata: {finalizers: [" + finalizer + "]}" }

	const release = "metadata: {finalizers: null}"

	plays := []struct {
		user    string
		object  writes.Object
		patches []string
	}{
		{writes.Hub, writes.Config(faulty), []string{backup, rewritten}},
		{clusterOperator, writes.Config(faulty, writes.OnCluster), []string{rewritten}},
		{writes.Hub, writes.DRCluster("east", "spec: {cidrs: [x]}"), []string{backup, hold(wire.FinalizerDRCluster), release}},
		{writes.Hub, writes.DRPolicy("spec: {drClusters: [east, east]}"), []string{backup, hold(wire.FinalizerDRPolicy), release}},
		{writes.Hub, writes.DRPC("shop", "spec: {action: Relocate, preferredCluster: null, failoverCluster: north}"), []string{
			backup, hold(wire.FinalizerDRPC), writes.Annotate(wire.AnnotationAppNamespace, "shop"),
			writes.Annotate(wire.AnnotationLastCluster, "east"), "metadata: {labels: {" + wire.LabelGlobalGroup + ": a}}", release,
		}},
		{agentOnHub, writes.Work(vrg), []string{hold(wire.FinalizerWork), release}},
		{writes.Hub, writes.Work().Named("east", "shop-shop-ns-mw"), []string{"spec: {deleteOption: {propagationPolicy: Orphan}}"}},
		{writes.Agent, vrg, []string{"metadata: {ownerReferences: [{apiVersion: v1, kind: AppliedManifestWork, name: a, uid: b}]}"}},
		{clusterOperator, vrg.Named("shop", "other"), []string{hold(wire.FinalizerVRG), release}},
	}

	// They were there before the guard was.
	sandbox.Must(t, operator.Stop(t.Context()))

	for _, play := range plays {
		given(t, play.object)
	}

	sandbox.Must(t, operator.Restart(t.Context()))

	for _, play := range plays {
		user, object := as(t, play.user), play.object.Unstructured()

		for _, patch := range play.patches {
			got := user.do(object, func() error {
				return user.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, writes.Parse(patch)))
			})
			if err := got.is("", ""); err != nil {
				t.Errorf("%s on %s: %v", patch, play.object.Key(), err)
			}
		}
	}

	sandbox.Must(t, as(t, writes.Hub).remove(t.Context(), writes.Work(vrg)).is("", ""))
	sandbox.Must(t, as(t, writes.Agent).remove(t.Context(), vrg).is("", ""))
}
