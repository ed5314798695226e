package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// failedOverFleet has just moved a VolSync application to west. East has stepped down, and has received nothing yet.
func failedOverFleet(t *testing.T) *fleet {
	t.Helper()

	f := protectedFleet(t, volSync)
	f.replicationPaused = true
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	return f
}

func TestFailingOverAgainWaitsForTheReverseSync(t *testing.T) {
	f := failedOverFleet(t)
	f.order(ramen.ActionFailover, east, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
	f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "west to sync these volumes to east", "shop/data")

	written := f.history.latest["data"]
	f.replicationPaused = false
	f.settle()
	f.expectHome(east)

	if got := f.site(east).pvcs["data"].data; !got.includes(written) {
		t.Fatalf("east has %v, and west had %v", got, written)
	}
}

func TestOnlyTheUserGivesUpAVolumeThatHasSynced(t *testing.T) {
	f := failedOverFleet(t)
	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)

	// The word of another DRPC's user, out of a backup, counts for nothing.
	f.runPrintedAnnotation(wire.AnnotationAcceptLoss)
	f.drpc.UID += "+"
	f.drpc.Annotations[wire.AnnotationLatched] = `{"uid":"first+","namespace":"shop"}`
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)

	f.acceptLoss()
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
	f.expectCondition(wire.ConditionVolumesRecovered, isFalse, wire.ReasonLossAccepted, "shop/data")

	if consent, kept := f.drpc.Annotations[wire.AnnotationAcceptLoss]; kept {
		t.Fatalf("the annotation outlived the failover: %s", consent)
	}
}

func TestRelocatingBackFromAFailoverThatFoundNoCopy(t *testing.T) {
	for _, retains := range []bool{true, false} {
		f := protectedFleet(t, volSync, func(f *fleet) { f.placement.Retains = retains })
		f.site(west).images["data"], f.replicationPaused, f.history.damaged = nil, true, true
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "does not have them")

		f.order(ramen.ActionRelocate, east, false)
		f.settle()

		// Ramen has paused the destination for its restore, so no sync would ever end the failover.
		if f.placement.Current != east || f.drpc.Status.Phase != ramen.Relocated {
			t.Fatalf("the workload is at %+v: %s", f.placement.Decision, f.message())
		}

		f.replicationPaused = false
		f.settle()
		f.expect(ramen.Relocated, ramen.ProgressionCompleted)
		f.expectHome(east)
	}
}

func TestFailoverBackToAClusterThatStillRunsTheWorkloadUsesItsVolumes(t *testing.T) {
	f := protectedFleet(t, mixed)
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	f.site(west).die()
	f.site(east).revive()
	f.expectNo(f.settle, plan.SetPlacementDecision)

	f.order(ramen.ActionFailover, east, false)
	f.settle()
	f.site(west).revive()
	f.settle()
	f.expectHome(east)
}

func TestFailoverGivesUpAVolumeThatNeverSyncedAndSaysSo(t *testing.T) {
	for _, class := range []string{"block", "files"} {
		f := protectedFleet(t, mixed)
		f.replicationPaused, f.claims["cache"] = true, class
		f.settle()

		f.site(east).die()
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
		f.expectCondition(wire.ConditionVolumesRecovered, isFalse, wire.ReasonNeverSynced, "never synced: shop/cache")
	}
}

func TestAFailoverThatIsOvertakenStillNamesWhatItGivesUp(t *testing.T) {
	for _, class := range []string{"block", "files"} {
		f := protectedFleet(t, mixed)

		// The relocation keeps east from taking the workload back, so the failover to west has to finish first.
		f.order(ramen.ActionRelocate, west, false)
		f.reconcile(everyWrite)
		f.replicationPaused, f.claims["cache"], f.site(east).refusing = true, class, true
		f.settle()

		f.order(ramen.ActionFailover, west, false)
		f.reconcile(everyWrite)
		f.order(ramen.ActionFailover, east, false)
		f.settle()

		if f.placement.Current != west {
			t.Fatalf("the workload is at %+v: %s", f.placement.Decision, f.message())
		}

		f.expectCondition(wire.ConditionVolumesRecovered, isFalse, wire.ReasonNeverSynced, "never synced: shop/cache")
	}
}

func TestWorkloadDoesNotStartWithoutAVolumeThatS3HasLost(t *testing.T) {
	f := protectedFleet(t)
	clear(f.storedPVs)
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "does not have them: shop/data")

	if f.placement.Current != "" {
		t.Fatalf("the workload is placed on %s", f.placement.Current)
	}
}

