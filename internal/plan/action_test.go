package plan_test

import (
	"slices"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// stages runs to the end, with the views a round behind, and returns each phase and progression that was reported.
func (f *fleet) stages() []string {
	var stages []string

	for range 30 {
		for _, s := range f.sites {
			f.apply(s)
			f.look(s)
			f.act(s)
		}

		f.reconcile(everyWrite)
		stages = append(stages, string(f.drpc.Status.Phase)+"/"+string(f.drpc.Status.Progression))
	}

	return slices.Compact(stages)
}

func TestStagesOfEachAction(t *testing.T) {
	for action, want := range map[ramen.DRAction][]string{
		ramen.ActionFailover: {
			"FailingOver/WaitingForResourceRestore", "FailingOver/WaitForReadiness", "FailedOver/Cleaning Up", "FailedOver/Completed",
		},
		ramen.ActionRelocate: {
			"Initiating/PreparingFinalSync", "Relocating/RunningFinalSync", "Relocating/EnsuringVolumesAreSecondary",
			"Relocating/WaitingForResourceRestore", "Relocating/WaitForReadiness", "Relocated/Completed",
		},
	} {
		f := protectedFleet(t)
		f.order(action, west, false)

		if got := f.stages(); !slices.Equal(got, want) {
			t.Errorf("%s went through\n%q, want\n%q", action, got, want)
		}

		f.expectHome(west)
	}
}

func TestFailoverWaitsForNoValidation(t *testing.T) {
	f := protectedFleet(t)
	f.policy.Status = ramen.DRPolicyStatus{}
	f.adjust = func(o *plan.Observation) { o.SpecError = "the configuration is unreadable" }
	f.site(east).die()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

	if primary(f.site(east).work) {
		t.Fatal("the dead site was not told to step down")
	}
}

func TestEmptyFailoverClusterMeansOneFailover(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, "", false)
	f.settle()
	f.expectHome(west)

	f.site(west).die()
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
}

