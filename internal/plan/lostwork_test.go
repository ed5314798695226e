package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// destroyVRG deletes a work and its VRG before the view has shown any of that.
func (f *fleet) destroyVRG(name string) {
	s := f.site(name)
	s.work, f.history.damaged = nil, true
	f.finalize(s)
	clear(f.history.copied[name])
	f.reconcile(everyWrite)
}

func TestBothVRGsComeBackWithTheirOldScheme(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.offer("files", "mirror")
	f.site(east).workDeleting, f.site(west).workDeleting = true, true
	f.settle()
	f.expectHome(east)

	if entry := f.entry(east, "files"); entry.ReplicationID != "" {
		t.Fatalf("the VRGs came back with %+v", entry)
	}
}

func TestTargetLostDuringTheFinalSyncIsRebuilt(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			f := relocatingFleet(t, kind, ramen.ProgressionRunningFinalSync)
			f.destroyVRG(west)
			f.settle()
			f.expectHome(west)
		})
	}
}

func TestTargetLostDuringAFailoverGetsItsCopyAgain(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.order(ramen.ActionFailover, west, false)
	f.until(ramen.ProgressionWaitingForResourceRestore)
	f.destroyVRG(west)
	f.settle()
	f.expectHome(west)
}

func TestSourceLostDuringTheFinalSyncIsNoRelocation(t *testing.T) {
	for name, lose := range map[string]func(*fleet){
		"with its work": func(f *fleet) { f.destroyVRG(east) },
		"on its cluster, and created again by the agent": func(f *fleet) { f.finalize(f.site(east)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := relocatingFleet(t, volSync, ramen.ProgressionRunningFinalSync)
			lose(f)
			f.expectNo(f.settle, plan.SetRole, plan.Adopt, plan.SetPlacementDecision)
			f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonError, "final sync is not known to have completed")

			f.runPrintedPatch()
			f.settle()
			f.expect(ramen.FailedOver, ramen.ProgressionCompleted)
			f.expectHome(west)
		})
	}
}

// The annotations are stored, so every later release must read these very texts.
func TestStoredRecordsKeepTheirFormat(t *testing.T) {
	f := protectedFleet(t, mixed)

	for key, want := range map[string]string{
		wire.AnnotationVolumes: `{"native":["shop/data"],"volSync":["shop/logs"]}`,
		wire.AnnotationLatched: `{"uid":"first","namespace":"shop","interval":"5m","peerClasses":[` +
			`{"replicationID":"mirror","storageClassName":"block"},{"storageClassName":"files"}]}`,
	} {
		if got := f.drpc.Annotations[key]; got != want {
			t.Errorf("%s is\n%s, want\n%s", key, got, want)
		}
	}
}

func TestATestCopyWhoseWorkIsLostKeepsItsPlaceUntilItStepsDown(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, true)
	f.settle()
	f.loseWork(f.site(west))
	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.settle()

	if f.placement.Retained != west {
		t.Fatalf("the workload is at %+v, and west may still be primary", f.placement.Decision)
	}

	f.site(west).revive()
	f.settle()
	f.expectHome(east)
}

func TestAMetroFailoverWaitsForTheFenceOfASourceWhoseWorkIsLost(t *testing.T) {
	f := protectedFleet(t, metro)
	f.site(east).die()
	f.site(east).fenced = true
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	// East never heard of its demotion, so the work that is rebuilt from its VRG makes it the only primary.
	f.site(east).work, f.site(west).work = nil, nil
	f.site(east).fenced = false
	f.site(east).revive()
	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
	f.expect(ramen.FailingOver, ramen.ProgressionWaitForFencing)
}

func TestAPrimaryThatIsCreatedAgainOutranksTheLostSite(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionRelocate, west, false)
	f.settle()
	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.settle()

	f.order("", east, false)
	f.site(west).work = nil
	f.destroyVRG(east)
	f.settle()
	f.site(west).revive()
	f.settle()
	f.expectHome(east)
}

func TestARelocationThatAFailoverOvertookDoesNotResumeWhenTheNewPrimarysWorkIsLost(t *testing.T) {
	for _, dryRun := range []bool{true, false} {
		f := relocatingFleet(t, volSync, ramen.ProgressionRunningFinalSync)
		f.order(ramen.ActionFailover, west, false)
		f.until(ramen.ProgressionCleaningUp)

		f.order(ramen.ActionFailover, east, dryRun)
		f.site(west).work = nil
		f.expectNo(func() { f.reconcile(everyWrite) }, plan.SetPlacementDecision, plan.SetRole)
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.expectHome(west)
	}
}

func TestAClassThatOnlyTheOldPrimaryHasMetKeepsItsScheme(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.reconcile(everyWrite)
	f.site(west).die()
	f.offer("late", "")
	f.claims["cache"] = "late"
	f.settle()

	f.offer("late", "mirror")
	f.destroyVRG(east)
	f.settle()

	if entry := f.entry(east, "late"); entry.ReplicationID != "" {
		t.Fatalf("the VRG came back with %+v", entry)
	}
}

func TestALostVRGIsNoTestCopyOnceItsDryRunWasMadeReal(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, true)
	f.settle()
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	f.destroyVRG(west)
	f.settle()

	if !primary(f.site(west).work) {
		t.Fatalf("the workload runs on west without a primary VRG: %s", f.message())
	}

	f.site(east).revive()
	f.settle()
	f.expectHome(west)
}
