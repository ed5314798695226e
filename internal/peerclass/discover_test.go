package peerclass_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/peerclass"
)

// classOn returns a class of the given storage. Labels are pairs of a key,
// less Ramen's prefix, and a value.
func classOn(storageID, name string, labels ...string) peerclass.Class {
	class := peerclass.Class{
		Name: name, Provisioner: "csi.example.com", Interval: "1h",
		Labels: map[string]string{"ramendr.openshift.io/storageid": storageID},
	}
	for i := 0; i < len(labels); i += 2 {
		class.Labels["ramendr.openshift.io/"+labels[i]] = labels[i+1]
	}

	return class
}

// offer changes the inventory of a cluster, whose storage ID is its cluster ID.
type offer func(*peerclass.Inventory)

func storageLabel(key, value string) offer {
	return func(i *peerclass.Inventory) { i.Storage[0].Labels["ramendr.openshift.io/"+key] = value }
}

func snapshotClass(i *peerclass.Inventory) {
	i.Snapshot = append(i.Snapshot, classOn(i.ClusterID, "snap"))
}

func groupSnapshotClass(i *peerclass.Inventory) {
	i.GroupSnapshot = append(i.GroupSnapshot, classOn(i.ClusterID, "group-snap"))
}

func replicationClass(id string) offer {
	return func(i *peerclass.Inventory) {
		i.Replication = append(i.Replication, classOn(i.ClusterID, "vrc-"+id, "replicationid", id))
	}
}

func groupClass(id string, labels ...string) offer {
	return func(i *peerclass.Inventory) {
		class := classOn(i.ClusterID, "vgrc-"+id, append(labels, "groupreplicationid", id)...)
		i.GroupReplication = append(i.GroupReplication, class)
	}
}

func inventoryOf(id string, offers ...[]offer) peerclass.Inventory {
	inventory := peerclass.Inventory{ClusterID: id, Storage: []peerclass.Class{classOn(id, "fast")}}

	for _, group := range offers {
		for _, apply := range group {
			apply(&inventory)
		}
	}

	return inventory
}