func TestClearingFailoverClusterMovesNothing(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.order(ramen.ActionFailover, "", false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
}

func TestPromotedSecondaryGetsAClassThatOnlyThePrimaryHad(t *testing.T) {
	f := protectedFleet(t)
	f.site(west).die()
	f.offer("new", "")
	f.claims["logs"] = "new"
	f.settle()

	f.offer("new", "mirror")
	f.site(east).die()
	f.site(west).revive()
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

	if entry := f.entry(west, "new"); entry.StorageClassName == "" || entry.ReplicationID != "" {
		t.Fatalf("west recovered with %+v", entry)
	}
}

func TestNewClassInTheMiddleOfAnAction(t *testing.T) {
	for _, stage := range []ramen.ProgressionStatus{
		ramen.ProgressionPreparingFinalSync, ramen.ProgressionRunningFinalSync, ramen.ProgressionWaitingForResourceRestore,
	} {
		f := protectedFleet(t)
		f.order(ramen.ActionRelocate, west, false)
		f.until(stage)
		f.offer("new", "mirror")
		f.claims["logs"] = "new"
		f.settle()
		f.expect(ramen.Relocated, ramen.ProgressionCompleted)
		f.expectHome(west)
	}
}

func TestMetroWaitsForTheFence(t *testing.T) {
	f := protectedFleet(t, metro)
	f.order(ramen.ActionFailover, west, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
	f.expect(ramen.FailingOver, ramen.ProgressionWaitForFencing)

	f.site(east).fenced = true
	f.settle()
	f.expectHome(west)

	f.order(ramen.ActionRelocate, east, false)
	f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
	f.expectCondition(ramen.ConditionAvailable, isTrue, "Initiating", "east to be unfenced")

	f.site(east).fenced = false
	f.settle()
	f.expectHome(east)
}

func TestMaintenanceModes(t *testing.T) {
	for name, forget := range map[string]func(*fleet){
		"from the dead site's last view": func(f *fleet) { f.stored = nil },
		"from S3":                        func(f *fleet) { f.site(east).seen = nil },
	} {
		t.Run(name, func(t *testing.T) {
			f := protectedFleet(t, func(f *fleet) { f.site(east).modes = true })
			f.site(east).die()
			forget(f)
			f.order(ramen.ActionFailover, west, false)
			f.expectNo(f.settle, plan.SetRole)
			f.expect(ramen.FailingOver, ramen.ProgressionWaitForStorageMaintenanceActivation)

			if got := f.drpc.Annotations[wire.AnnotationMaintenanceModes]; got != `[{"cluster":"west","provisioner":"array","targetID":"mirror"}]` {
				t.Fatalf("it asks for %s", got)
			}

			f.site(west).drCluster.Status.MaintenanceModes = []ramen.ClusterMaintenanceMode{
				{StorageProvisioner: "array", TargetID: "mirror", Conditions: met(0, "FailoverActivated")},
			}
			f.settle()
			f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)

			if got, asks := f.drpc.Annotations[wire.AnnotationMaintenanceModes]; asks {
				t.Fatalf("it still asks for %s", got)
			}
		})
	}

	t.Run("from nowhere", func(t *testing.T) {
		f := protectedFleet(t)
		f.site(east).die()
		f.site(east).seen, f.stored = nil, nil
		f.order(ramen.ActionFailover, west, false)
		f.settle()
		f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
		f.expectCondition(wire.ConditionMaintenanceModes, isFalse, wire.ReasonLastPrimaryUnknown)
	})
}

func TestViewFromBeforeTwoRoleChangesIsNotCurrent(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()

	// East is promoted and demoted again behind its view, which so shows the very spec of its work.
	f.order(ramen.ActionFailover, east, false)
	f.reconcile(everyWrite)
	f.apply(f.site(east))
	f.site(east).up = false
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
}

func TestPeerReadyKeepsItsGenerationUntilItIsEvaluated(t *testing.T) {
	f := protectedFleet(t)
	f.site(west).presence = view.Unknown
	f.drpc.Generation++
	f.reconcile(everyWrite)

	if conditions := f.drpc.Status.Conditions; conditions[0].ObservedGeneration != 2 || conditions[1].ObservedGeneration != 1 {
		t.Fatalf("got %+v", conditions[:2])
	}
}

func TestDryRunIsRefused(t *testing.T) {
	for words, c := range map[string]struct{ before, after func(*fleet) }{
		"Metro":                {metro, func(*fleet) {}},
		"not protected":        {volSync, func(f *fleet) { f.site(east).die() }},
		"three intervals":      {volSync, func(f *fleet) { f.replicationPaused, f.now = true, f.now.Add(16*time.Minute) }},
		"runs on west already": {func(f *fleet) { f.drpc.Spec.PreferredCluster = west }, func(*fleet) {}},
	} {
		t.Run(words, func(t *testing.T) {
			f := protectedFleet(t, c.before)
			c.after(f)
			f.order(ramen.ActionFailover, west, true)
			f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)
			f.expectCondition(ramen.ConditionAvailable, isFalse, wire.ReasonError, words)
		})
	}
}

func TestDryRunEnds(t *testing.T) {
	for home, end := range map[string]ramen.DRAction{east: "", west: ramen.ActionFailover} {
		f := protectedFleet(t, volSync)
		f.order(ramen.ActionFailover, west, true)
		f.settle()
		f.expect(ramen.FailingOver, ramen.ProgressionTestingFailover)

		if !f.site(east).running || !primary(f.site(east).live) {
			t.Fatal("the dry run took down the real workload")
		}

		f.order(end, home, false)
		f.settle()
		f.expectHome(home)

		if test := f.site(west).live; test.Spec.DryRun || test.Annotations[wire.AnnotationDryRun] != "false" ||
			f.drpc.Annotations[wire.AnnotationDryRun] != "" {
			t.Fatalf("the dry run left its marks: %v and %v", test.Annotations, f.drpc.Annotations)
		}
	}
}

func TestRelocationWaitsForItsGroup(t *testing.T) {
	f := protectedFleet(t)
	other := &ramen.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: "books", Name: "ledger"}}
	f.adjust = func(o *plan.Observation) { o.Group = []*ramen.DRPlacementControl{other} }
	f.order(ramen.ActionRelocate, west, false)
	f.expectNo(f.settle, plan.SetRole)
	f.expect(ramen.Initiating, ramen.ProgressionWaitOnGlobalAction)

	other.Spec = f.drpc.Spec
	f.settle()
	f.expectHome(west)
}

func TestSecondFailoverThatNamesNoCluster(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.order("", west, false)
	f.drpc.Spec.FailoverCluster = ""
	f.settle()

	f.site(west).up = false
	f.order(ramen.ActionFailover, "", false)
	f.settle()

	if f.placement.Current != east {
		t.Fatalf("the workload is placed on %q", f.placement.Current)
	}
}
