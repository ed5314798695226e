package plan_test

import (
	"maps"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

func TestRestoredDRPCThatAgreesGoesOn(t *testing.T) {
	for _, action := range []ramen.DRAction{ramen.ActionFailover, ramen.ActionRelocate} {
		f := protectedFleet(t, volSync)
		f.order(action, west, false)
		f.settle()
		f.restore(f.drpc)
		f.policy.Status = ramen.DRPolicyStatus{}
		f.expectNo(f.settle, plan.SetRole, plan.Create)
		f.expectHome(west)
	}
}

func TestBackupFromDuringADeletionAdopts(t *testing.T) {
	f := protectedFleet(t)
	f.drpc.Annotations[wire.AnnotationRemovedFrom] = west
	f.restore(f.drpc)
	f.settle()
	f.expect(ramen.Deployed, ramen.ProgressionCompleted)
}

func TestRestoredDRPCThatDisagreesWaits(t *testing.T) {
	// Each moves the workload on after a backup that says Failover to west.
	for name, c := range map[string]struct {
		since func(*fleet)
		offer bool
		words string
	}{
		"relocated since": {
			func(f *fleet) { f.order(ramen.ActionRelocate, east, false); f.settle() }, true,
			`for a failover to "west", but the clusters show a relocation to "east". To keep what is running: kubectl patch drpc shop ` +
				`-n shop --type merge -p '{"spec":{"action":"Relocate","preferredCluster":"east","dryRun":false}}'`,
		},
		"moved to a site that is now dead": {
			func(f *fleet) { f.order(ramen.ActionRelocate, east, false); f.settle(); f.site(east).die() }, true,
			`the VRG last saved in S3 shows a relocation to "east", and east does not answer`,
		},
		"halfway through a relocation": {
			func(f *fleet) {
				f.order(ramen.ActionRelocate, east, false)
				f.until(ramen.ProgressionEnsuringVolumesAreSecondary)
				f.apply(f.site(west))
			},
			false, "neither east nor west is primary",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := protectedFleet(t)
			f.order(ramen.ActionFailover, west, false)
			f.settle()

			backup := f.drpc.DeepCopy()
			c.since(f)
			f.restore(backup)
			f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision, plan.Create, plan.Ensure)
			f.expect(ramen.WaitForUser, ramen.ProgressionActionPaused)

			if c.offer {
				f.expectCondition(ramen.ConditionAvailable, isTrue, ramen.ReasonSuccess, c.words)
			} else {
				f.expectCondition(ramen.ConditionAvailable, isFalse, ramen.ReasonPaused, c.words)
			}

			for _, s := range f.sites {
				if s.up && s.work == nil {
					t.Fatalf("the work on %s was not rebuilt", s.name)
				}
			}

			// An edit that leaves the order as it is does not confirm it.
			f.drpc.Generation++
			f.expectNo(f.settle, plan.SetRole)

			f.drpc.Annotations[wire.AnnotationPausedOrder] = "confirmed"
			f.settle()
			f.site(east).revive()
			f.settle()
			f.expectHome(west)
		})
	}
}

func TestFailoverFromTheCopyInS3Alone(t *testing.T) {
	f := newFleet(t)
	volSync(f)
	f.site(west).die()
	f.settle()

	f.site(east).die()
	f.site(west).revive()
	f.offer("files", "mirror")
	f.restore(f.drpc)
	f.settle()
	f.expect(ramen.WaitForUser, ramen.ProgressionActionPaused)

	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

	f.site(east).revive()
	f.settle()
	f.expectHome(west)
}

func TestRecoveredHubPromotesWithTheClassesInS3(t *testing.T) {
	f := protectedFleet(t)
	f.site(west).die()
	f.offer("new", "")
	f.claims["logs"] = "new"
	f.settle()

	f.offer("new", "mirror")
	f.site(east).die()
	f.site(west).revive()
	f.restore(f.drpc)
	f.settle()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

	if entry := f.entry(west, "new"); entry.StorageClassName == "" || entry.ReplicationID != "" {
		t.Fatalf("west recovered with %+v", entry)
	}
}

