package plan_test

import (
	"slices"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

func TestAPromotionLeavesOutAStoreWithoutABackupOfItsOwn(t *testing.T) {
	both, complete := []string{"s3-east", "s3-west"}, []string{"s3-east"}

	for name, c := range map[string]struct {
		kind   func(*fleet)
		action ramen.DRAction
		dryRun bool
		east   metav1.ConditionStatus
		want   []string
	}{
		"a failover":                 {protectsObjects, ramen.ActionFailover, false, metav1.ConditionTrue, complete},
		"a drill":                    {protectsObjects, ramen.ActionFailover, true, metav1.ConditionTrue, complete},
		"a relocation":               {protectsObjects, ramen.ActionRelocate, false, metav1.ConditionTrue, complete},
		"no kube objects":            {func(*fleet) {}, ramen.ActionFailover, false, metav1.ConditionTrue, both},
		"the complete store is lost": {protectsObjects, ramen.ActionFailover, false, metav1.ConditionFalse, both},
	} {
		f := protectedFleet(t, c.kind)
		f.drpc.Annotations[wire.AnnotationS3Filling] = `["s3-west"]`
		f.site(east).setStoreReachable(c.east)
		f.order(c.action, west, c.dryRun)
		f.settle()

		if spec := f.site(west).live.Spec; spec.ReplicationState != ramen.Primary || !slices.Equal(spec.S3Profiles, c.want) {
			t.Errorf("%s: west is %s with %q, want %q", name, spec.ReplicationState, spec.S3Profiles, c.want)
		}

		// The probe can take a minute to notice that a store was lost with its site.
		f.site(east).setStoreReachable(metav1.ConditionFalse)
		f.settle()

		if profiles := f.site(west).live.Spec.S3Profiles; !slices.Equal(profiles, both) {
			t.Errorf("%s: with east's store lost, west has %q", name, profiles)
		}
	}
}

// failedOverWhileFilling has promoted west in the middle of a profile change.
func failedOverWhileFilling(t *testing.T, eastsProfile string) *fleet {
	t.Helper()

	f := protectedFleet(t, protectsObjects, func(f *fleet) { f.site(east).drCluster.Spec.S3ProfileName = eastsProfile })
	f.drpc.Annotations[wire.AnnotationS3Filling] = `["s3-west"]`
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	return f
}

func TestAPromotionKeepsAStoreBeingFilledBesideNoS3(t *testing.T) {
	if profiles := failedOverWhileFilling(t, wire.NoS3).site(west).live.Spec.S3Profiles; !slices.Contains(profiles, "s3-west") {
		t.Errorf("the primary has only %q", profiles)
	}
}

// The probe does not cover a profile that is being replaced, nor the way from the cluster to a store.
func TestAStoreBeingFilledServesOnceTheClusterHasLongFailedToReadTheOthers(t *testing.T) {
	const unreadable = "Failed to restore PVs/PVCs: failed to restore PV/PVC for VolRep (failed to restore PVs and PVCs using profile list"

	for name, c := range map[string]struct {
		message      string
		age, recheck time.Duration
		added        bool
	}{
		"for a moment":    {unreadable, 59 * time.Second, time.Second, false},
		"for a minute":    {unreadable, time.Minute, 0, true},
		"another failure": {"Failed to restore PVs/PVCs: failed to restore PV/PVC for VolSync", time.Hour, 0, false},
	} {
		observation := failedOverWhileFilling(t, "s3-east").observe()
		vrg := observation.Clusters[1].ObservedVRG
		meta.SetStatusCondition(&vrg.Status.Conditions, metav1.Condition{
			Type: wire.ConditionClusterDataReady, Status: metav1.ConditionFalse, Reason: "Error", Message: c.message,
			ObservedGeneration: vrg.Generation, LastTransitionTime: metav1.NewTime(observation.Now.Add(-c.age)),
		})

		next := plan.Next(observation)
		added := slices.ContainsFunc(next.Steps, func(step plan.Step) bool {
			return step.Cluster == west && step.VRG != nil && slices.Contains(step.VRG.Spec.S3Profiles, "s3-west")
		})

		if added != c.added || c.recheck != 0 && next.RecheckAfter != c.recheck {
			t.Errorf("%s: added is %t, with a recheck after %s", name, added, next.RecheckAfter)
		}
	}
}

func TestDisablingPurgesAStoreThatAPromotionLeftOut(t *testing.T) {
	f := failedOverWhileFilling(t, "s3-east")

	if profiles := f.profilesAtRemoval(t, west); !slices.Contains(profiles, "s3-west") {
		t.Errorf("the primary is deleted with only %q", profiles)
	}
}
