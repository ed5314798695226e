package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

func native(*fleet) {}

var (
	kinds = map[string]func(*fleet){"native": native, "VolSync": volSync, "mixed": mixed}

	relocationSteps = []ramen.ProgressionStatus{
		ramen.ProgressionPreparingFinalSync, ramen.ProgressionRunningFinalSync, ramen.ProgressionEnsuringVolumesAreSecondary,
		ramen.ProgressionWaitingForResourceRestore,
	}

	waysToCallOff = map[string]func(*fleet){
		"preferredCluster set back": func(f *fleet) { f.order(ramen.ActionRelocate, east, false) },
		"action cleared":            func(f *fleet) { f.order("", west, false) },
		"failover to the source":    func(f *fleet) { f.order(ramen.ActionFailover, east, false) },
	}
)

// relocatingFleet stops a relocation to west at a step, which east has already acted on.
func relocatingFleet(t *testing.T, kind func(*fleet), step ramen.ProgressionStatus) *fleet {
	t.Helper()

	f := protectedFleet(t, kind)
	f.order(ramen.ActionRelocate, west, false)
	f.until(step)
	f.apply(f.site(east))
	f.deploy(f.site(east))
	f.operate(f.site(east))

	return f
}

func (f *fleet) wasPlacedOn(name string) bool {
	for _, step := range f.history.writes {
		if step.Op == plan.SetPlacementDecision && step.Decision.Current == name {
			return true
		}
	}

	return false
}

func TestCallingOffARelocationKeepsTheDataAndDoesWhatItSaid(t *testing.T) {
	for kindName, kind := range kinds {
		for _, step := range relocationSteps {
			for way, callOff := range waysToCallOff {
				t.Run(kindName+"/"+string(step)+"/"+way, func(t *testing.T) {
					f := relocatingFleet(t, kind, step)
					written, before := f.history.latest["data"], f.drpc.DeepCopy()

					callOff(f)
					warning := plan.CallOffWarning(before, f.drpc)

					f.settle()
					f.expectHome(east)
					f.expectCondition(ramen.ConditionProtected, isTrue, ramen.ReasonProtected)

					if got := f.site(east).pvcs["data"].data; !got.includes(written) {
						t.Fatalf("east has %v, and the workload had written %v", got, written)
					}

					undone := kindName == "native" && step == ramen.ProgressionPreparingFinalSync
					if says := containsAll(warning, "undoes it"); says != undone || warning == "" {
						t.Fatalf("the warning is %q", warning)
					}

					if f.wasPlacedOn(west) && !containsAll(warning, "first moves to west") {
						t.Fatalf("the workload went through west, and the warning is %q", warning)
					}
				})
			}
		}
	}
}

func TestRelocationWithADeadTargetHoldsAndGivesTheWayOut(t *testing.T) {
	for kindName, kind := range kinds {
		for _, step := range relocationSteps[:2] {
			t.Run(kindName+"/"+string(step), func(t *testing.T) {
				f := relocatingFleet(t, kind, step)
				written := f.history.latest["data"]

				f.site(west).die()
				f.settle()
				f.runPrintedPatch()
				f.settle()

				if f.says(wire.AnnotationResumeOn) {
					// The annotation alone ends nothing while a PVC is still being deleted.
					f.runPrintedAnnotation(wire.AnnotationResumeOn)
					f.settle()

					if step == ramen.ProgressionRunningFinalSync && !f.says("these PVCs to be bound on east again") {
						t.Fatal(f.message())
					}

					f.putPVCsBack(f.site(east))
					f.settle()
				}

				if volume := f.site(east).pvcs["data"]; !f.site(east).running || !volume.data.includes(written) {
					t.Fatalf("east has %+v, and the workload had written %v: %s", volume, written, f.message())
				}

				f.site(west).revive()
				f.settle()
				f.expectHome(east)
			})
		}
	}
}

// The operator cannot restore over a PVC that is still being deleted, so promoting such a source would hang for ever.
func TestFailoverBackToASourceThatCannotFinishSteppingDown(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionEnsuringVolumesAreSecondary)
	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)

	f.resumeAsPrinted()
	f.settle()

	if f.placement.Current != east || f.drpc.Status.Phase != ramen.FailedOver {
		t.Fatalf("%s, with the workload placed on %q", f.drpc.Status.Phase, f.placement.Current)
	}
}

func TestPVCThatAppearsAsTheFinalSyncIsPreparedStopsNothing(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionPreparingFinalSync)
	f.claims["logs"] = "files"
	f.expectNo(f.settle, plan.SetPlacementDecision)

	f.runPrintedPatch()
	f.settle()
	f.resumeAsPrinted()
	f.settle()
	f.expectHome(east)
}

func TestOnlyAnEditThatCallsOffIsWarnedOf(t *testing.T) {
	f := relocatingFleet(t, volSync, ramen.ProgressionRunningFinalSync)
	before := f.drpc.DeepCopy()

	f.order(ramen.ActionFailover, west, false)

	for _, updated := range []*ramen.DRPlacementControl{before, f.drpc} {
		if warning := plan.CallOffWarning(before, updated); warning != "" {
			t.Errorf("%+v: %s", updated.Spec, warning)
		}
	}
}

func TestADemotionThatIsStuckShowsTheVRGsReason(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionEnsuringVolumesAreSecondary)

	f.adjust = func(o *plan.Observation) {
		deny(o.Clusters[0].ObservedVRG, wire.ConditionDataProtected, "The peer is resyncing")
	}
	f.settle()

	if !f.says("The peer is resyncing") {
		t.Fatal(f.message())
	}
}

func TestRelocatingBackToASourceThatAFailoverOvertook(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionEnsuringVolumesAreSecondary)
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	f.order(ramen.ActionRelocate, east, false)
	f.site(east).revive()
	f.settle()
	f.expectHome(east)
}

func TestFailoverBackFromATargetThatLacksAVolumeGivesTheWayOut(t *testing.T) {
	f := relocatingFleet(t, mixed, ramen.ProgressionPreparingFinalSync)
	f.site(west).images["logs"], f.history.damaged = nil, true
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	f.order(ramen.ActionFailover, east, false)
	f.settle()
	f.resumeAsPrinted()
	f.settle()
	f.expectHome(east)
}
