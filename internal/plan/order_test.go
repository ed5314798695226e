package plan_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/tiers"
)

// amongStuckTiers gives the application neighbours that are always on their way, and never arrive or stop. Every game
// must end all the same.
func (f *fleet) amongStuckTiers() {
	stuck := func(from, to string) *ramen.DRPlacementControl {
		return &ramen.DRPlacementControl{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: to, Annotations: map[string]string{wire.AnnotationLastCluster: from}},
			Spec:       ramen.DRPlacementControlSpec{Action: ramen.ActionRelocate, PreferredCluster: to},
		}
	}
	neighbours, others := []*ramen.DRPlacementControl{stuck(east, west), stuck(west, east)}, f.adjust

	f.adjust = func(o *plan.Observation) {
		others(o)
		o.Tiers = plan.Tiers{Earlier: neighbours, Later: neighbours, Timeout: 3 * time.Second}
	}
}

// tier is one application of a business, with a Deployment that is ready when the test says so.
type tier struct {
	*fleet

	ready bool
}

// newBusiness returns settled applications, each of which starts after the one before it.
func newBusiness(t tester, count int, prepare ...func(*fleet)) []*tier {
	business := make([]*tier, count)
	for i := range business {
		business[i] = &tier{fleet: protectedFleet(t, prepare...), ready: true}
	}

	neighbour := func(i int) []*ramen.DRPlacementControl {
		if i < 0 || i == count {
			return nil
		}

		drpc := business[i].drpc.DeepCopy()
		drpc.Name = "tier" + strconv.Itoa(i)

		return []*ramen.DRPlacementControl{drpc}
	}

	for i, app := range business {
		app.drpc.Annotations[wire.AnnotationReadyWhen] = "Deployment/server"
		if i > 0 {
			app.drpc.Annotations[wire.AnnotationAfter] = "tier" + strconv.Itoa(i-1)
		}

		app.adjust = func(o *plan.Observation) {
			o.Tiers = plan.Tiers{Earlier: neighbour(i - 1), Later: neighbour(i + 1), Timeout: time.Hour}
			app.showDeployment(o)
		}
	}

	return business
}

func (app *tier) showDeployment(o *plan.Observation) {
	workloads, _ := tiers.ReadyWhen(app.drpc)
	ref, deployment := plan.Ref(workloads[0]), &plan.Workload{}
	ref.Namespace = "shop"

	if app.ready {
		deployment.Status.ReadyReplicas = 1
	}

	for i := range o.Clusters {
		if o.Clusters[i].Name == app.placement.Current {
			o.Clusters[i].Workloads = map[plan.Ref]*plan.Workload{ref: deployment}
		}
	}
}

func settleAll(business []*tier) {
	for range len(business) + 1 {
		for _, app := range business {
			app.settle()
		}
	}
}

func TestTiersStartAndStopInOrderUnderAnyInterleaving(t *testing.T) {
	for seed := range uint64(45) {
		t.Run("seed="+strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()

			g := &game{T: t, Rand: rand.New(rand.NewPCG(seed, 1))}
			business := newBusiness(g, 3, pick(g, volSync, mixed, func(*fleet) {}))
			action, dryRun := pick(g, ramen.ActionFailover, ramen.ActionRelocate), false

			if action == ramen.ActionFailover {
				dryRun = pick(g, true, false)
			}

			for _, app := range business {
				app.ready = false
				app.order(action, west, dryRun)
			}

			for range 400 {
				i := g.IntN(len(business))
				app := business[i]

				app.act(pick(g, app.sites...))
				app.look(pick(g, app.sites...))
				app.reconcile(1 + g.IntN(4))
				app.ready = app.ready || app.placement.Current == west && g.IntN(4) == 0

				checkOrder(g, business, action)
			}

			for _, app := range business {
				app.ready = true
			}

			settleAll(business)

			for _, app := range business {
				app.expectCondition(wire.ConditionWorkloadReady, isTrue, wire.ReasonReady, west)
			}
		})
	}
}

func checkOrder(t tester, business []*tier, action ramen.DRAction) {
	for i, later := range business[1:] {
		earlier := business[i]

		if later.placement.Current == west && !earlier.ready {
			t.Fatalf("tier %d was started before tier %d was ready", i+1, i)
		}

		if source := later.site(east).live; action == ramen.ActionRelocate && earlier.placement.Current != east &&
			primary(source) && !source.Status.FinalSyncComplete {
			t.Fatalf("tier %d was stopped before the final sync of tier %d was complete", i, i+1)
		}
	}
}