func TestDiscoverAsyncEntries(t *testing.T) {
	offloaded := storageLabel("offloaded", "")

	tests := map[string]struct {
		both, east, west []offer
		want             *ramen.PeerClass
	}{
		"no mechanism":          {},
		"snapshots":             {both: []offer{snapshotClass}, want: &ramen.PeerClass{}},
		"snapshots on one side": {east: []offer{snapshotClass}},
		"group snapshots alone": {both: []offer{groupSnapshotClass}, want: &ramen.PeerClass{Grouping: true}},
		"group snapshots on one side": {
			both: []offer{snapshotClass}, west: []offer{groupSnapshotClass}, want: &ramen.PeerClass{},
		},
		"replication wins over snapshots": {
			both: []offer{snapshotClass, groupSnapshotClass, replicationClass("r")}, want: &ramen.PeerClass{ReplicationID: "r"},
		},
		"replication with a group": {
			both: []offer{replicationClass("r"), groupClass("g", "global", "true")},
			want: &ramen.PeerClass{ReplicationID: "r", GroupReplicationID: "g", Grouping: true},
		},
		"a group without replication": {both: []offer{groupClass("g"), snapshotClass}, want: &ramen.PeerClass{}},
		"different replication IDs": {
			both: []offer{snapshotClass}, east: []offer{replicationClass("r")}, west: []offer{replicationClass("other")},
			want: &ramen.PeerClass{},
		},
		"the first common ID by class name": {
			both: []offer{replicationClass("c"), replicationClass("b")}, east: []offer{replicationClass("a")},
			want: &ramen.PeerClass{ReplicationID: "b"},
		},
		"an interval in another spelling": {
			both: []offer{replicationClass("r")},
			west: []offer{func(i *peerclass.Inventory) { i.Replication[0].Interval = "60m" }},
		},
		"a class of another provisioner": {
			both: []offer{snapshotClass},
			west: []offer{func(i *peerclass.Inventory) { i.Snapshot[0].Provisioner = "other" }},
		},
		"each side has its own provisioner": {
			both: []offer{snapshotClass}, want: &ramen.PeerClass{},
			west: []offer{func(i *peerclass.Inventory) { i.Storage[0].Provisioner, i.Snapshot[0].Provisioner = "other", "other" }},
		},
		"a class of another storage": {both: []offer{replicationClass("r")}, west: []offer{storageLabel("storageid", "other")}},
		"StorageClasses of different names": {
			both: []offer{snapshotClass}, west: []offer{func(i *peerclass.Inventory) { i.Storage[0].Name = "slow" }},
		},
		"no storage IDs": {both: []offer{storageLabel("storageid", "")}},
		"the first cluster pins the group": {
			both: []offer{replicationClass("r"), groupClass("a"), groupClass("b")},
			east: []offer{storageLabel("groupreplicationid", "b")},
			want: &ramen.PeerClass{ReplicationID: "r", GroupReplicationID: "b", Grouping: true},
		},
		"the second cluster pins nothing": {
			both: []offer{replicationClass("r"), groupClass("a"), groupClass("b")},
			west: []offer{storageLabel("groupreplicationid", "b")},
			want: &ramen.PeerClass{ReplicationID: "r", GroupReplicationID: "a", Grouping: true},
		},
		"a pinned group that is not there": {
			both: []offer{replicationClass("r"), groupClass("a")}, east: []offer{storageLabel("groupreplicationid", "b")},
			want: &ramen.PeerClass{ReplicationID: "r"},
		},
		"offloaded on one side":     {both: []offer{replicationClass("r"), groupClass("g"), snapshotClass}, west: []offer{offloaded}},
		"offloaded without a group": {both: []offer{offloaded, replicationClass("r"), snapshotClass}},
		"offloaded, whatever the label's value": {
			both: []offer{storageLabel("offloaded", "false"), replicationClass("r"), groupClass("g")},
			want: &ramen.PeerClass{GroupReplicationID: "g", Offloaded: true, Grouping: true},
		},
		"global on both sides": {
			both: []offer{offloaded, groupClass("g", "global", "true")},
			want: &ramen.PeerClass{GroupReplicationID: "g", Offloaded: true, Grouping: true, Global: true},
		},
		"global on one side": {
			both: []offer{offloaded}, east: []offer{groupClass("g", "global", "true")}, west: []offer{groupClass("g", "global", "false")},
			want: &ramen.PeerClass{GroupReplicationID: "g", Offloaded: true, Grouping: true},
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			var want []ramen.PeerClass
			if entry := tt.want; entry != nil {
				entry.StorageClassName, entry.StorageID, entry.ClusterIDs = "fast", []string{"east", "west"}, []string{"east", "west"}
				want = append(want, *entry)
			}

			east, west := inventoryOf("east", tt.both, tt.east), inventoryOf("west", tt.both, tt.west)

			sync, async := peerclass.Discover(east, west, "1h")
			if diff := cmp.Diff(want, async); diff != "" || sync != nil {
				t.Errorf("sync = %v; async (-want +got):\n%s", sync, diff)
			}

			if _, async := peerclass.Discover(east, west, ""); async != nil {
				t.Errorf("async = %v without an interval", async)
			}
		})
	}
}

func TestDiscoverSharedStorageIsSyncAndNothingElse(t *testing.T) {
	offers := []offer{snapshotClass, replicationClass("r"), groupClass("g")}
	east, west := inventoryOf("shared", offers), inventoryOf("shared", offers, []offer{storageLabel("offloaded", "")})
	east.ClusterID, west.ClusterID = "east", "west"
	want := []ramen.PeerClass{{StorageClassName: "fast", StorageID: []string{"shared"}, ClusterIDs: []string{"west", "east"}}}

	for _, interval := range []string{"", "0m", "1h"} {
		sync, async := peerclass.Discover(west, east, interval)
		if diff := cmp.Diff(want, sync); diff != "" || async != nil {
			t.Errorf("interval %q: async = %v; sync (-want +got):\n%s", interval, async, diff)
		}
	}
}

func TestInOrderOfOverwritesDropsAndAppends(t *testing.T) {
	listed := []ramen.PeerClass{{StorageClassName: "z"}, {StorageClassName: "gone"}, {StorageClassName: "m"}}
	discovered := []ramen.PeerClass{{StorageClassName: "a"}, {StorageClassName: "m", ReplicationID: "r"}, {StorageClassName: "z"}}

	want := []ramen.PeerClass{discovered[2], discovered[1], discovered[0]}
	if diff := cmp.Diff(want, peerclass.InOrderOf(listed, discovered)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