// Upstream's hub leaves no role sequence. At every point of an action, taking over must only carry on.
func TestTakeoverAtAnyPointOnlyCarriesOn(t *testing.T) {
	writesAfter := func(action ramen.DRAction, rounds int, takeOver bool) (int, *fleet) {
		f := protectedFleet(t, volSync)
		f.order(action, west, false)

		for range rounds {
			f.round()
		}

		for _, s := range f.sites {
			for _, v := range []*vrg{s.work, s.live, s.seen} {
				if takeOver {
					delete(v.Annotations, wire.AnnotationRoleSequence)
				}
			}
		}

		f.history.writes = nil
		f.settle()

		writes := 0

		for _, step := range f.history.writes {
			if step.VRG != nil {
				writes++
			}
		}

		return writes, f
	}

	for _, action := range []ramen.DRAction{ramen.ActionFailover, ramen.ActionRelocate} {
		for rounds := range 12 {
			want, _ := writesAfter(action, rounds, false)
			got, f := writesAfter(action, rounds, true)
			f.expectHome(west)

			if got != want {
				t.Errorf("%s, taken over after %d rounds: %d VRG writes, want %d", action, rounds, got, want)
			}
		}
	}
}

// staleBackup is from when the workload had failed over to west. It has been relocated to east since.
func staleBackup(t *testing.T) (*fleet, *ramen.DRPlacementControl) {
	t.Helper()

	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	backup := f.drpc.DeepCopy()

	f.order(ramen.ActionRelocate, east, false)
	f.settle()

	return f, backup
}

func TestNothingInABackupConfirmsItsAction(t *testing.T) {
	for name, change := range map[string]func(f *fleet, backup *ramen.DRPlacementControl){
		"a later generation": func(f *fleet, _ *ramen.DRPlacementControl) { f.drpc.Generation++ },
		"an old confirmation": func(f *fleet, _ *ramen.DRPlacementControl) {
			f.drpc.Annotations[wire.AnnotationPausedOrder] = "confirmed"
		},
		"the old hub's plugin's": func(f *fleet, backup *ramen.DRPlacementControl) {
			maps.Copy(f.drpc.Annotations, plan.Confirmation(backup))
		},
		"a second backup, over the pause": func(f *fleet, backup *ramen.DRPlacementControl) {
			f.settle()
			maps.Copy(f.drpc.Annotations, plan.Confirmation(backup))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, backup := staleBackup(t)
			f.restore(backup)
			change(f, backup)
			f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
			f.expect(ramen.WaitForUser, ramen.ProgressionActionPaused)
		})
	}
}

func TestConfirmedFailoverOnARecoveredHubIsOneStepAndRetainsTheLostCluster(t *testing.T) {
	f := protectedFleet(t)
	f.site(east).die()
	f.restore(f.drpc)
	f.order(ramen.ActionFailover, west, false)
	maps.Copy(f.drpc.Annotations, plan.Confirmation(f.drpc))
	f.settle()

	if want := (plan.Decision{Current: west, Retained: east}); f.placement.Decision != want {
		t.Fatalf("the decision is %+v: %s", f.placement.Decision, f.message())
	}

	f.site(east).revive()
	f.settle()
	f.expectHome(west)
}

// A DRPC that an earlier release paused holds these very texts. Any other wording would pass for the user's consent.
func TestPausedOrderKeepsItsFormat(t *testing.T) {
	for want, spec := range map[string]ramen.DRPlacementControlSpec{
		`Deploy to "west"`:                {PreferredCluster: west},
		`Relocate to "west"`:              {Action: ramen.ActionRelocate, PreferredCluster: west},
		`Failover to "west"`:              {Action: ramen.ActionFailover, FailoverCluster: west},
		`Failover to ""`:                  {Action: ramen.ActionFailover},
		`Failover to "west" as a dry run`: {Action: ramen.ActionFailover, FailoverCluster: west, DryRun: true},
	} {
		f := protectedFleet(t)
		f.restore(&ramen.DRPlacementControl{ObjectMeta: f.drpc.ObjectMeta, Spec: spec})
		f.settle()

		if got := f.drpc.Annotations[wire.AnnotationPausedOrder]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}

		// The earlier release stored no UID.
		delete(f.drpc.Annotations, wire.AnnotationPausedUID)
		f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
	}
}

