package peerclass

import (
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// List is the peerClasses of one mode.
type List struct {
	Sync    bool
	Entries []ramen.PeerClass
}

// OfVRG returns the list that the dr-cluster operator follows: the async one, if the VRG has both blocks.
func OfVRG(spec *ramen.VolumeReplicationGroupSpec) List {
	switch {
	case spec.Async != nil:
		return List{Entries: spec.Async.PeerClasses}
	case spec.Sync != nil:
		return List{Sync: true, Entries: spec.Sync.PeerClasses}
	default:
		return List{Sync: true}
	}
}

// OfPolicy returns the list that a policy offers to a new VRG.
func OfPolicy(policy *ramen.DRPolicy) List {
	return List{Sync: Metro(policy)}.Offered(policy)
}

// Metro reports whether a policy replicates synchronously. Its interval decides only while it has no entries.
func Metro(policy *ramen.DRPolicy) bool {
	if len(policy.Status.Sync.PeerClasses) > 0 {
		return true
	}

	return len(policy.Status.Async.PeerClasses) == 0 && strings.Trim(policy.Spec.SchedulingInterval, "0mhd") == ""
}

// Find returns a StorageClass's entry. As on the cluster, the last one wins.
func (l List) Find(storageClass string) (ramen.PeerClass, bool) {
	for _, entry := range slices.Backward(l.Entries) {
		if entry.StorageClassName == storageClass {
			return entry, true
		}
	}

	return ramen.PeerClass{}, false
}

// SameIdentifiers reports whether two entries point at the same storage, whatever the order of the clusters.
func SameIdentifiers(a, b ramen.PeerClass) bool {
	return len(differingIdentifiers(a, b)) == 0
}

const clusterIDsField = "clusterIDs"

func differingIdentifiers(a, b ramen.PeerClass) []string {
	var fields []string

	compare := func(field string, same bool) {
		if !same {
			fields = append(fields, field)
		}
	}

	compare("storageID", sameSet(a.StorageID, b.StorageID))
	compare("replicationID", a.ReplicationID == b.ReplicationID)
	compare("groupreplicationID", a.GroupReplicationID == b.GroupReplicationID)
	compare(clusterIDsField, sameSet(a.ClusterIDs, b.ClusterIDs))

	return fields
}

func sameSet(a, b []string) bool {
	return slices.Equal(a, b) || slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
