package plan_test

import (
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// owner is the cluster whose writes count: the one that the workload is placed on, unless that is a test copy.
func (f *fleet) owner() *site {
	if f.history.owner == "" {
		return nil
	}

	return f.site(f.history.owner)
}

// followOwner notes a new owner. What the workload wrote elsewhere since is given up with the failover.
func (f *fleet) followOwner() {
	name := f.placement.Current
	if name == "" || name == f.history.owner || !slices.Contains([]string{east, west}, name) {
		return
	}

	s := f.site(name)
	if !primary(s.work) || s.work.Spec.DryRun {
		return
	}

	f.history.owner = name

	for _, claim := range sorted(f.history.latest) {
		if volume := s.pvcs[claim]; volume != nil && volume.data != nil {
			f.history.latest[claim] = volume.data
		}
	}
}

func (f *fleet) promoted(s *site, action ramen.VRGAction) {
	f.history.promotedBy[s.name], f.history.syncedInTime = action, maps.Clone(f.history.synced)
}

// matters reports whether the application still has the volume, and has not been told to do without it.
func (f *fleet) matters(claim string) bool {
	_, wanted := f.claims[claim]

	return wanted && f.history.protected[claim] && !f.history.givenUp[claim]
}

// checkPlacement holds invariants 1 and 2: the workload starts only on all its volumes, with every write that it is owed.
func (f *fleet) checkPlacement(decision plan.Decision) {
	f.t.Helper()

	if decision.Current == "" || decision.Current == f.placement.Current {
		return
	}

	s := f.site(decision.Current)
	failover := f.history.promotedBy[s.name] == ramen.VRGActionFailover

	for _, claim := range sorted(f.claims) {
		volume, latest, copied := s.pvcs[claim], f.history.latest[claim], f.history.copied[s.name][claim]

		switch {
		case failover && !f.history.syncedInTime[claim] && !f.history.givenUp[claim] && latest != nil:
			f.checkGivenUp(s, claim)
		case failover && f.history.damaged && !f.history.heardOf[claim]:
			// A fault destroyed the copy before the hub had heard of it.
			f.history.givenUp[claim] = true
		case !f.matters(claim):
		case volume == nil || volume.terminating || !volume.data.sameVolume(latest):
			f.t.Fatalf("invariant 1: placed the workload on %s, which lacks the volume %s: it has %+v, and the workload wrote %v",
				s.name, claim, volume, latest)
		case !failover && !volume.data.includes(latest):
			f.t.Fatalf("invariant 2: %s starts on %s with %v, and the workload wrote %v", claim, s.name, volume.data, latest)
		case !volume.data.includes(copied):
			f.t.Fatalf("invariant 2: %s starts on %s with %v, and the last sync brought %v", claim, s.name, volume.data, copied)
		}
	}
}

func (f *fleet) checkGivenUp(s *site, claim string) {
	f.t.Helper()

	if volume := s.pvcs[claim]; volume != nil && volume.data.sameVolume(f.history.latest[claim]) {
		return
	}

	f.history.givenUp[claim] = true

	seen := f.other(s).seen
	known := f.other(s).presence != view.Absent && primary(seen) &&
		slices.ContainsFunc(seen.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool { return pvc.Name == claim })
	said := meta.FindStatusCondition(f.drpc.Status.Conditions, wire.ConditionVolumesRecovered)

	// A cluster that has a PVC of its own by that name has lost writes, and no volume.
	if known && s.pvcs[claim] == nil && (said == nil || !strings.Contains(said.Message, "shop/"+claim)) {
		f.t.Fatalf("invariant 1: gave up the volume %s, and did not say so", claim)
	}
}

// checkSync holds half of invariant 3: no other volume is synced over a good copy.
func (f *fleet) checkSync(from *site, claim string, overwritten data) {
	f.t.Helper()

	sent := from.pvcs[claim].data
	if f.matters(claim) && overwritten.sameVolume(f.history.latest[claim]) && !sent.sameVolume(overwritten) {
		f.t.Fatalf("invariant 3: %s synced another volume over the copy of %s", from.name, claim)
	}

	f.history.synced[claim] = true
	f.history.copied[f.other(from).name][claim] = sent
	delete(f.history.copied[from.name], claim)
}

// checkCopyDeleted holds the other half: a copy goes only with its PVC.
func (f *fleet) checkCopyDeleted(s *site, claim string) {
	f.t.Helper()

	if f.matters(claim) && s.images[claim] != nil && !strings.Contains(f.history.told, "shop/"+claim) {
		f.t.Fatalf("invariant 3: the copy of %s on %s was deleted", claim, s.name)
	}
}

// checkCollected lets the garbage collector take only a PVC that the hub gave up before its first sync arrived.
func (f *fleet) checkCollected(s *site, claim string) {
	f.t.Helper()

	if f.history.syncedInTime[claim] || !strings.Contains(f.history.told, "shop/"+claim) {
		f.t.Fatalf("the garbage collector deletes %s on %s, with the destination that owns it", claim, s.name)
	}
}

// checkPurge fails if the hub had a workload removed from under a primary. Under a PlacementRule it has no other way.
func (f *fleet) checkPurge(s *site, claim string) {
	f.t.Helper()

	// Disabling DR purges S3 in any case.
	removing := f.drpc.Annotations[wire.AnnotationRemovedFrom] != ""
	if f.placement.Retains && f.matters(claim) && !f.history.damaged && !removing {
		f.t.Fatalf("invariant 3: %s purged %s from S3", s.name, claim)
	}

	f.history.damaged = true
}

// checkGreen holds invariant 4: Completed with Protected means that replication is running.
func (f *fleet) checkGreen(status *ramen.DRPlacementControlStatus) {
	f.t.Helper()

	s := f.owner()

	if status.Progression != ramen.ProgressionCompleted || !meta.IsStatusConditionTrue(status.Conditions, ramen.ConditionProtected) {
		return
	}

	if peer := f.other(s); !peer.available || peer.work == nil {
		f.t.Fatalf("invariant 4: Completed and Protected with no secondary on %s", peer.name)
	}

	for _, pvc := range s.seen.Status.ProtectedPVCs {
		sender := s.sources[pvc.Name]
		if pvc.ProtectedByVolSync && (sender != nil && sender.stopped || !slices.Contains(received(f.other(s).work), pvc.Name)) {
			f.t.Fatalf("invariant 4: Completed and Protected while %s is not replicated", pvc.Name)
		}
	}
}

// expectReplicating writes to every volume, and expects the peer to receive all that the workload has written.
func (f *fleet) expectReplicating(s *site) {
	f.t.Helper()

	f.work(s)
	f.replicate(s)

	for _, claim := range sorted(f.claims) {
		volume, copied := s.pvcs[claim], f.history.copied[f.other(s).name][claim]
		if volume == nil || !slices.Equal(volume.data, copied) {
			f.t.Fatalf("invariant 4: %s on %s is %+v, and its copy has %v", claim, s.name, volume, copied)
		}
	}
}
