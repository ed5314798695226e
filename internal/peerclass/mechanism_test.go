package peerclass_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/peerclass"
)

func TestWhenUseVolSyncSwitchesAMechanism(t *testing.T) {
	native := ramen.PeerClass{StorageClassName: "fast", ReplicationID: "r1"}
	volSync := ramen.PeerClass{StorageClassName: "fast"}
	offloaded := ramen.PeerClass{StorageClassName: "array", ReplicationID: "r2", Offloaded: true}

	for name, test := range map[string]struct {
		list peerclass.List
		want bool
	}{
		"a native class":                {peerclass.List{Entries: []ramen.PeerClass{offloaded, native}}, true},
		"VolSync and offloaded classes": {peerclass.List{Entries: []ramen.PeerClass{offloaded, volSync}}, false},
		"a native entry that is hidden": {peerclass.List{Entries: []ramen.PeerClass{native, volSync}}, false},
		"no entries":                    {peerclass.List{}, true},
		"Metro":                         {peerclass.List{Sync: true, Entries: []ramen.PeerClass{native}}, false},
		"Metro with no entries":         {peerclass.List{Sync: true}, false},
	} {
		for _, forced := range []bool{false, true} {
			if got := test.list.SwitchesMechanism(forced, !forced); got != test.want {
				t.Errorf("%s, from forced=%t: got %t, want %t", name, forced, got, test.want)
			}

			if test.list.SwitchesMechanism(forced, forced) {
				t.Errorf("%s: an unchanged annotation switches a mechanism", name)
			}
		}
	}
}
