package conformance_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

// hubs switches between drlatch's hub and Ramen's, beside which drlatch is the guard alone. Ramen's hub has no
// stand-in: without the real programs, a new drlatch process takes its turn.
type hubs struct{ stopRamen func() }

func (h *hubs) toRamen(ctx context.Context) (err error) {
	if !*realPrograms {
		return operator.Restart(ctx)
	}

	if err := operator.Restart(ctx, "--enable=webhooks"); err != nil {
		return err
	}

	h.stopRamen, err = sb.StartRamenHub(ctx)

	return err
}

func (h *hubs) toDrlatch(ctx context.Context) error {
	if h.stopRamen != nil {
		h.stopRamen()
		h.stopRamen = nil
	}

	return operator.Restart(ctx)
}

// Ramen's hub protects the applications, drlatch takes them over, and Ramen's hub takes them back.
func testTakeover(t *testing.T) {
	h := &hubs{}

	t.Cleanup(func() { must(t, h.toDrlatch(context.Background())) })

	all := scenarios{}
	all.forEachKind("in a relocation, and back in a failover", func(s *scenario, k kind) {
		s.together(h.toRamen)
		a := s.protect(k, east)
		resume := a.relocateUntil(syncing, west)

		s.together(h.toDrlatch)
		resume()
		a.settleOn(west)
		resume = a.failOverUntilPromoted(east)

		s.together(h.toRamen)
		resume()
		a.settleOn(east)
	})
	all["in a failover, and back in a relocation"] = func(s *scenario) {
		s.together(h.toRamen)
		a := s.protect(mixed, east)
		resume := a.failOverUntilPromoted(west)

		s.together(h.toDrlatch)
		resume()
		a.settleOn(west)
		resume = a.relocateUntil(syncing, east)

		s.together(h.toRamen)
		resume()
		a.settleOn(east)
	}
	all["at rest, with the guard beside Ramen's hub"] = func(s *scenario) {
		s.together(h.toRamen)
		a := s.protect(volSync, east)
		a.requireGuard()
		before := a.vrgIdentities()

		s.together(h.toDrlatch)
		a.edit(idleEdit)
		a.settleOn(east)

		if after := a.vrgIdentities(); after != before {
			s.Errorf("the takeover changed the VRGs from %s to %s", before, after)
		}

		s.together(h.toRamen)
		a.relocate(west)
		a.settleOn(west)
	}
	all.run(t)
}

// failOverUntilPromoted starts a failover, and keeps the hub from seeing that the target is primary.
func (a *app) failOverUntilPromoted(to *sandbox.Cluster) (resume func()) {
	a.Helper()

	return a.holdAt(promoting, to, func() { a.failOver(to) })
}

// requireGuard has an administrator try to change a scheme, in the work on the hub and in the VRG on east.
func (a *app) requireGuard() {
	a.Helper()
	vrg, err := a.liveVRG(east)
	must(a, err)

	i := slices.IndexFunc(vrg.Spec.Async.PeerClasses, func(c ramen.PeerClass) bool { return c.StorageClassName == sandbox.VolSyncClass })

	change := func(prefix string) client.Patch {
		return client.RawPatch(types.JSONPatchType,
			fmt.Appendf(nil, `[{"op":"add","path":"%s/spec/async/peerClasses/%d/replicationID","value":"other"}]`, prefix, i))
	}
	for _, err := range []error{
		sb.Hub.Patch(a.Context(), a.work(east), change("/spec/workload/manifests/0")), east.Patch(a.Context(), vrg, change("")),
	} {
		if err == nil || !strings.Contains(err.Error(), "would change from") {
			a.Fatalf("got %v, want the guard's refusal", err)
		}
	}
}

// vrgIdentities gives the UID and the generation of both VRGs.
func (a *app) vrgIdentities() string {
	a.Helper()

	var identities []string

	for _, cluster := range sb.Clusters {
		var vrg ramen.VolumeReplicationGroup
		must(a, cluster.Get(a.Context(), a.key, &vrg))
		identities = append(identities, fmt.Sprintf("%s at %d", vrg.UID, vrg.Generation))
	}

	return strings.Join(identities, " and ")
}
