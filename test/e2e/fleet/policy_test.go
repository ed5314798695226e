package fleet_test

import (
	"errors"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func TestPeerClassesFollowTheClusters(t *testing.T) {
	thaw := west.Site.FreezeViews("drcconfig")
	defer thaw()

	withStorage(t, sandbox.VolSyncStorage("files"))

	policy := sandbox.DRPolicy("discovery", "7m", "east", "west")
	create(t, hub, policy)
	eventually(t, has(policy, "Validated=True/Succeeded", "PeerClassesDiscovered=False/WaitingForClasses"))
	thaw()

	want := ramen.PeerClass{
		StorageClassName: "files", StorageID: []string{"files-east", "files-west"},
		ClusterIDs: []string{standin.ClusterID("east"), standin.ClusterID("west")},
	}
	listed := func() error {
		err := has(policy, "PeerClassesDiscovered=True/Succeeded")()

		return errors.Join(err, equal([]ramen.PeerClass{want}, policy.Status.Async.PeerClasses))
	}
	eventually(t, listed)

	t.Log("Storage gains group snapshots, and then native replication.")

	groupSnapshots := sb.CRD("VolumeGroupSnapshotClass")
	groupSnapshots.Name = "volumegroupsnapshots." + groupSnapshots.Spec.Group

	groupSnapshots.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: "VolumeGroupSnapshot", Plural: "volumegroupsnapshots"}
	for _, c := range sb.Clusters {
		must(t, c.InstallCRD(t.Context(), groupSnapshots.DeepCopy()))
		create(t, c, parse(t, `{apiVersion: groupsnapshot.storage.k8s.io/v1, kind: VolumeGroupSnapshotClass, deletionPolicy: Delete,
			metadata: {name: files, labels: {ramendr.openshift.io/storageid: files-`+c.Name+`}},
			driver: `+sandbox.VolSyncStorage("files").Provisioner()+`}`))
	}

	want.Grouping = true

	eventually(t, listed)

	for _, c := range sb.Clusters {
		create(t, c, standin.Storage{Name: "files", StorageID: "files-" + c.Name, ReplicationID: "mirror", Interval: "7m"}.Objects()[1])
	}

	want.Grouping, want.ReplicationID = false, "mirror"

	eventually(t, listed)

	t.Log("The policy names the label that the StorageClasses lack for that, until they have it.")

	const label = "ramendr.openshift.io/replicationid=mirror"

	must(t, has(policy, "StorageClassesLabeled=False/ReplicationIDMissing")())

	if message := messageOf(policy.Status.Conditions, "StorageClassesLabeled"); !strings.Contains(message, "files on west needs "+label) {
		t.Errorf("the message is %q", message)
	}

	for _, c := range sb.Clusters {
		_, err := c.Kubectl(t.Context(), "label", "storageclass", "files", label)
		must(t, err)
	}

	eventually(t, func() error {
		return errors.Join(reread(hub, policy), equal(nil, meta.FindStatusCondition(policy.Status.Conditions, "StorageClassesLabeled")))
	})

	t.Log("While one view fails, not even a class that is known to be gone changes the list.")

	heal := west.Site.FailViews("files-sc")
	defer heal()

	eventually(t, has(policy, "PeerClassesDiscovered=True/LastKnown"))
	remove(t, east, sandbox.VolSyncStorage("files").Objects()[0])
	eventually(t, gone(hub, viewOn("east", "files-sc-mcv")))
	must(t, offers(policy, "files")())
	heal()
	eventually(t, has(policy, "PeerClassesDiscovered=True/NoPeerClasses"))
	must(t, offers(policy)())
}

func TestPoliciesAreValidatedAndShipTheirIntervals(t *testing.T) {
	hourly := withPolicy(t, "a-hourly", "1h", sandbox.VolSyncStorage("shipped"))
	cluster := drCluster("east")
	eventually(t, has(cluster, "Validated=True/Succeeded", "Fenced=False/Clean", "Clean=True/Clean"))

	backup := map[string]string{"cluster.open-cluster-management.io/backup": "ramen"}
	must(t, errors.Join(
		equal(backup, cluster.Labels), equal([]string{"drclusters.ramendr.openshift.io/ramen"}, cluster.Finalizers),
		equal(backup, hourly.Labels), equal([]string{"drpolicies.ramendr.openshift.io/ramen"}, hourly.Finalizers)))

	elsewhere, metro := sandbox.DRPolicy("b-elsewhere", "1d", "east", "north"), sandbox.DRPolicy("c-metro", "", "east", "west")
	create(t, hub, elsewhere, metro)
	eventually(t, has(elsewhere, "Validated=False/DRClusterNotFound"))
	eventually(t, has(metro, "Validated=False/DRPolicyConflictFound"))

	schedules := func(want ...string) func() error {
		return func() error {
			config := &ramen.DRClusterConfig{ObjectMeta: metav1.ObjectMeta{Name: "east"}}
			err := reread(east, config)

			return errors.Join(err, equal(ramen.DRClusterConfigSpec{ClusterID: standin.ClusterID("east"), ReplicationSchedules: want}, config.Spec))
		}
	}
	eventually(t, schedules("1d", "1h"))

	patch(t, hourly, `{"spec": {"networkMappingRef": {"name": "subnets"}}}`)
	eventually(t, has(hourly, "SpecImplemented=False/NotImplemented", "Validated=True/Succeeded"))

	remove(t, hub, elsewhere)
	eventually(t, schedules("1h"))
	remove(t, hub, hourly)
	eventually(t, has(metro, "Validated=True/Succeeded"))
}
