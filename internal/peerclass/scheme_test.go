package peerclass_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/peerclass"
)

func TestEverySchemeHasItsOwnWords(t *testing.T) {
	seen := map[string]peerclass.Scheme{}

	for bits := range 32 {
		scheme := peerclass.Scheme{Sync: bits&1 > 0, Native: bits&2 > 0, Offloaded: bits&4 > 0, Global: bits&8 > 0, Grouping: bits&16 > 0}
		if other, taken := seen[scheme.String()]; taken {
			t.Errorf("%#v and %#v are both %q", scheme, other, scheme)
		}

		seen[scheme.String()] = scheme
	}
}

func TestExtendTakesTheLastEntryAndChangesNone(t *testing.T) {
	own := peerclass.List{Entries: []ramen.PeerClass{{StorageClassName: "a"}}}
	source := peerclass.List{Entries: []ramen.PeerClass{
		{StorageClassName: "a", ReplicationID: "r"}, {StorageClassName: "b"},
		{StorageClassName: "b", ReplicationID: "last"}, {StorageClassName: "c"},
	}}

	got := own.Extend(source, []string{"a", "b", "b", "unknown"}).Entries
	if len(got) != 2 || got[0].ReplicationID != "" || got[1].ReplicationID != "last" {
		t.Errorf("got %+v", got)
	}

	source.Sync = true
	if len(own.Extend(source, []string{"b"}).Entries) != 1 {
		t.Error("an async list took a sync entry")
	}
}
