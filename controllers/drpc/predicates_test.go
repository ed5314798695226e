package drpc

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

func TestAConfirmationWakesTheDRPCThatWaitsForIt(t *testing.T) {
	secret := metav1.ObjectMeta{Annotations: map[string]string{wire.AnnotationSecret: "shop/shop-vs-secret"}}
	orphan := &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan}

	for name, c := range map[string]struct {
		work  workv1.ManifestWork
		wakes bool
	}{
		"a VolSync key":       {workv1.ManifestWork{ObjectMeta: secret}, true},
		"a work that orphans": {workv1.ManifestWork{Spec: workv1.ManifestWorkSpec{DeleteOption: orphan}}, true},
		"a VRG":               {workv1.ManifestWork{}, false},
	} {
		applied := c.work.DeepCopy()
		applied.Status.Conditions = []metav1.Condition{{Type: workv1.WorkApplied, Status: metav1.ConditionTrue}}

		if wakes := !sameWork(&c.work, applied); wakes != c.wakes {
			t.Errorf("the confirmation of %s wakes its DRPC: %t, want %t", name, wakes, c.wakes)
		}
	}
}

func TestEveryVerdictOnAStoreWakesTheDRPCs(t *testing.T) {
	verdicts := []metav1.Condition{
		{Status: metav1.ConditionUnknown, ObservedGeneration: 2},
		{Status: metav1.ConditionFalse, ObservedGeneration: 2},
		{Status: metav1.ConditionTrue, ObservedGeneration: 1},
	}
	with := func(verdict metav1.Condition) *ramen.DRCluster {
		verdict.Type = wire.ConditionS3Reachable

		return &ramen.DRCluster{
			ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: ramen.DRClusterStatus{Conditions: []metav1.Condition{verdict}},
		}
	}
	reachable := with(metav1.Condition{Status: metav1.ConditionTrue, ObservedGeneration: 2})

	for _, verdict := range verdicts {
		if sameDRCluster(with(verdict), reachable) {
			t.Errorf("a store that was %s at generation %d and now answers wakes no DRPC", verdict.Status, verdict.ObservedGeneration)
		}
	}

	if !sameDRCluster(reachable, with(metav1.Condition{Status: metav1.ConditionTrue, ObservedGeneration: 2, Message: "reworded"})) {
		t.Error("a new message wakes every DRPC")
	}
}
