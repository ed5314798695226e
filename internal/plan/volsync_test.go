package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/plan"
)

func TestNewPrimaryGetsWhatItNeedsToBecomeReady(t *testing.T) {
	f := protectedFleet(t, volSync, withoutSubmariner)
	f.expectHome(east)

	if state := f.site(east).live.Status.State; state != ramen.PrimaryState {
		t.Fatalf("the primary's state is %s", state)
	}
}

func TestPVCThatAppearsAsARelocationIsOrderedIsMovedToo(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.claims["logs"] = "files"
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionRunningFinalSync)

	if got := f.site(west).live.Spec.VolSync.RDSpec; len(got) != 2 {
		t.Fatalf("the final sync began with %d destinations for 2 PVCs", len(got))
	}
}

func TestRelocationWaitsForEveryDestinationsAddress(t *testing.T) {
	f := protectedFleet(t, volSync, withoutSubmariner)
	f.adjust = func(o *plan.Observation) { o.Clusters[0].ObservedVRG.Status.RDInfo = nil }
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	f.order(ramen.ActionRelocate, east, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)

	f.adjust = func(*plan.Observation) {}
	f.settle()
	f.expectHome(east)
}

func TestPVCThatAPrimaryOmitsWhileNotReadyKeepsItsCopy(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.adjust = func(o *plan.Observation) {
		o.Clusters[0].ObservedVRG.Status.State, o.Clusters[0].ObservedVRG.Status.ProtectedPVCs = ramen.UnknownState, nil
	}
	f.expectNo(f.settle, plan.Ensure)
}