func TestRecoveredHubHasTheLastSyncFromS3(t *testing.T) {
	f := protectedFleet(t)
	f.site(east).die()
	f.restore(&ramen.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}, Spec: f.drpc.Spec})
	f.settle()

	if last := f.drpc.Status.LastGroupSyncTime; last == nil || !last.Equal(f.stored.Status.LastGroupSyncTime) {
		t.Fatalf("the last sync is %v", last)
	}

	if primary := plan.Assess(f.observe()).Primary; primary != east {
		t.Fatalf("the workload is taken to be on %q", primary)
	}
}

func TestRestoredDRPCThatIsCollectedKeepsItsVRGs(t *testing.T) {
	f := protectedFleet(t)
	f.restore(f.drpc)
	f.delete()
	f.expectNo(f.settle, plan.Remove, plan.RemoveFinalizers, plan.Ensure)
	f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonDeletionHeld, "without ownerReferences")
}

func TestRestoredHubStopsNoWorkloadOnAClusterThatHasNotAnswered(t *testing.T) {
	f := protectedFleet(t)
	f.site(east).die()
	f.restore(f.drpc)
	f.settle()
	f.order(ramen.ActionRelocate, east, false)
	f.site(west).die()
	f.expectNo(f.settle, plan.SetPlacementDecision)
}

func TestARestoredHubKnowsOfAMovedVolumeThatTheReportOmits(t *testing.T) {
	f := relocatingFleet(t, mixed, ramen.ProgressionWaitingForResourceRestore)
	f.act(f.site(west))
	f.drpc.Annotations = map[string]string{}
	f.restore(f.drpc)
	f.order(ramen.ActionFailover, east, false)
	maps.Copy(f.drpc.Annotations, plan.Confirmation(f.drpc))

	f.adjust = func(o *plan.Observation) {
		if report := o.Clusters[1].ObservedVRG; report != nil {
			report.Status.ProtectedPVCs = nil
		}
	}
	f.stored, f.replicationPaused = nil, true
	f.expectNo(f.settle, plan.SetRole)
	f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "no copy of them: shop/logs")
}

func TestARestoredHubSetsUpAPVCThatTheWorkloadMadeAfterItsFailover(t *testing.T) {
	f := protectedFleet(t, volSync, withoutSubmariner, func(f *fleet) { f.placement.Retains = false })
	f.order(ramen.ActionFailover, west, false)
	f.until(ramen.ProgressionCleaningUp)

	// The hub is lost before it has cleared west's destinations. Without an address for the new PVC, west is not ready.
	f.claims["cache"], f.blocked = "files", "the hub is down"
	f.settle()
	f.blocked = ""
	f.restore(f.drpc)
	f.settle()
	f.expectHome(west)
}

func TestARestoredHubKnowsThatARelocationsSourceHasNoCopy(t *testing.T) {
	f := relocatingFleet(t, volSync, ramen.ProgressionEnsuringVolumesAreSecondary)
	f.act(f.site(east))
	f.drpc.Annotations, f.stored = map[string]string{}, nil
	f.restore(f.drpc)
	maps.Copy(f.drpc.Annotations, plan.Confirmation(f.drpc))
	f.until(ramen.ProgressionWaitingForResourceRestore)

	f.site(west).die()
	f.order(ramen.ActionFailover, east, false)
	f.expectNo(f.settle, plan.SetRole)
}

func TestARestoredHubFailsBackToAClusterThatIsStillCleaningUp(t *testing.T) {
	f := newFleet(t)
	volSync(f)
	withoutSubmariner(f)
	f.replicationPaused = true
	f.until(ramen.ProgressionEnsuringVolSyncSetup)
	f.order(ramen.ActionFailover, west, false)
	f.until(ramen.ProgressionCleaningUp)

	f.blocked = "the hub is down"
	f.settle()
	f.blocked, f.replicationPaused = "", false
	f.order(ramen.ActionFailover, east, false)
	f.restore(f.drpc)
	maps.Copy(f.drpc.Annotations, plan.Confirmation(f.drpc))
	f.settle()
	f.expectHome(east)
}
