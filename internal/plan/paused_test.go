package plan_test

import (
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// overtakenFleet is back on east, after a failover whose target was silent when it was demoted.
func overtakenFleet(t *testing.T, prepare ...func(*fleet)) *fleet {
	t.Helper()

	f := protectedFleet(t, append(prepare, volSync)...)
	f.order(ramen.ActionFailover, west, false)
	f.until(ramen.ProgressionWaitingForResourceRestore)
	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.settle()

	if viewed := f.site(west).viewedDestination; viewed != nil {
		t.Fatalf("%s is viewed before west knows of its demotion", viewed)
	}

	f.site(west).revive()
	f.settle()
	f.expectHome(east)

	return f
}

func TestADestinationIsViewedFromAnInterruptedRestoreToTheNextPromotion(t *testing.T) {
	f := overtakenFleet(t)
	if viewed := f.site(west).viewedDestination; viewed == nil || viewed.String() != "shop/data" {
		t.Fatalf("the view is of %v", viewed)
	}

	for _, home := range []string{west, east} {
		f.order(ramen.ActionFailover, home, false)
		f.settle()
		f.expectHome(home)

		if slices.ContainsFunc(f.sites, func(s *site) bool { return s.viewedDestination != nil }) {
			t.Errorf("after a whole failover to %s the views are %v", home, f.last.Views)
		}
	}
}

func TestADestinationThatNeverSyncedIsNotTheOneViewed(t *testing.T) {
	f := overtakenFleet(t, mixed)
	f.adjust = func(o *plan.Observation) {
		o.Clusters[1].ObservedVRG.Status.ProtectedPVCs = []ramen.ProtectedPVC{{Name: "data", Conditions: []metav1.Condition{
			{Type: wire.ConditionPVsRestored, Status: isFalse, Message: wire.MessageNoImage},
		}}}
	}
	f.reconcile(everyWrite)

	if viewed := f.site(west).viewedDestination; viewed == nil || viewed.String() != "shop/logs" {
		t.Errorf("the view is of %v", viewed)
	}
}

func TestPausedDestinationsHoldARelocationAndNoFailover(t *testing.T) {
	for name, c := range map[string]struct {
		seen   *plan.DestinationView
		reason string
	}{
		"no view yet":       {nil, ramen.ReasonProtectedProgressing},
		"no answer yet":     {&plan.DestinationView{Pending: true}, ramen.ReasonProtectedProgressing},
		"paused":            {&plan.DestinationView{Paused: true}, wire.ReasonDestinationsPaused},
		"resumed or silent": {&plan.DestinationView{}, ramen.ReasonProtected},
	} {
		t.Run(name, func(t *testing.T) {
			sound, status := c.reason == ramen.ReasonProtected, isFalse
			if sound {
				status = isTrue
			}

			for _, action := range []ramen.DRAction{ramen.ActionRelocate, ramen.ActionFailover} {
				f := overtakenFleet(t)
				f.adjust = func(o *plan.Observation) { o.Clusters[1].Destination = c.seen }
				f.reconcile(everyWrite)
				f.expectCondition(ramen.ConditionProtected, status, c.reason)

				f.order(action, west, false)
				f.reconcile(everyWrite)

				if began := f.site(east).work.Spec.PrepareForFinalSync; began != (sound && action == ramen.ActionRelocate) {
					t.Errorf("%s: the final sync began: %t. The DRPC says: %s", action, began, f.message())
				}

				if promoted := primary(f.site(west).work); promoted != (action == ramen.ActionFailover) {
					t.Errorf("%s: west was promoted: %t. The DRPC says: %s", action, promoted, f.message())
				}
			}
		})
	}
}

func TestARelocationToAnOvertakenTargetEndsThoughDRIsBeingDisabled(t *testing.T) {
	f := overtakenFleet(t)
	f.order(ramen.ActionRelocate, west, false)
	f.until(ramen.ProgressionRunningFinalSync)
	f.delete()
	f.reconcile(everyWrite)
	f.settle()

	if !f.released || f.placement.Current != west {
		t.Errorf("placed on %q, and the DRPC says: %s", f.placement.Current, f.message())
	}
}

func TestAnOvertakenRelocationFinishesOnlyTheRestoreOfAConsistencyGroup(t *testing.T) {
	for group, demoted := range map[string]bool{"": true, "group": false} {
		f := protectedFleet(t, volSync)

		// East runs the workload, and west is still primary from a relocation whose restore has not ended.
		f.adjust = func(o *plan.Observation) {
			o.Clusters[0].DesiredVRG.Annotations[wire.AnnotationRoleSequence] = "1"
			o.Clusters[0].ObservedVRG.Annotations[wire.AnnotationRoleSequence] = "1"

			for _, target := range []*vrg{o.Clusters[1].DesiredVRG, o.Clusters[1].ObservedVRG} {
				target.Spec.ReplicationState, target.Spec.Action = ramen.Primary, ramen.VRGActionRelocate
				target.Spec.VolSync.RDSpec[0].ProtectedPVC.Labels = map[string]string{wire.LabelConsistencyGroup: group}
			}

			deny(o.Clusters[1].ObservedVRG, wire.ConditionClusterDataReady, "Restoring")
		}

		steps := plan.Next(f.observe()).Steps
		if got := slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Op == plan.SetRole && s.Cluster == west }); got != demoted {
			t.Errorf("in the group %q, west is demoted: %t", group, got)
		}
	}
}
