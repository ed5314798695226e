package standin

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestAVolumeOnItsWayOutIsNotTakenForRestored(t *testing.T) {
	terminating := Claim("shop", "terminating", "")
	terminating.DeletionTimestamp, terminating.Finalizers = new(metav1.Now()), []string{claimFinalizer}
	o := &operator{Client: fake.NewClientBuilder().WithObjects(Claim("shop", "live", ""), terminating).Build()}

	for _, tc := range []struct {
		phase  corev1.PersistentVolumePhase
		claim  string
		usable bool
	}{
		{corev1.VolumeAvailable, "gone", true},
		{corev1.VolumeBound, "live", true},
		{corev1.VolumeBound, "terminating", false},
		{corev1.VolumeBound, "gone", false},
		{corev1.VolumeReleased, "gone", false},
	} {
		pv := &corev1.PersistentVolume{}
		pv.Spec.ClaimRef, pv.Status.Phase = &corev1.ObjectReference{Namespace: "shop", Name: tc.claim}, tc.phase

		if err := o.validateExistingVolume(t.Context(), pv); (err == nil) != tc.usable {
			t.Errorf("a PV that is %s, for the PVC %s: %v", tc.phase, tc.claim, err)
		}
	}
}
