package peerclass

import (
	"cmp"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// Class is what discovery reads of a storage, snapshot or replication class.
type Class struct {
	Name   string
	Labels map[string]string
	// Provisioner is the CSI driver, which snapshot classes call "driver".
	Provisioner string
	// Interval is a replication class's schedulingInterval parameter.
	Interval string
}

// Inventory is every class that one cluster offers for disaster recovery.
type Inventory struct {
	ClusterID        string
	Storage          []Class
	Snapshot         []Class
	GroupSnapshot    []Class
	Replication      []Class
	GroupReplication []Class
}

// Discover returns the entries that two clusters support at a policy's
// interval, sorted by class. IDs within an entry follow the clusters' order.
func Discover(first, second Inventory, interval string) (sync, async []ramen.PeerClass) {
	for _, class := range slices.SortedFunc(slices.Values(first.Storage), byName) {
		i := slices.IndexFunc(second.Storage, func(c Class) bool { return c.Name == class.Name })
		if i < 0 {
			continue
		}

		a, b := side{first, class}, side{second, second.Storage[i]}
		entry := ramen.PeerClass{
			StorageClassName: class.Name,
			ClusterIDs:       []string{first.ClusterID, second.ClusterID},
		}

		switch {
		case a.storageID() == "" || b.storageID() == "":
			// Two missing IDs are equal, but say nothing about shared storage.
		case a.storageID() == b.storageID():
			entry.StorageID = []string{a.storageID()}
			sync = append(sync, entry)
		case interval != "":
			entry.StorageID = []string{a.storageID(), b.storageID()}
			if entry, ok := withMechanism(entry, a, b, interval); ok {
				async = append(async, entry)
			}
		}
	}

	return sync, async
}

// MissingLabels returns the labels, as "key=value", that a cluster's StorageClass lacks for one of its async entries to work.
// Discovery goes by the replication classes alone, as Ramen's hub does. The dr-cluster operator also wants a replication
// class's ID on the StorageClass itself, and otherwise protects none of its PVCs.
func MissingLabels(cluster Inventory, entry ramen.PeerClass, interval string) []string {
	i := slices.IndexFunc(cluster.Storage, func(c Class) bool { return c.Name == entry.StorageClassName })
	if i < 0 {
		return nil
	}

	var missing []string

	s := side{cluster, cluster.Storage[i]}
	check := func(label, id string, classes []Class) {
		if own := s.class.Labels[label]; id != "" && (own == "" || len(labelled(s.scheduled(classes, interval), label, own)) == 0) {
			missing = append(missing, label+"="+id)
		}
	}
	check(wire.LabelReplicationID, entry.ReplicationID, s.Replication)
	check(wire.LabelGroupReplicationID, entry.GroupReplicationID, s.GroupReplication)

	return missing
}

// InOrderOf returns the discovered entries with those already listed in their
// old places and new ones after them, so that an unchanged list is not rewritten.
func InOrderOf(listed, discovered []ramen.PeerClass) []ramen.PeerClass {
	place := func(entry ramen.PeerClass) int {
		i := slices.IndexFunc(listed, func(old ramen.PeerClass) bool { return old.StorageClassName == entry.StorageClassName })
		if i < 0 {
			return len(listed)
		}

		return i
	}

	return slices.SortedStableFunc(slices.Values(discovered), func(a, b ramen.PeerClass) int {
		return cmp.Compare(place(a), place(b))
	})
}

// withMechanism completes an async entry with the best way that both sides
// have to replicate the class, and reports whether they have any.
func withMechanism(entry ramen.PeerClass, a, b side, interval string) (ramen.PeerClass, bool) {
	if a.offloaded() != b.offloaded() {
		return entry, false
	}

	groupsA, groupsB := a.scheduled(a.GroupReplication, interval), b.scheduled(b.GroupReplication, interval)
	if pinned := a.class.Labels[wire.LabelGroupReplicationID]; pinned != "" {
		groupsA = labelled(groupsA, wire.LabelGroupReplicationID, pinned)
	}

	groupID := commonID(groupsA, groupsB, wire.LabelGroupReplicationID)

	if a.offloaded() {
		entry.GroupReplicationID, entry.Offloaded, entry.Grouping = groupID, true, true
		entry.Global = isGlobalGroup(groupsA, groupID) && isGlobalGroup(groupsB, groupID)

		return entry, groupID != ""
	}

	id := commonID(a.scheduled(a.Replication, interval), b.scheduled(b.Replication, interval), wire.LabelReplicationID)
	if id != "" {
		entry.ReplicationID, entry.GroupReplicationID, entry.Grouping = id, groupID, groupID != ""

		return entry, true
	}

	entry.Grouping = a.offers(a.GroupSnapshot) && b.offers(b.GroupSnapshot)

	return entry, entry.Grouping || a.offers(a.Snapshot) && b.offers(b.Snapshot)
}

// side is one cluster's half of a candidate: its StorageClass among its other classes.
type side struct {
	Inventory
	class Class
}

func (s side) storageID() string { return s.class.Labels[wire.LabelStorageID] }

func (s side) offloaded() bool {
	_, ok := s.class.Labels[wire.LabelOffloaded]

	return ok
}

func (s side) matches(c Class) bool {
	return c.Labels[wire.LabelStorageID] == s.storageID() && c.Provisioner == s.class.Provisioner
}

func (s side) offers(classes []Class) bool { return slices.ContainsFunc(classes, s.matches) }

// scheduled compares intervals as text, as the dr-cluster operator does when it
// picks a class: it would find none for "1h" among classes that say "60m".
func (s side) scheduled(classes []Class, interval string) []Class {
	return slices.DeleteFunc(slices.Clone(classes), func(c Class) bool { return !s.matches(c) || c.Interval != interval })
}

// commonID returns a value of the label that both lists have. Of several, it
// takes the first by class name, which is the one Ramen's hub takes.
func commonID(a, b []Class, label string) string {
	for _, class := range slices.SortedFunc(slices.Values(a), byName) {
		if id := class.Labels[label]; id != "" && len(labelled(b, label, id)) > 0 {
			return id
		}
	}

	return ""
}

func isGlobalGroup(groups []Class, id string) bool {
	return len(labelled(labelled(groups, wire.LabelGroupReplicationID, id), wire.LabelGlobal, "true")) > 0
}

func labelled(classes []Class, label, value string) []Class {
	return slices.DeleteFunc(slices.Clone(classes), func(c Class) bool { return c.Labels[label] != value })
}

func byName(a, b Class) int { return cmp.Compare(a.Name, b.Name) }
