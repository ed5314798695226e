package plan_test

import (
	"maps"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/plan"
)

// TestAssessmentSaysYesExactlyWhenAFailoverIsCarriedOut ends each game with some faults left in place, asks what blocks
// a failover, and then orders one as the plugin would.
func TestAssessmentSaysYesExactlyWhenAFailoverIsCarriedOut(t *testing.T) {
	playGames(t, func(g *game, f *fleet) {
		f.heal()

		// A hub cannot see that a fault has emptied S3. The plugin's advice about data is for that.
		if f.released || f.history.damaged || f.drpc.DeletionTimestamp != nil {
			return
		}

		source := f.owner()
		target := f.other(source)

		if g.IntN(3) == 0 {
			f.replicationPaused, source.fenced = true, true
			f.order(ramen.ActionFailover, target.name, false)
			f.settle()

			source.fenced = false
			source, target = target, source
		}

		for range g.IntN(3) {
			pick(g, lastingFaults(f, source, target)...)()
		}

		source.fenced = true

		f.settle()

		// The hub learns of a refusal only from a write that is refused.
		target.refusing = target.observe().ApplyError != ""

		// The plugin does not read S3.
		observation := f.observe()
		observation.S3VRG = plan.S3VRG{}

		assessment := plan.Assess(observation)
		blocker := assessment.FailoverBlocker(target.name)

		if assessment.Primary != source.name && blocker == nil {
			g.Fatalf("the assessment has the workload on %q", assessment.Primary)
		}

		if assessment.Unconfirmed {
			maps.Copy(f.drpc.Annotations, plan.Confirmation(f.drpc))
		}

		f.order(ramen.ActionFailover, target.name, false)
		f.settle()

		if carriedOut := f.placement.Current == target.name; carriedOut != (blocker == nil) {
			g.Fatalf("the blocker was %+v, and the DRPC says: %s", blocker, f.message())
		}
	})
}

func lastingFaults(f *fleet, source, target *site) []func() {
	return []func(){
		source.die, target.die, target.retire,
		func() { target.fenced = true },
		func() { f.blocked = "OCM still schedules the Placement" },
		func() { f.updatesFail = true },
		func() { protectsObjects(f); target.leftRestore = "shop--shop--0" },
		func() { f.restore(f.drpc); f.drpc.Spec = ramen.DRPlacementControlSpec{PreferredCluster: target.name} },
		func() {
			target.refusing = true
			f.drpc.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{}
		},
	}
}

func TestWhereAnActionStands(t *testing.T) {
	f := protectedFleet(t)
	f.order(ramen.ActionFailover, "", false)
	f.reconcile(everyWrite)

	if plan.Destination(f.drpc) != west || plan.Arrived(f.drpc) || !plan.UnderWay(f.drpc, ramen.ActionFailover) {
		t.Fatalf("a failover that has just begun is going to %q", plan.Destination(f.drpc))
	}

	if got := plan.PrimaryOf(f.drpc, map[string]*vrg{east: f.site(east).work, west: f.site(west).work}); got != west {
		t.Fatalf("of two primaries, it is %q", got)
	}

	f.settle()

	for _, action := range []ramen.DRAction{ramen.ActionFailover, ""} {
		f.order(action, west, false)
		f.settle()

		if !plan.Settled(f.drpc) || plan.UnderWay(f.drpc, ramen.ActionFailover) || plan.LastPlacedOn(f.drpc) != west {
			t.Fatalf("with the action %q, it has not settled: %+v", action, f.drpc.Status)
		}
	}
}
