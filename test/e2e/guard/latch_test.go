package guard

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/seeded"
	"github.com/drlatch/drlatch/test/writes"
)

func TestLatch(t *testing.T) {
	restartAfterwards(t)

	type staged struct {
		writes.Edit

		after writes.Object
		user  string
	}

	var edits []staged

	users := map[string]*writer{writes.User: as(t, writes.User), writes.Hub: as(t, writes.Hub), writes.Agent: as(t, writes.Agent)}

	for _, edit := range writes.Edits() {
		for _, inWork := range []bool{false, true} {
			before, after, user := edit.Objects(inWork)
			before, after = twins(before, after)
			sandbox.Must(t, store(t.Context(), users[user], before))

			edits = append(edits, staged{edit, after, user})
		}
	}

	t.Run("judges each edit", func(t *testing.T) {
		for _, edit := range edits {
			if err := users[edit.user].update(t.Context(), edit.after, client.DryRunAll).is(edit.Refused, edit.Warned); err != nil {
				t.Errorf("%s, on a %s: %v", edit.Name, edit.after.Key().Kind, err)
			}
		}
	})

	sandbox.Must(t, operator.Stop(t.Context()))

	t.Run("dead, it stops exactly the edits that it would refuse", func(t *testing.T) {
		for _, edit := range edits {
			got := users[edit.user].update(t.Context(), edit.after)
			if edit.Refused == "" && got.err != nil || edit.Refused != "" && !got.failedClosed() {
				t.Errorf("%s, on a %s: want refusal by %q, got %v", edit.Name, edit.after.Key().Kind, edit.Refused, got.err)
			}
		}
	})

	t.Run("dead, it lets a restore, a failover, a fence and a teardown through", recoverWithoutTheGuard)

	t.Run("no refusal is skipped", seeded.Property(func(r *rapid.T) {
		live := writes.RandomVRG(r)
		oldWork, newWork := writes.RandomWorks(r)

		for _, pair := range [][2]writes.Object{{live, writes.RandomEdit(r, live)}, {oldWork, newWork}} {
			user := writes.RandomUser(r)
			before, after := twins(pair[0], pair[1])

			if err := store(t.Context(), users[user], before); err != nil {
				r.Fatalf("a create failed: %v", err)
			}

			if got := users[user].update(t.Context(), after); !got.fitsADeadLatch(writes.LatchRefuses(before, after, user)) {
				r.Fatalf("from %s\nto %s\nwant the webhook to be called, got %v", before, after, got.err)
			}
		}
	}))
}

// fitsADeadLatch allows a needless call, but no skipped refusal, and no other error: that would be the expression's own.
func (v verdict) fitsADeadLatch(refuses bool) bool {
	return v.failedClosed() || v.err == nil && !refuses
}

func recoverWithoutTheGuard(t *testing.T) {
	given(t, writes.SoundHub()...)

	admin := as(t, writes.User)
	held := writes.DRPC("shop", fmt.Sprintf("metadata: {finalizers: [%s]}", wire.FinalizerDRPC))

	for _, object := range []writes.Object{
		writes.DRCluster("east", "spec: {clusterFence: Fenced}"),
		held.With("spec: {action: Failover, failoverCluster: west}"),
		writes.DRPC("shop"),
	} {
		sandbox.Must(t, admin.update(t.Context(), object).err)
	}
}

func TestOrchestratorsAreExactAndConfigurable(t *testing.T) {
	restartAfterwards(t)

	const renamed = "system:serviceaccount:dr:ramen-hub-operator"

	secondary := writes.VRG(writes.Demote)
	given(t, secondary)

	rewrite := func(user string) verdict {
		return as(t, user).update(t.Context(), secondary.With(writes.Flip), client.DryRunAll)
	}

	for _, user := range []string{renamed, writes.Hub + "2", "ramen-hub-operator"} {
		sandbox.Must(t, rewrite(user).is("scheme-changed", ""))
	}

	// The flag decides, whichever hook the configuration's own list sends a write to.
	sandbox.Must(t, operator.Restart(t.Context(), "--orchestrators="+renamed))
	sandbox.Must(t, rewrite(renamed).is("", "scheme-changed"))
	sandbox.Must(t, rewrite(writes.Hub).is("scheme-changed", ""))
}
