package plan_test

import (
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

func (s *site) setStoreReachable(status metav1.ConditionStatus) {
	s.drCluster.Status.Conditions = []metav1.Condition{{Type: wire.ConditionS3Reachable, Status: status}}
}

// probeStores finds each site's store up or down with that site.
func (f *fleet) probeStores() {
	for _, s := range f.sites {
		s.setStoreReachable(metav1.ConditionFalse)

		if s.up {
			s.setStoreReachable(metav1.ConditionTrue)
		}
	}
}

func withEastAndItsStoreLost(t *testing.T) *fleet {
	t.Helper()

	f := protectedFleet(t)
	f.site(east).die()
	f.site(east).setStoreReachable(metav1.ConditionFalse)
	f.site(west).setStoreReachable(metav1.ConditionTrue)

	return f
}

func TestAFailoverSkipsALostStoreOnlyForACompleteOne(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*fleet)
		skipped string
	}{
		"the other store is complete": {func(*fleet) {}, "s3-east"},
		"the store answers":           {func(f *fleet) { f.site(east).setStoreReachable(metav1.ConditionTrue) }, ""},
		"neither store answers":       {func(f *fleet) { f.site(west).setStoreReachable(metav1.ConditionFalse) }, ""},
		"a store is being filled":     {func(f *fleet) { f.drpc.Annotations[wire.AnnotationS3Filling] = `["s3-west"]` }, ""},
		"the uploads were not done": {func(f *fleet) {
			meta.RemoveStatusCondition(&f.site(east).seen.Status.Conditions, wire.ConditionClusterDataProtected)
		}, ""},
	} {
		f := withEastAndItsStoreLost(t)
		c.change(f)
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

		profiles, skipped := f.site(west).live.Spec.S3Profiles, f.drpc.Annotations[wire.AnnotationS3Skipped]
		if skipped != c.skipped || slices.Contains(profiles, "s3-east") != (c.skipped == "") {
			t.Errorf("%s: the VRG has %q and %q is recorded as skipped, want %q", name, profiles, skipped, c.skipped)
		}
	}
}

func TestASkippedStoreServesWhenTheOtherIsLostBeforeItIsRefilled(t *testing.T) {
	f := withEastAndItsStoreLost(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.site(east).revive()
	f.site(east).setStoreReachable(metav1.ConditionTrue)
	f.settle()

	f.site(west).die()
	f.site(west).setStoreReachable(metav1.ConditionFalse)
	f.order(ramen.ActionFailover, east, false)
	f.settle()

	if profiles := f.site(east).live.Spec.S3Profiles; !slices.Contains(profiles, "s3-east") {
		t.Errorf("the primary has only %q, which does not answer", profiles)
	}
}

func TestAStoreIsSkippedOnceItsProbeFailsAfterThePromotion(t *testing.T) {
	f := withEastAndItsStoreLost(t)
	f.site(east).setStoreReachable(metav1.ConditionTrue)
	f.order(ramen.ActionFailover, west, false)
	f.reconcile(everyWrite)

	f.site(east).setStoreReachable(metav1.ConditionFalse)
	f.reconcile(everyWrite)

	if work := f.site(west).work; !primary(work) || slices.Contains(work.Spec.S3Profiles, "s3-east") {
		t.Errorf("the target is %s, with %q", work.Spec.ReplicationState, work.Spec.S3Profiles)
	}
}

func TestAFailoverWithoutAStoreGetsOnWithOneWriteAtATime(t *testing.T) {
	f := withEastAndItsStoreLost(t)
	f.order(ramen.ActionFailover, west, false)

	for range 10 {
		f.reconcile(1)
	}

	if work := f.site(west).work; !primary(work) || slices.Contains(work.Spec.S3Profiles, "s3-east") {
		t.Errorf("the target is %s, with %q", work.Spec.ReplicationState, work.Spec.S3Profiles)
	}
}

func TestDisablingPurgesASkippedStoreToo(t *testing.T) {
	f := withEastAndItsStoreLost(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.site(east).revive()
	f.settle()

	if profiles := f.profilesAtRemoval(t, west); !slices.Contains(profiles, "s3-east") {
		t.Errorf("the primary is deleted with only %q", profiles)
	}
}

// profilesAtRemoval disables DR, and returns the profiles that a cluster's VRG has when its work is deleted.
func (f *fleet) profilesAtRemoval(t *testing.T, cluster string) []string {
	t.Helper()
	f.delete()

	for round := 0; !f.site(cluster).workDeleting; round++ {
		if round == 40 {
			t.Fatal("the VRG was never removed")
		}

		f.round()
	}

	return f.site(cluster).live.Spec.S3Profiles
}
