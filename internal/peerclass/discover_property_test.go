package peerclass_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/internal/peerclass"
)

// anyInventory draws from few values, so that two clusters often match.
func anyInventory(id string) *rapid.Generator[peerclass.Inventory] {
	class := rapid.Custom(func(t *rapid.T) peerclass.Class {
		pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
		c := classOn(pick(id, id, id, "shared"), pick("a", "b", "c"), "replicationid", pick("r", "r", "s"), "global", pick("true", ""))

		c.Interval, c.Provisioner = pick("1h", "1h", "1h", "60m"), pick("x", "x", "x", "y")
		if pick("", "", "offloaded") != "" {
			c.Labels["ramendr.openshift.io/offloaded"] = ""
		}

		return c
	})
	classes := rapid.SliceOfNDistinct(class, 0, 3, func(c peerclass.Class) string { return c.Name })

	return rapid.Custom(func(t *rapid.T) peerclass.Inventory {
		groups := classes.Draw(t, "groups")
		for _, group := range groups {
			group.Labels["ramendr.openshift.io/groupreplicationid"] = "g"
		}

		return peerclass.Inventory{
			ClusterID: id, Storage: classes.Draw(t, "storage"), Snapshot: classes.Draw(t, "snapshot"),
			GroupSnapshot: classes.Draw(t, "group snapshot"), Replication: classes.Draw(t, "replication"), GroupReplication: groups,
		}
	})
}

// forSeededPairs checks a property of what random pairs of clusters yield.
func forSeededPairs(t *testing.T, check func(seed int, east, west peerclass.Inventory, entries []ramen.PeerClass)) {
	t.Helper()

	easts, wests := anyInventory("east"), anyInventory("west")
	seen := map[[4]bool]bool{}

	for seed := range 1500 {
		east, west := easts.Example(2*seed), wests.Example(2*seed+1)

		entries := allEntries(east, west)
		for _, e := range entries {
			seen[[4]bool{len(e.StorageID) == 1, e.ReplicationID != "", e.Offloaded, e.Grouping}] = true
		}

		check(seed, east, west, entries)
	}

	if len(seen) != 6 {
		t.Errorf("the seeds reach %d of the 6 kinds of entry: %v", len(seen), seen)
	}
}

func allEntries(first, second peerclass.Inventory) []ramen.PeerClass {
	sync, async := peerclass.Discover(first, second, "1h")

	return append(sync, async...)
}

func TestDiscoverIgnoresTheOrderOfClasses(t *testing.T) {
	forSeededPairs(t, func(seed int, east, west peerclass.Inventory, entries []ramen.PeerClass) {
		for _, i := range []peerclass.Inventory{east, west} {
			for _, classes := range [][]peerclass.Class{i.Storage, i.Snapshot, i.GroupSnapshot, i.Replication, i.GroupReplication} {
				slices.Reverse(classes)
			}
		}

		if diff := cmp.Diff(entries, allEntries(east, west)); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	})
}

func TestDiscoverFindsTheSameSchemesFromEitherSide(t *testing.T) {
	forSeededPairs(t, func(seed int, east, west peerclass.Inventory, entries []ramen.PeerClass) {
		mirrored := allEntries(west, east)
		for _, entry := range mirrored {
			slices.Reverse(entry.StorageID)
			slices.Reverse(entry.ClusterIDs)
		}
		// Of several common IDs, each side may prefer its own first.
		native := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".ReplicationID" },
			cmp.Comparer(func(a, b string) bool { return (a == "") == (b == "") }))
		if diff := cmp.Diff(entries, mirrored, native); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	})
}

func TestDiscoverListsAClassOnceWithConsistentFlags(t *testing.T) {
	forSeededPairs(t, func(seed int, _, _ peerclass.Inventory, entries []ramen.PeerClass) {
		listed := map[string]bool{}

		for _, e := range entries {
			grouped := e.GroupReplicationID != ""
			for fault, found := range map[string]bool{
				"listed twice":              listed[e.StorageClassName],
				"sync with a mechanism":     len(e.StorageID) == 1 && (e.ReplicationID != "" || e.Grouping),
				"offloaded and native":      e.Offloaded && e.ReplicationID != "",
				"offloaded without a group": e.Offloaded && !grouped,
				"global but not offloaded":  e.Global && !e.Offloaded,
				"a group without grouping":  grouped && !e.Grouping,
			} {
				if found {
					t.Fatalf("seed %d: %s: %+v", seed, fault, e)
				}
			}

			listed[e.StorageClassName] = true
		}
	})
}