func TestACopyGoesOnlyWithItsPVC(t *testing.T) {
	f := protectedFleet(t, volSync, mixed)
	adjust := f.adjust
	f.adjust = func(o *plan.Observation) { o.Clusters[0].ObservedVRG.Status.ProtectedPVCs = nil }
	f.expectNo(f.settle, plan.Ensure)

	f.adjust = adjust
	f.classOf("logs")
	delete(f.claims, "logs")
	f.settle()
	f.expectHome(east)

	if got := f.drpc.Annotations[wire.AnnotationVolumes]; got != `{"volSync":["shop/data"]}` || len(f.site(east).viewedPVCs) > 0 {
		t.Fatalf("the record is %s, and the views are %v", got, f.site(east).viewedPVCs)
	}
}

func TestProtectedMeansThatReplicationIsRunning(t *testing.T) {
	f := protectedFleet(t, volSync)
	if f.last.RecheckAfter <= 0 || f.last.RecheckAfter > 16*time.Minute {
		t.Fatalf("the sync's age is checked again after %s", f.last.RecheckAfter)
	}

	f.replicationPaused, f.now = true, f.now.Add(f.last.RecheckAfter)
	f.settle()
	f.expectCondition(ramen.ConditionProtected, isFalse, wire.ReasonSyncOverdue)

	f = protectedFleet(t)
	f.site(west).die()
	f.settle()
	f.expectCondition(ramen.ConditionProtected, metav1.ConditionUnknown, ramen.ReasonProtectedUnknown, "does not answer")
}

func TestFailingUpdateHoldsUpNoFailover(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.updatesFail, f.claims["logs"] = true, "files"
	f.adjust = func(o *plan.Observation) {
		plan.SetCondition(&o.DRPC.Status, o.DRPC.Generation, o.Now,
			metav1.Condition{Type: wire.ConditionWorksApplied, Status: isFalse, Reason: wire.ReasonError})
	}

	for range 5 {
		f.round()
	}

	f.expectCondition(ramen.ConditionPeerReady, isFalse, ramen.ReasonProgressing, "shop/logs")

	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.reconcile(1)
	f.expectCondition(wire.ConditionWorksApplied, isFalse, wire.ReasonError)
	f.until(ramen.ProgressionCleaningUp)
}

func TestWorkNeverOutgrowsOCMsLimit(t *testing.T) {
	for pvcs, reason := range map[int]string{1100: wire.ReasonNearLimit, 1400: wire.ReasonAtLimit} {
		f := protectedFleet(t, volSync)
		f.adjust = func(o *plan.Observation) {
			status := &o.Clusters[0].ObservedVRG.Status

			for i := range pvcs {
				pvc := ramen.ProtectedPVC{Namespace: "shop", Name: fmt.Sprintf("%0240d", i), StorageClassName: new("files"), ProtectedByVolSync: true}
				status.ProtectedPVCs = append(status.ProtectedPVCs, pvc)
			}
		}
		f.round()
		f.expectCondition(wire.ConditionWorkHasRoom, isFalse, reason, "500 KiB")

		if size := len(mustEncode(t, f.site(west).work)); size > 500<<10 || !slices.Contains(received(f.site(west).work), "data") {
			t.Fatalf("the work has %d bytes", size)
		}

		if reason == wire.ReasonAtLimit {
			f.expectCondition(ramen.ConditionPeerReady, isFalse, ramen.ReasonProgressing)
		}

		if size := len(f.drpc.Annotations[wire.AnnotationVolumes]); size > 129<<10 {
			t.Fatalf("the record of volumes has %d bytes", size)
		}
	}
}

func TestVolumesAreRecordedWhileThePlacementIsUnusable(t *testing.T) {
	f := protectedFleet(t)
	f.blocked, f.claims["index"] = "the Placement is scheduled by OCM", "block"
	f.settle()

	if got := plan.NativePVCs(f.drpc); !slices.Equal(got, []string{"shop/data", "shop/index"}) {
		t.Fatalf("the record has %q", got)
	}
}

func TestAVolumeThatFirstSyncedAfterTheRestoreComesWithTheNextFailover(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.reconcile(everyWrite)
	f.act(f.site(west))

	// With west's work lost, east counts as the primary for a moment, and its new volume is recorded.
	f.claims["index"], f.site(west).work = "block", nil
	f.site(west).die()
	f.settle()
	f.site(west).revive()
	f.act(f.site(east))
	f.look(f.site(east))
	f.settle()
	f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "does not have them: shop/index")

	for _, cluster := range []string{east, west} {
		f.order(ramen.ActionFailover, cluster, false)
		f.settle()
		f.expectHome(cluster)
	}

	if f.history.givenUp["index"] {
		t.Fatal("the volume was given up")
	}
}

func TestFailingBackFromADryRunThatWasMadeRealWaitsForTheReverseSync(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.order(ramen.ActionFailover, west, true)
	f.settle()
	f.replicationPaused = true
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	f.order(ramen.ActionFailover, east, false)
	f.expectNo(f.settle, plan.SetRole)

	f.replicationPaused = false
	f.settle()
	f.expectHome(east)
}