func TestVolumesArePromotedWhileATierWaitsAndTheWaitEnds(t *testing.T) {
	business := newBusiness(t, 2)
	db, web := business[0], business[1]

	web.site(east).die()
	web.order(ramen.ActionFailover, west, false)
	web.settle()

	web.expect(ramen.FailingOver, wire.ProgressionWaitOnStartOrder)
	web.expectCondition(wire.ConditionStartedInOrder, metav1.ConditionFalse, wire.ReasonWaiting, "shop/tier0, which is left on east")

	if !primary(web.site(west).live) || web.last.RecheckAfter == 0 || db.drpc.Spec.Action != "" {
		t.Fatalf("west is not promoted, or nothing would end the wait: recheck after %s", web.last.RecheckAfter)
	}

	web.now = web.now.Add(time.Hour)
	web.settle()
	web.expect(ramen.FailedOver, ramen.ProgressionCleaningUp)
	web.expectCondition(wire.ConditionStartedInOrder, metav1.ConditionFalse, wire.ReasonTimedOut, "Waited 1h0m0s in vain")
}

func TestWhoIsWaitedFor(t *testing.T) {
	for name, test := range map[string]struct {
		db    func(*ramen.DRPlacementControl)
		cycle bool
		waits bool
	}{
		"one that moves to the same cluster": {waits: true},
		"one that names no target":           {db: func(d *ramen.DRPlacementControl) { d.Spec.FailoverCluster = "" }, waits: true},
		"one that stays on a live cluster":   {db: func(d *ramen.DRPlacementControl) { d.Spec.Action = "" }},
		"one that moves to a third cluster":  {db: func(d *ramen.DRPlacementControl) { d.Spec.FailoverCluster = "north" }},
		"one that is only tested":            {db: func(d *ramen.DRPlacementControl) { d.Spec.DryRun = true }},
		"one whose DR is being disabled":     {db: func(d *ramen.DRPlacementControl) { d.DeletionTimestamp = &metav1.Time{} }},
		"one of the same cycle":              {cycle: true},
	} {
		t.Run(name, func(t *testing.T) {
			business := newBusiness(t, 2)
			db, web := business[0], business[1]

			db.order(ramen.ActionFailover, west, false)
			web.order(ramen.ActionFailover, west, false)

			if test.db != nil {
				test.db(db.drpc)
			}

			if linked := web.adjust; test.cycle {
				web.adjust = func(o *plan.Observation) {
					linked(o)
					o.Tiers.Cycle = []tiers.Key{{Namespace: "shop", Name: "tier0"}}
				}
			}

			web.settle()

			if waits := web.placement.Current != west; waits != test.waits {
				t.Errorf("waits: %t. %s", waits, web.message())
			}

			if invalid := meta.IsStatusConditionFalse(web.drpc.Status.Conditions, wire.ConditionStartOrderValid); invalid != test.cycle {
				t.Errorf("the order is reported invalid: %t", invalid)
			}
		})
	}
}

func TestADiscoveredApplicationWaitsBeforeItsPromotion(t *testing.T) {
	business := newBusiness(t, 2)
	db, web := business[0], business[1]
	web.drpc.Spec.ProtectedNamespaces = &[]string{"shop"}

	db.ready = false
	db.order(ramen.ActionFailover, west, false)
	web.order(ramen.ActionFailover, west, false)
	settleAll(business)

	web.expect(ramen.FailingOver, wire.ProgressionWaitOnStartOrder)

	if primary(web.site(west).work) {
		t.Fatal("promoting it has started it")
	}

	db.ready = true

	settleAll(business)

	if web.placement.Current != west {
		t.Fatal(web.message())
	}
}

func TestAWorkloadIsViewedOnlyUntilItIsUp(t *testing.T) {
	app := newBusiness(t, 1)[0]
	isWorkload := func(ref plan.Ref) bool { return tiers.IsWorkloadKind(ref.Kind) }
	viewed := func() bool { return slices.ContainsFunc(app.last.Views[west], isWorkload) }
	urgency := func() plan.Urgency {
		return app.last.Urgency[plan.View{Cluster: west, Ref: app.last.Views[west][slices.IndexFunc(app.last.Views[west], isWorkload)]}]
	}

	app.ready = false
	app.order(ramen.ActionFailover, west, false)
	app.settle()

	if !viewed() || urgency() != plan.Failover || !plan.Starting(app.drpc) {
		t.Fatalf("it is not waited for: %+v", app.drpc.Status.Conditions)
	}

	app.now = app.now.Add(time.Hour)
	app.settle()

	if !viewed() || urgency() != plan.Idle || plan.Starting(app.drpc) {
		t.Fatalf("the wait did not time out: %+v", app.drpc.Status.Conditions)
	}

	for _, app.ready = range []bool{true, false} {
		app.settle()
		app.expectCondition(wire.ConditionWorkloadReady, isTrue, wire.ReasonReady)

		if viewed() {
			t.Fatal("its view stays open")
		}
	}
}

