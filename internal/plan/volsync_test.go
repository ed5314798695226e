package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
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

// A restore pauses the destinations. Ramen never resumes one, so a secondary that kept them would take no sync.
func TestAnOvertakenFailoverDropsItsDestinationsBeforeItStepsDown(t *testing.T) {
	for name, restoreRounds := range map[string]int{"after its restore": 0, "during its restore": 8} {
		t.Run(name, func(t *testing.T) {
			f := protectedFleet(t, volSync)
			f.order(ramen.ActionFailover, west, false)
			f.until(ramen.ProgressionWaitingForResourceRestore)

			overtaken := f.site(west)
			for range 3 {
				f.act(overtaken)
			}

			f.order(ramen.ActionFailover, east, false)

			var last ramen.VolumeReplicationGroupSpec

			for round := 0; round < 50 && overtaken.live.Spec.ReplicationState == ramen.Primary; round++ {
				last = *overtaken.live.Spec.DeepCopy()
				f.adjust = func(o *plan.Observation) {
					if round < restoreRounds {
						deny(o.Clusters[1].ObservedVRG, wire.ConditionClusterDataReady, "Rolling back")
					}
				}

				f.round()
			}

			if last.ReplicationState != ramen.Primary || len(last.VolSync.RDSpec) > 0 {
				t.Fatalf("west stepped down from %q with %d destinations", last.ReplicationState, len(last.VolSync.RDSpec))
			}

			f.settle()
			f.expectHome(east)
		})
	}
}

func TestAPromotedVRGKeepsTheDestinationsThatOwnItsPVCs(t *testing.T) {
	for _, action := range []ramen.DRAction{ramen.ActionFailover, ramen.ActionRelocate} {
		f := protectedFleet(t, volSync, withoutSubmariner)
		f.order(action, west, false)
		f.settle()
		f.expectHome(west)
	}
}

func TestAFailoverWithoutSubmarinerStartsBesideAPVCThatItDidNotRestore(t *testing.T) {
	f := protectedFleet(t, volSync, withoutSubmariner)
	f.replicationPaused, f.claims["cache"] = true, "files"
	f.settle()

	// Ramen makes a destination's PVC before any sync, and selects it once the VRG is primary.
	f.site(west).pvcs["cache"] = &pvc{}
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)

	// The operator is quicker than the view, so the hub misses its first report, which lists restored PVCs only.
	for range 20 {
		f.act(f.site(west))
		f.round()
	}

	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
	f.expectCondition(wire.ConditionVolumesRecovered, isFalse, wire.ReasonNeverSynced, "shop/cache")

	f.site(west).pvcs["cache"].data, f.replicationPaused = data{0}, false
	f.site(east).revive()
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCompleted)
	f.expectHome(west)
}
