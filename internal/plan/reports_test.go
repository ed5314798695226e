package plan_test

import (
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

func discovered(f *fleet) { f.drpc.Spec.ProtectedNamespaces = &[]string{"web"} }

func editViews(edit func(*vrg)) func(*plan.Observation) {
	return func(o *plan.Observation) {
		for _, cluster := range o.Clusters {
			if cluster.ObservedVRG != nil {
				edit(cluster.ObservedVRG)
			}
		}
	}
}

func TestFieldThatTheOperatorAddsStallsNothing(t *testing.T) {
	f := protectedFleet(t)
	f.adjust = editViews(func(v *vrg) {
		v.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{RecipeParameters: map[string][]string{"VM_NAMESPACE": {"web"}}}
	})
	f.order(ramen.ActionRelocate, west, false)
	f.settle()
	f.expect(ramen.Relocated, ramen.ProgressionCompleted)
}

func TestPrunedFieldThatAWaitDependsOnIsNamed(t *testing.T) {
	f := protectedFleet(t)
	f.adjust = editViews(func(v *vrg) { v.Spec.PrepareForFinalSync = false })
	f.order(ramen.ActionRelocate, west, false)
	f.settle()
	f.expectCondition(ramen.ConditionAvailable, isTrue, "Initiating", "does not show the work's spec.prepareForFinalSync")
}

func TestVRGsOwnReasonIsShown(t *testing.T) {
	f := protectedFleet(t)
	f.adjust = editViews(func(v *vrg) {
		if primary(v) {
			deny(v, wire.ConditionDataReady, "Failed to get recipe")
			meta.FindStatusCondition(v.Status.Conditions, wire.ConditionClusterDataReady).Status = metav1.ConditionUnknown
		}
	})
	f.settle()
	f.expectCondition(ramen.ConditionProtected, isFalse, ramen.ReasonProtectedProgressing, "Failed to get recipe")

	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "Failed to get recipe")
}

func TestUserIsAskedToCleanUpOnlyUnderASecondary(t *testing.T) {
	f := protectedFleet(t, discovered)
	f.site(east).deployerDown = true
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

	f.site(east).revive()
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionWaitOnUserToCleanUp)
}

func TestUserIsAskedToCleanUpWhileARelocationWaitsForTheirPVC(t *testing.T) {
	f := protectedFleet(t, discovered)
	f.site(east).deployerDown = true
	f.order(ramen.ActionRelocate, west, false)
	f.settle()
	f.expect(ramen.Relocating, ramen.ProgressionWaitOnUserToCleanUp)

	if primary(f.site(east).live) {
		t.Fatal("the relocation has not reached the demotion")
	}
}

// WaitOnUserToCleanUp would not do: in an action it means the source, which has the only current data.
func TestAnActionThatWaitsForTheLastCleanUpNamesTheCluster(t *testing.T) {
	const advice = "Delete the application's workload and PVCs on east"

	for _, action := range []ramen.DRAction{ramen.ActionFailover, ramen.ActionRelocate} {
		f := protectedFleet(t, discovered)
		f.site(east).deployerDown = true
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.order(action, east, false)
		f.settle()

		if !f.says(advice) || f.drpc.Status.Progression == ramen.ProgressionWaitOnUserToCleanUp {
			t.Fatalf("%s: %s: %s", action, f.drpc.Status.Progression, f.message())
		}

		f.site(west).die()
		f.settle()

		if f.says(advice) {
			t.Fatalf("%s: the user is told to delete the only volumes within reach", action)
		}

		f.site(west).revive()
		f.site(east).deployerDown = false
		f.settle()
		f.expectHome(east)
	}
}

func TestStaleIdentifiersAreReportedAndRefreshedDuringAFailover(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.site(east).die()
	f.site(west).storageID = "new-array"
	f.policy.Status.Async.PeerClasses[1].StorageID = []string{"new-array"}
	f.site(west).pvcs["data"] = &pvc{}
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailingOver, ramen.ProgressionWaitForReadiness)
	f.expectCondition(wire.ConditionPeerClassesCurrent, isFalse, wire.ReasonStaleIdentifiers, `"files"`)

	f.adjust = func(o *plan.Observation) { o.RefreshIdentifiers = true }
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
}

func TestUserIsNotAskedToCleanUpWhatTheOperatorRemoves(t *testing.T) {
	for _, tt := range []struct {
		status metav1.ConditionStatus
		reason string
		want   ramen.ProgressionStatus
	}{
		{isTrue, "Progressing", ramen.ProgressionCleanupReadiness},
		{isTrue, "Completed", ramen.ProgressionCleaningUp},
		{isFalse, "NotFeasible", ramen.ProgressionWaitOnUserToCleanUp},
		{isFalse, "Unused", ramen.ProgressionWaitOnUserToCleanUp},
		// The operator could, and has not begun, as when another VRG protects the same machines.
		{isTrue, "Unused", ramen.ProgressionWaitOnUserToCleanUp},
	} {
		f := protectedFleet(t, discovered)
		f.adjust = editViews(func(v *vrg) {
			v.Status.Conditions = append(v.Status.Conditions, metav1.Condition{Type: "AutoCleanup", Status: tt.status, Reason: tt.reason})
		})
		f.site(east).deployerDown = true
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.expect(ramen.FailedOver, tt.want)
	}
}

func TestADeletionShowsItsOwnStartTime(t *testing.T) {
	f := protectedFleet(t)
	f.site(west).die()
	f.now = f.now.Add(time.Minute)
	deleted := f.now

	f.delete()
	f.settle()
	f.expect(ramen.Deleting, ramen.ProgressionDeleting)

	if status := f.drpc.Status; !status.ActionStartTime.Time.Equal(deleted) || status.ActionDuration != nil {
		t.Errorf("deleted at %s, it shows a start at %s and a duration of %v", deleted, status.ActionStartTime, status.ActionDuration)
	}
}
