package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// promoteUnseen fails over from a dead site, and lets west become ready while its view stands still.
func promoteUnseen(t *testing.T, prepare ...func(*fleet)) *fleet {
	t.Helper()

	f := protectedFleet(t, prepare...)
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)

	for range 5 {
		f.reconcile(everyWrite)
		f.act(f.site(west))
	}

	f.feedBack(f.site(west))

	return f
}

func TestFeedbackPlacesTheWorkloadBeforeTheViewAnswers(t *testing.T) {
	for name, kind := range map[string]func(*fleet){"native": func(*fleet) {}, "VolSync": volSync, "mixed": mixed} {
		t.Run(name, func(t *testing.T) {
			f := promoteUnseen(t, kind)
			f.expectNo(func() { f.reconcile(everyWrite); f.reconcile(everyWrite) }, plan.SetRole, plan.EndFeedback)
			f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

			f.site(east).revive()
			f.settle()
			f.expectHome(west)

			if f.site(west).asksFeedback {
				t.Error("the settled work still asks for feedback")
			}
		})
	}
}

func TestDoubtfulFeedbackLeavesItToTheView(t *testing.T) {
	condition := func(report *vrg, name string) *metav1.Condition {
		return meta.FindStatusCondition(report.Status.Conditions, name)
	}

	for name, spoil := range map[string]func(*site, *vrg){
		"of an earlier order":    func(_ *site, v *vrg) { v.Annotations[wire.AnnotationRoleSequence] = "1" },
		"of another VRG":         func(_ *site, v *vrg) { v.UID = "replaced" },
		"of a VRG being deleted": func(_ *site, v *vrg) { v.DeletionTimestamp = &metav1.Time{} },
		"of a dry run":           func(_ *site, v *vrg) { v.Spec.DryRun = true },
		"not reconciled":         func(_ *site, v *vrg) { v.Status.ObservedGeneration-- },
		"older than the view":    func(s *site, v *vrg) { s.seen.Generation = v.Generation + 1 },
		"not primary yet":        func(_ *site, v *vrg) { v.Status.State = ramen.UnknownState },
		"with an old DataReady":  func(_ *site, v *vrg) { condition(v, wire.ConditionDataReady).ObservedGeneration-- },
		"not restored":           func(_ *site, v *vrg) { condition(v, wire.ConditionClusterDataReady).Status = metav1.ConditionFalse },
		"without a volume":       func(_ *site, v *vrg) { v.Status.ProtectedPVCs = v.Status.ProtectedPVCs[1:] },
		"from a silent cluster":  func(s *site, _ *vrg) { s.available = false },
		"missing":                func(s *site, _ *vrg) { s.fedBack = nil },
	} {
		t.Run(name, func(t *testing.T) {
			f := promoteUnseen(t, mixed)
			spoil(f.site(west), f.site(west).fedBack)
			f.expectNo(func() { f.reconcile(everyWrite) }, plan.SetPlacementDecision)

			f.site(west).revive()
			f.settle()
			f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
		})
	}
}

func TestFeedbackGivesUpNoVolume(t *testing.T) {
	f := promoteUnseen(t)

	last := &f.site(east).seen.Status
	last.ProtectedPVCs, last.LastGroupSyncTime = append(last.ProtectedPVCs, ramen.ProtectedPVC{Namespace: "shop", Name: "new"}), nil

	f.expectNo(func() { f.reconcile(everyWrite) }, plan.SetPlacementDecision)
	f.settle()
	f.expectCondition(wire.ConditionVolumesRecovered, metav1.ConditionFalse, wire.ReasonNeverSynced, "shop/new")
}
