package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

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
			`says Failover to "west", but the clusters last did Relocate to "east". To keep what is running: kubectl patch drpc shop ` +
				`-n shop --type merge -p '{"spec":{"action":"Relocate","preferredCluster":"east","dryRun":false}}'`,
		},
		"moved to a site that is now dead": {
			func(f *fleet) { f.order(ramen.ActionRelocate, east, false); f.settle(); f.site(east).die() }, true,
			`the copy in S3 last did Relocate to "east", and east does not answer`,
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
