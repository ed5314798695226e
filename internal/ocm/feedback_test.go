package ocm_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/test/standin/agents"
)

func TestFeedbackShowsTheVRGOrNothing(t *testing.T) {
	latch, slot := filledSlot(t)
	others := workv1.ManifestConfigOption{UpdateStrategy: &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeUpdate}}
	slot.Stored.Work.Spec.ManifestConfigs = []workv1.ManifestConfigOption{others}
	must(t, latch.Client.Update(t.Context(), slot.Stored.Work))

	want := &ramen.VolumeReplicationGroup{
		ObjectMeta: metav1.ObjectMeta{UID: "vrg", Generation: 3, Annotations: map[string]string{wire.AnnotationRoleSequence: "77"}},
		Spec:       ramen.VolumeReplicationGroupSpec{ReplicationState: ramen.Primary, Action: ramen.VRGActionFailover, DryRun: true},
		Status: ramen.VolumeReplicationGroupStatus{
			State: ramen.PrimaryState, ObservedGeneration: 3, ProtectedPVCs: []ramen.ProtectedPVC{{Namespace: "shop", Name: "data.v2"}},
			Conditions: []metav1.Condition{
				{Type: wire.ConditionClusterDataReady, Status: metav1.ConditionTrue, ObservedGeneration: 3},
				{Type: wire.ConditionDataReady, Status: metav1.ConditionFalse, ObservedGeneration: 2},
			},
		},
	}
	must(t, latch.SetRole(t.Context(), slot, want, "shop/data.v2", "shop/missing", "other/data.v2"))

	live, err := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	must(t, err)

	work := slot.Stored.Work.DeepCopy()
	values, synced := agents.ReadFeedback(live, &work.Spec.ManifestConfigs[1])
	work.Status.Conditions = []metav1.Condition{{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, ObservedGeneration: work.Generation}}
	work.Status.ResourceStatus.Manifests = []workv1.ManifestCondition{{
		ResourceMeta:    workv1.ManifestResourceMeta{Resource: "volumereplicationgroups"},
		StatusFeedbacks: workv1.StatusFeedbackResult{Values: values},
		Conditions:      []metav1.Condition{{Type: workv1.ManifestAvailable, Status: metav1.ConditionTrue}, synced},
	}}
	ocm.TrimWork(work)

	if diff := cmp.Diff(want, ocm.Feedback(work)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	for doubt, spoil := range map[string]func(*workv1.ManifestWork){
		"not applied yet": func(w *workv1.ManifestWork) { w.Generation++ },
		"the VRG is gone": func(w *workv1.ManifestWork) { w.Status.ResourceStatus.Manifests[0].Conditions[0].Status = "False" },
		"the read failed": func(w *workv1.ManifestWork) { w.Status.ResourceStatus.Manifests[0].Conditions[1].Status = "False" },
	} {
		spoiled := work.DeepCopy()
		spoil(spoiled)

		if ocm.Feedback(spoiled) != nil {
			t.Errorf("%s, and the feedback counts", doubt)
		}
	}

	must(t, latch.EndFeedback(t.Context(), slot.Stored))

	if diff := cmp.Diff([]workv1.ManifestConfigOption{others}, slot.Stored.Work.Spec.ManifestConfigs); diff != "" {
		t.Errorf("once the feedback has ended, -want +got:\n%s", diff)
	}
}
