package plan_test

import (
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

func (f *fleet) expectReleased() {
	f.t.Helper()

	f.settle()

	if !f.released {
		f.t.Fatalf("the DRPC is still there: %s", f.drpc.Status.Conditions[0].Message)
	}
}

func TestSecondaryIsRemovedBeforeThePrimary(t *testing.T) {
	f := protectedFleet(t)
	f.policy.Status = ramen.DRPolicyStatus{}
	f.site(east).namespace.Orphans = false
	f.history.writes = nil
	f.delete()
	f.expectReleased()

	var removed []string

	for _, step := range f.history.writes {
		if step.Op == plan.Remove {
			removed = append(removed, step.Cluster)
		}
	}

	if !slices.Equal(removed, []string{west, east}) || f.placement.Current != east {
		t.Fatalf("removed %v, and left the workload on %q", removed, f.placement.Current)
	}
}

func TestDeletionIsHeldWhileItCouldCostData(t *testing.T) {
	relocateUntil := func(stage ramen.ProgressionStatus) func(*fleet) {
		return func(f *fleet) {
			f.order(ramen.ActionRelocate, west, false)
			f.until(stage)
			f.site(east).up, f.site(west).up = false, false
		}
	}

	for words, change := range map[string]func(*fleet){
		"is being moved from east":            relocateUntil(ramen.ProgressionRunningFinalSync),
		"No cluster is primary":               relocateUntil(ramen.ProgressionEnsuringVolumesAreSecondary),
		"The primary on west is not ready":    relocateUntil(ramen.ProgressionWaitingForResourceRestore),
		"A dry run is in progress":            func(f *fleet) { f.order(ramen.ActionFailover, west, true); f.settle() },
		"kubectl delete drcluster east":       func(f *fleet) { f.site(east).die() },
		"Fail over first: kubectl patch drpc": func(f *fleet) { f.site(east).die(); f.site(east).retire() },
	} {
		t.Run(words, func(t *testing.T) {
			f := protectedFleet(t, volSync)
			change(f)
			f.delete()
			f.expectNo(f.settle, plan.Remove, plan.RemoveAuxiliaryWork, plan.RemoveFinalizers)
			f.expect(ramen.Deleting, ramen.ProgressionDeleting)
			f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonDeletionHeld, words)
		})
	}
}

func TestHeldDeletionLetsTheActionFinish(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionRunningFinalSync)
	f.delete()
	f.expectReleased()

	if f.placement.Decision != (plan.Decision{Current: west}) {
		t.Fatalf("the workload is left at %+v", f.placement.Decision)
	}
}

func TestRetiredSitesProfileGoesBeforeTheSurvivorsVRG(t *testing.T) {
	f := protectedFleet(t)
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.delete()
	f.expectNo(f.settle, plan.Ensure, plan.Remove)

	f.site(east).retire()
	f.expectReleased()

	if profiles := f.site(west).seen.Spec.S3Profiles; !slices.Equal(profiles, []string{"s3-west"}) {
		t.Fatalf("the survivor's VRG was deleted with the profiles %v", profiles)
	}

	if f.placement.Retained != "" {
		t.Fatal("the lost site would get the workload back")
	}
}

func TestLaggingViewDoesNotBringBackARemovedVRG(t *testing.T) {
	f := protectedFleet(t)
	f.delete()
	f.reconcile(everyWrite)

	peer := f.site(west)
	f.apply(peer)
	f.operate(peer)
	f.apply(peer)
	f.expectNo(func() { f.reconcile(everyWrite) }, plan.Adopt, plan.Remove)
	f.expectReleased()
}

// The source's PVCs are deleted by then, so removing both VRGs would leave no copy at all.
func TestDeletingThePlacementInAFinalSyncLetsTheDataArrive(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionRunningFinalSync)
	f.deploy(f.site(east))

	f.placement.Gone = true
	f.delete()
	f.expectReleased()

	for claim := range f.claims {
		if kept := f.site(west).pvcs[claim]; kept == nil || !kept.data.includes(f.history.latest[claim]) {
			t.Errorf("west is left with %+v for %s", kept, claim)
		}
	}
}

func TestDeletingTheWholeNamespaceDoesNotHang(t *testing.T) {
	for rounds := range 12 {
		f := protectedFleet(t)
		f.order(ramen.ActionRelocate, west, false)

		for range rounds {
			f.round()
		}

		f.placement = plan.Placement{Retains: true, Gone: true}
		f.delete()
		f.expectNo(f.expectReleased, plan.SetPlacementDecision)
	}
}

func TestUnhealthyPrimaryCanBeDisabled(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.claims["logs"] = "unheard-of"
	f.settle()
	f.delete()
	f.expectReleased()
}

func TestDeletingAPausedDRPCNamesTheEditThatFreesIt(t *testing.T) {
	f := protectedFleet(t)
	backup := f.drpc.DeepCopy()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.restore(backup)
	f.settle()
	f.delete()
	f.settle()
	f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonDeletionHeld, `"failoverCluster":"west"`)

	f.order(ramen.ActionFailover, west, false)
	f.expectReleased()
}
