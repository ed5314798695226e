package plan_test

import (
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/plan"
)

func TestPace(t *testing.T) {
	type hurried = map[plan.Urgency]int

	every := func(seconds int, urgency plan.Urgency) plan.Pace {
		return plan.Pace{Urgency: urgency, Interval: time.Duration(seconds) * time.Second}
	}
	usual := every(30, plan.Idle)

	for name, c := range map[string]struct {
		load          plan.ViewLoad
		urgency       plan.Urgency
		current, want plan.Pace
		syncInterval  time.Duration
	}{
		"idle on a small cluster":     {plan.ViewLoad{Total: 89}, plan.Idle, usual, usual, time.Hour},
		"idle on a larger one":        {plan.ViewLoad{Total: 90}, plan.Idle, usual, every(60, plan.Idle), time.Hour},
		"idle just under the step":    {plan.ViewLoad{Total: 89}, plan.Idle, every(60, plan.Idle), every(60, plan.Idle), time.Hour},
		"idle on one that has shrunk": {plan.ViewLoad{Total: 9}, plan.Idle, every(240, plan.Idle), usual, time.Hour},
		"idle on a huge one":          {plan.ViewLoad{Total: 5000}, plan.Idle, usual, every(480, plan.Idle), 0},
		"idle with frequent syncs":    {plan.ViewLoad{Total: 5000}, plan.Idle, usual, every(300, plan.Idle), 5 * time.Minute},
		"no longer waited for":        {plan.ViewLoad{}, plan.Idle, every(1, plan.Failover), usual, time.Hour},
		"the only wait":               {plan.ViewLoad{Total: 1000}, plan.Routine, usual, every(1, plan.Routine), time.Hour},
		"a failover among others": {
			plan.ViewLoad{Hurried: hurried{plan.Routine: 9, plan.Relocation: 9}}, plan.Failover, usual, every(1, plan.Failover), time.Hour,
		},
		"behind two failovers": {plan.ViewLoad{Hurried: hurried{plan.Failover: 2}}, plan.Routine, usual, every(5, plan.Routine), time.Hour},
		"with little to gain":  {plan.ViewLoad{Hurried: hurried{plan.Failover: 5}}, plan.Routine, usual, usual, time.Hour},
		"with no reads left":   {plan.ViewLoad{Hurried: hurried{plan.Failover: 15}}, plan.Routine, usual, usual, time.Hour},
		"joined by others": {
			plan.ViewLoad{Hurried: hurried{plan.Routine: 5}}, plan.Routine, every(1, plan.Routine), every(1, plan.Routine), time.Hour,
		},
		"left by the others": {plan.ViewLoad{}, plan.Routine, every(21, plan.Routine), every(1, plan.Routine), time.Hour},
	} {
		got := c.load.Pace(c.urgency, c.current, c.syncInterval)
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}

		if again := c.load.Pace(c.urgency, got, c.syncInterval); again != got {
			t.Errorf("%s: %+v is rewritten as %+v", name, got, again)
		}
	}
}

func (f *fleet) expectUrgency(ofEast, ofWest plan.Urgency) {
	f.t.Helper()

	observation := f.observe()

	for cluster, want := range map[string]plan.Urgency{east: ofEast, west: ofWest} {
		if got := f.last.Urgency[plan.View{Cluster: cluster, Ref: observation.VRGRef()}]; got != want {
			f.t.Fatalf("the urgency of the view on %s is %q, want %q", cluster, got, want)
		}
	}
}

func TestOnlyAwaitedViewsAreHurried(t *testing.T) {
	f := protectedFleet(t)
	f.expectUrgency(plan.Idle, plan.Idle)

	f.order(ramen.ActionFailover, west, false)
	f.reconcile(everyWrite)
	f.expectUrgency(plan.Idle, plan.Failover)

	f.site(east).die()
	f.settle()
	f.expectUrgency(plan.Idle, plan.Idle)

	f.site(east).revive()
	f.settle()
	f.order(ramen.ActionRelocate, east, false)
	f.until(ramen.ProgressionRunningFinalSync)
	f.now = f.now.Add(time.Hour)
	f.reconcile(everyWrite)
	f.reconcile(everyWrite)
	f.expectUrgency(plan.Relocation, plan.Relocation)
}

func TestAWaitForAFenceHurriesNoVRGView(t *testing.T) {
	f := protectedFleet(t, metro)
	f.order(ramen.ActionFailover, west, false)
	f.until(ramen.ProgressionWaitForFencing)
	f.expectUrgency(plan.Idle, plan.Idle)
}

func TestALongRoutineWaitStopsHurrying(t *testing.T) {
	f := newFleet(t)
	f.replicationPaused = true
	f.settle()
	f.expectUrgency(plan.Routine, plan.Routine)

	f.now = f.now.Add(f.last.RecheckAfter)
	f.reconcile(everyWrite)
	f.expectUrgency(plan.Idle, plan.Idle)
}
