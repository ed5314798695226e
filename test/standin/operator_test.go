package standin_test

import (
	"slices"
	"testing"

	"github.com/johannesboyne/gofakes3"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

var (
	native  = ramen.PeerClass{StorageClassName: "block", StorageID: []string{"block-east"}, ReplicationID: "block-mirror"}
	volSync = ramen.PeerClass{StorageClassName: "files", StorageID: []string{"files-east"}}
)

func newVRG(name string, role ramen.ReplicationState, classes ...ramen.PeerClass) *ramen.VolumeReplicationGroup {
	return &ramen.VolumeReplicationGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name},
		Spec: ramen.VolumeReplicationGroupSpec{
			ReplicationState: role, S3Profiles: []string{east.S3.Profile},
			Async: &ramen.VRGAsyncSpec{SchedulingInterval: sandbox.Interval, PeerClasses: classes},
		},
	}
}

func awaitCondition(t *testing.T, vrg *ramen.VolumeReplicationGroup, kind, text string) {
	t.Helper()
	await(t, east, vrg, func() bool {
		return vrg.Status.ObservedGeneration == vrg.Generation && says(vrg.Status.Conditions, kind, text)
	})
}

func stored(t *testing.T, vrg *ramen.VolumeReplicationGroup) int {
	t.Helper()

	folder := &gofakes3.Prefix{HasPrefix: true, Prefix: vrg.Namespace + "/"}
	list, err := east.S3.Backend.ListBucket(east.S3.Bucket, folder, gofakes3.ListBucketPage{})
	sandbox.Must(t, err)

	return len(list.Contents)
}

func TestClusterConfigListsLabelledClasses(t *testing.T) {
	t.Parallel()

	config := &ramen.DRClusterConfig{ObjectMeta: metav1.ObjectMeta{Name: "east"}, Spec: ramen.DRClusterConfigSpec{ClusterID: "id"}}
	create(t, east, config)
	await(t, east, config, func() bool {
		return slices.Equal(config.Status.StorageClasses, []string{"block", "files"}) &&
			slices.Equal(config.Status.VolumeReplicationClasses, []string{"block"})
	})
}

func TestAnUnknownClassStallsTheVRG(t *testing.T) {
	t.Parallel()

	vrg := newVRG("stall", ramen.Primary, native)
	create(t, east, standin.Claim("stall", "data", "files"), vrg)
	awaitCondition(t, vrg, "DataReady", "False/Error")

	if pvc := vrg.Status.ProtectedPVCs[0]; pvc.StorageClassName != nil || !says(pvc.Conditions, "DataReady", "Unknown/PeerClassNotFound") {
		t.Errorf("got %+v", pvc)
	}

	edit(t, east, vrg, func() { vrg.Spec.Async.PeerClasses = []ramen.PeerClass{native, volSync} })
	awaitCondition(t, vrg, "DataProtected", "pre-shared key")
	awaitCondition(t, vrg, "DataReady", "False/Progressing")
	create(t, east, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "stall", Name: "stall-vs-secret"}})
	awaitCondition(t, vrg, "DataProtected", "True/DataProtected")
}

func TestRelocationWaitsForTheWorkloadAndRestoresItsPVCs(t *testing.T) {
	t.Parallel()

	pvc, pod, vrg := standin.Claim("move", "data", "block"), standin.Pod("move", "data"), newVRG("move", ramen.Primary, native)
	create(t, east, pvc, pod, vrg)
	awaitCondition(t, vrg, "ClusterDataProtected", "True/Uploaded")

	if got := stored(t, vrg); got != 3 {
		t.Errorf("S3 holds %d objects, want the VRG, a PV and a PVC", got)
	}

	edit(t, east, vrg, func() { vrg.Spec.ReplicationState, vrg.Spec.Action = ramen.Secondary, ramen.VRGActionRelocate })
	awaitCondition(t, vrg, "DataReady", "in use")
	remove(t, east, pod)
	awaitCondition(t, vrg, "DataReady", "not deleted")
	remove(t, east, pvc)
	await(t, east, vrg, func() bool { return vrg.Status.State == ramen.SecondaryState })

	edit(t, east, vrg, func() { vrg.Spec.ReplicationState = ramen.Primary })
	awaitCondition(t, vrg, "DataReady", "True/Ready")
	remove(t, east, vrg)
	awaitPresent(t, east, standin.Claim("move", "data", ""))

	if got := stored(t, vrg); got != 0 {
		t.Errorf("S3 still holds %d objects", got)
	}
}

func TestDeletionHangsOnADeadStoreAndAnOlderOperatorDeletesPVCs(t *testing.T) {
	east.Site.SetOlderOperator(true)
	defer east.Site.SetOlderOperator(false)

	pvc, vrg := standin.Claim("older", "data", "block"), newVRG("older", ramen.Primary, native)
	create(t, east, pvc, vrg)
	awaitCondition(t, vrg, "ClusterDataProtected", "True/Uploaded")

	east.S3.Kill()
	sandbox.Must(t, east.Delete(t.Context(), vrg))
	awaitGone(t, east, pvc)
	await(t, east, vrg, func() bool { return vrg.DeletionTimestamp != nil })
	sandbox.Must(t, east.S3.Restore(t.Context()))
	awaitGone(t, east, vrg)
}

func TestTheDeployerFollowsTheDecision(t *testing.T) {
	t.Parallel()

	pvc := standin.Claim("follow", "data", "block")
	decision := &clusterv1beta1.PlacementDecision{ObjectMeta: metav1.ObjectMeta{
		Namespace: "follow", Name: "app-decision-1", Labels: map[string]string{clusterv1beta1.PlacementLabel: "app"},
	}}
	create(t, hub, standin.Application("follow", "app", pvc), decision)

	place := func(cluster string) {
		decision.Status.Decisions = []clusterv1beta1.ClusterDecision{{ClusterName: cluster}}
		sandbox.Must(t, hub.Status().Update(t.Context(), decision))
	}
	place("east")
	awaitPresent(t, east, pvc)
	place("west")
	awaitGone(t, east, pvc)
}
