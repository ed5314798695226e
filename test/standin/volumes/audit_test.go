package volumes_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/test/standin/volumes"
)

var (
	claim      = types.NamespacedName{Namespace: "shop", Name: "data"}
	east, west = volumes.ID{Cluster: "east", Handle: "a"}, volumes.ID{Cluster: "west", Handle: "a"}
	fresh      = volumes.ID{Cluster: "east", Handle: "new"}
)

// world is a workload on east, with one sync on west and a write since.
type world struct {
	*volumes.Storage
	t *testing.T
}

func newWorld(t *testing.T, mirrored bool) world {
	t.Helper()
	w := world{volumes.New("east", "west"), t}
	w.Create(east)
	w.Create(fresh)
	w.must(w.Mount(east, claim))

	if mirrored {
		w.must(w.Promote(east))
		w.must(w.Mirror(east))
	} else {
		w.must(w.Copy(east, west))
	}

	w.Write()

	return w
}

func (w world) must(err error) {
	w.t.Helper()

	if err != nil {
		w.t.Fatal(err)
	}
}

func (w world) demote(id volumes.ID, resync bool, want volumes.Health) {
	w.t.Helper()
	w.Unmount(id)

	if got, err := w.Demote(id, resync); err != nil || got != want {
		w.t.Fatalf("demoting %s: got %v and %v, want %v", id, got, err, want)
	}
}

func TestAudit(t *testing.T) {
	for name, tc := range map[string]struct {
		mirrored bool
		allow    volumes.Allowance
		do       func(world)
		want     string
	}{
		"a move with a final sync": {do: func(w world) {
			w.Unmount(east)
			w.must(w.Copy(east, west))
			w.Delete(east)
			w.must(w.Mount(west, claim))
		}},
		"a move without one": {do: func(w world) { w.must(w.Mount(west, claim)) }, want: "it had written 2 writes"},
		"a failover":         {allow: volumes.UnsyncedWrites, do: func(w world) { w.must(w.Mount(west, claim)) }},
		"a failover to nothing": {
			allow: volumes.UnsyncedWrites, do: func(w world) { w.must(w.Mount(fresh, claim)) }, want: "the empty volume",
		},
		"an empty volume synced over the peer": {do: func(w world) { w.must(w.Copy(fresh, west)) }, want: "held the last sync"},
		"the source deleted":                   {do: func(w world) { w.Delete(east) }, want: "the only copy"},
		"both deleted": {
			allow: volumes.UnsyncedWrites, do: func(w world) { w.Delete(east); w.Delete(west) }, want: "the last copy",
		},
		"the destination released": {do: func(w world) { w.Release(west) }, want: "was dropped"},
		"the mirror ended":         {mirrored: true, do: func(w world) { w.Unmirror(east) }, want: "was dropped"},
		"DR disabled":              {mirrored: true, allow: volumes.PeerCopy, do: func(w world) { w.Unmirror(east) }},
		"a demotion sends the last writes": {mirrored: true, do: func(w world) {
			w.demote(east, false, volumes.InSync)
			w.must(w.Promote(west))
			w.must(w.Mount(west, claim))
		}},
		"a promotion before they arrive": {mirrored: true, want: "it had written", do: func(w world) {
			w.Stall(claim.Namespace)
			w.demote(east, false, volumes.Degraded)
			w.must(w.Promote(west))
			w.must(w.Mount(west, claim))
		}},
		"a test copy is discarded by a resync": {mirrored: true, allow: volumes.TestCopy, do: func(w world) {
			w.must(w.Promote(west))
			w.must(w.Mount(west, claim))
			w.demote(west, false, volumes.Degraded)
			w.demote(west, true, volumes.InSync)
			data, err := w.Checkpoint(claim.Namespace, "east", claim.Name)
			w.must(err)
			w.must(w.Reached(data, "west"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.mirrored)
			w.Allow(claim.Namespace, tc.allow)
			tc.do(w)

			if err := w.Violations(claim.Namespace); (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestCheckpoint(t *testing.T) {
	w := newWorld(t, false)
	if _, err := w.Checkpoint(claim.Namespace, "west", claim.Name); err == nil {
		t.Error("a workload on the wrong cluster passed")
	}

	if _, err := w.Checkpoint(claim.Namespace, "east", claim.Name, "logs"); err == nil {
		t.Error("a missing PVC passed")
	}

	data, err := w.Checkpoint(claim.Namespace, "east", claim.Name)
	w.must(err)

	if w.Reached(data, "west") == nil {
		t.Error("a write that was never synced passed")
	}
}