func TestATestCopyThatCameUpDoesNotCountOnceTheTestHasEnded(t *testing.T) {
	for action, cluster := range map[ramen.DRAction]string{ramen.ActionRelocate: west, ramen.ActionFailover: east} {
		app := newBusiness(t, 1)[0]
		app.order(ramen.ActionRelocate, west, false)
		app.settle()
		app.order(ramen.ActionFailover, east, true)
		app.settle()
		app.expectCondition(wire.ConditionWorkloadReady, isTrue, wire.ReasonReady, east)

		app.ready = false
		app.order(action, cluster, false)
		app.settle()
		app.expectCondition(wire.ConditionWorkloadReady, isFalse, wire.ReasonWaiting, cluster)
	}
}

func TestTheLastMoveKeepsTheSyncThatTheTargetWasPromotedWith(t *testing.T) {
	business := newBusiness(t, 2)
	db, web := business[0], business[1]

	db.order(ramen.ActionFailover, west, true)
	web.order(ramen.ActionFailover, west, true)
	web.until(ramen.ProgressionWaitingForResourceRestore)

	promotedWith := web.drpc.Status.LastGroupSyncTime

	// The primary goes on reporting syncs, which the test copy does not get.
	web.now = web.now.Add(time.Minute)
	web.settle()
	settleAll(business)

	move := plan.LastMove(web.drpc)
	if move == nil || move.Action != v1alpha1.Drill || move.From != east || move.To != west || !move.LastSync.Equal(promotedWith) {
		t.Fatalf("got %+v, want a drill with the sync of %v", move, promotedWith)
	}

	web.order("", east, false)
	web.settle()

	if after := plan.LastMove(web.drpc); after.Generation != move.Generation {
		t.Fatalf("ending the test counts as a move: %+v", after)
	}
}

func TestADrillThatLosesItsDryRunIsHeld(t *testing.T) {
	f := protectedFleet(t)
	f.drpc.Annotations[wire.AnnotationDrill] = `{"to":"west"}`
	f.order(ramen.ActionFailover, west, true)
	f.settle()

	for _, failoverCluster := range []string{west, ""} {
		f.order(ramen.ActionFailover, failoverCluster, false)
		f.expectNo(f.settle, plan.SetRole, plan.SetPlacementDecision)

		if !f.says("dropped during a drill") {
			t.Fatal(f.message())
		}
	}

	// Ended by hand, it must not hold up the real failover of a later day.
	f.order("", east, false)
	f.settle()
	f.expectHome(east)
	f.order(ramen.ActionFailover, west, false)
	f.settle()
	f.expectHome(west)
}

func TestWhenAWorkloadIsReady(t *testing.T) {
	for name, c := range map[string]struct {
		kind, object string
		ready        bool
	}{
		"a running machine":     {"VirtualMachine", `{"status":{"ready":true}}`, true},
		"a starting machine":    {"VirtualMachine", `{"status":{"printableStatus":"Starting"}}`, false},
		"every replica":         {"StatefulSet", `{"spec":{"replicas":3},"status":{"readyReplicas":3}}`, true},
		"some replicas":         {"StatefulSet", `{"spec":{"replicas":3},"status":{"readyReplicas":2}}`, false},
		"scaled to nothing":     {"Deployment", `{"spec":{"replicas":0}}`, false},
		"an earlier generation": {"Deployment", `{"metadata":{"generation":2},"status":{"observedGeneration":1,"readyReplicas":1}}`, false},
	} {
		var workload plan.Workload
		if err := json.Unmarshal([]byte(c.object), &workload); err != nil {
			t.Fatal(err)
		}

		f := protectedFleet(t)
		f.drpc.Annotations[wire.AnnotationReadyWhen] = c.kind + "/shop/db"
		named, _ := tiers.ReadyWhen(f.drpc)
		f.adjust = func(o *plan.Observation) {
			o.Tiers.Timeout, o.Clusters[1].Workloads = time.Hour, map[plan.Ref]*plan.Workload{plan.Ref(named[0]): &workload}
		}
		f.order(ramen.ActionFailover, west, false)
		f.settle()

		if plan.Starting(f.drpc) == c.ready {
			t.Errorf("%s: the hub says %+v", name, f.drpc.Status.Conditions)
		}
	}
}
