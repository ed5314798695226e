package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/plan"
)

func operatorLacking(missing ...feature.Feature) ramen.DRClusterStatus {
	return ramen.DRClusterStatus{Conditions: []metav1.Condition{feature.Support{Known: true, Missing: missing}.Condition()}}
}

func TestATestFailoverNeedsAnOperatorKnownToSupportItAndARealOneDoesNot(t *testing.T) {
	for words, status := range map[string]ramen.DRClusterStatus{
		"operator on west does not support test failovers": operatorLacking(feature.DryRun),
		"not known whether": {},
	} {
		t.Run(words, func(t *testing.T) {
			f := protectedFleet(t, mixed)
			f.site(west).drCluster.Status = status
			f.order(ramen.ActionFailover, west, true)
			f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
			f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonError, words)
			f.expectHome(east)

			f.order(ramen.ActionFailover, west, false)
			f.settle()
			f.expectHome(west)

			f.order(ramen.ActionRelocate, east, false)
			f.settle()
			f.expectHome(east)
		})
	}
}

func TestOnlyTheTargetHasToSupportATestFailover(t *testing.T) {
	f := protectedFleet(t)
	f.site(east).drCluster.Status = operatorLacking(feature.DryRun)
	f.order(ramen.ActionFailover, west, true)
	f.settle()
	f.expect(ramen.FailingOver, ramen.ProgressionTestingFailover)

	// A view that fails does not end a test that has begun.
	f.site(west).drCluster.Status = ramen.DRClusterStatus{}
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
}

func TestATestThatAnOlderOperatorTookForRealIsTakenDown(t *testing.T) {
	f := protectedFleet(t)
	f.adjust = editViews(func(v *vrg) { v.Spec.DryRun = false })
	f.order(ramen.ActionFailover, west, true)
	f.settle()

	if !primary(f.site(west).live) {
		t.Fatal("the test was not ordered")
	}

	f.site(west).drCluster.Status = operatorLacking(feature.DryRun)
	f.settle()
	f.expectHome(east)
	f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonError, "does not support test failovers")
}

func TestAFirstDeploymentIsRefusedWhatAnOperatorCannotDo(t *testing.T) {
	for words, missing := range map[string]feature.Feature{"install Submariner": feature.NoSubmariner, "release 4.18": feature.PeerClasses} {
		f := newFleet(t)
		volSync(f)
		withoutSubmariner(f)
		f.site(west).drCluster.Status = operatorLacking(missing)
		f.expectNo(f.settle, plan.Create)
		f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonError, "operator on west", words)

		f.site(west).drCluster.Status = operatorLacking()
		f.settle()
		f.expectHome(east)
	}
}

func TestAProtectedApplicationIsToldWhatAnOperatorIgnoresAndStillFailsOver(t *testing.T) {
	f := protectedFleet(t, mixed, withoutSubmariner, func(f *fleet) { f.policy.Status.Async.PeerClasses[0].Grouping = true })
	f.site(west).drCluster.Status = operatorLacking(feature.NoSubmariner, feature.Groups)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expectHome(west)
	f.expectCondition(wire.ConditionSpecImplemented, isFalse, wire.ReasonOperatorTooOld, "VolSync without Submariner", "StorageClass block")
}

func TestAnOperatorThatReportsNoConflictsProtects(t *testing.T) {
	f := protectedFleet(t)
	f.adjust = editViews(func(v *vrg) { meta.RemoveStatusCondition(&v.Status.Conditions, wire.ConditionNoClusterDataConflict) })
	f.settle()
	f.expectCondition(ramen.ConditionProtected, isTrue, ramen.ReasonProtected)
}
