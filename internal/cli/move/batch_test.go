package move

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

const failover, relocate = ramen.ActionFailover, ramen.ActionRelocate

func healthy(*readiness.Hub)    {}
func deadHome(h *readiness.Hub) { upstream.Lose(h, upstream.East) }
func deadPeer(h *readiness.Hub) { upstream.Lose(h, upstream.West) }
func staleIDs(h *readiness.Hub) { h.Policies[0].Status.Async.PeerClasses[0].ReplicationID = "another" }
func failingOver(h *readiness.Hub) {
	h.DRPCs[0].Spec.Action, h.DRPCs[0].Spec.FailoverCluster = failover, "west"
}
func relocating(h *readiness.Hub) {
	h.DRPCs[0].Spec.Action, h.DRPCs[0].Spec.PreferredCluster = relocate, "west"
}

func noPVCs(h *readiness.Hub) {
	upstream.EditViewed(h, upstream.East, func(v *ramen.VolumeReplicationGroup) { v.Status.ProtectedPVCs = nil })
}

func (m *move) String() string {
	return fmt.Sprintf("%s to %s, loses %s, risks %v", m.Stage, m.To, m.Loses, m.Risks)
}

func TestPlanOne(t *testing.T) {
	for name, tc := range map[string]struct {
		action ramen.DRAction
		change func(*readiness.Hub)
		to     string
		want   string
	}{
		"from a dead home":       {failover, deadHome, "", "planned to west, loses the last 2m, risks []"},
		"ill health is no veto":  {failover, staleIDs, "", "planned to west, loses the last 2m, risks [class block has stale identifiers]"},
		"Metro":                  {failover, upstream.MakeMetro, "", "planned to west, loses nothing"},
		"to a dead peer":         {failover, deadPeer, "", "cannot fail over: west is not available (name a cluster with --to"},
		"to a dead peer, named":  {failover, deadPeer, "west", "planned to west, loses the last 2m, risks [west is not available]"},
		"to where it is":         {failover, healthy, "east", "done to east"},
		"outside the policy":     {failover, healthy, "north", `"north" is not in DRPolicy regional: choose from east, west`},
		"repeated":               {failover, failingOver, "", "ordered to west"},
		"back from a relocation": {failover, relocating, "east", "planned to east, loses nothing"},
		"a dry run made real":    {failover, func(h *readiness.Hub) { failingOver(h); h.DRPCs[0].Spec.DryRun = true }, "", "planned to west"},
		"during a long drill": {failover, func(h *readiness.Hub) {
			failingOver(h)

			drpc := &h.DRPCs[0]
			drill, _ := json.Marshal(plan.Move{UID: drpc.UID, Action: v1alpha1.Drill, LastSync: &metav1.Time{Time: h.Time.Add(-5 * time.Hour)}})
			drpc.Spec.DryRun, drpc.Status.Progression = true, ramen.ProgressionTestingFailover
			drpc.Annotations[wire.AnnotationDryRun], drpc.Annotations[wire.AnnotationLastMove] = wire.True, string(drill)
		}, "", "planned to west, loses the last 5h"},
		"repeated once the target is primary": {relocate, func(h *readiness.Hub) {
			relocating(h)
			upstream.EditOrdered(h, upstream.East, func(v *ramen.VolumeReplicationGroup) { v.Spec.ReplicationState = ramen.Secondary })
			upstream.EditOrdered(h, upstream.West, func(v *ramen.VolumeReplicationGroup) { v.Spec.ReplicationState = ramen.Primary })
		}, "", "ordered to west"},
		"calling off under Ramen's own hub": {relocate, func(h *readiness.Hub) {
			relocating(h)
			h.DRPCs[0].Status.Phase = ramen.Relocating
		}, "east", "could destroy its volumes"},
		"calling off too late": {failover, func(h *readiness.Hub) {
			relocating(h)
			h.DRPCs[0].Status.Phase = ramen.Relocating
			h.DRPCs[0].Status.Conditions = []metav1.Condition{{Type: wire.ConditionReversible, Reason: wire.ReasonMustFinish}}
		}, "east", "planned to east, loses what is written on west meanwhile"},
		"relocation":                 {relocate, healthy, "", "planned to west, loses nothing"},
		"relocation from a dead one": {relocate, deadHome, "", "there can be no final sync"},
		"relocation that would hang": {relocate, staleIDs, "west", "cannot relocate: class block has stale identifiers"},
		"no PVCs":                    {failover, noPVCs, "", "planned to west, loses possibly everything, risks [no PVC matches"},
		"relocation of no PVCs":      {relocate, noPVCs, "", "cannot relocate: no PVC matches"},
		"the same, named":            {relocate, noPVCs, "west", "planned to west, loses possibly everything"},
		"relocation in a failover":   {relocate, failingOver, "", "a failover is under way"},
	} {
		hub := upstream.Hub("shop")
		tc.change(hub)

		p, err := planOne(tc.action, hub.Applications()[0], tc.to)

		got := fmt.Sprint(err)
		if err == nil {
			got = p.Moves[0].String()
		}

		if !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestPlanSite(t *testing.T) {
	for name, tc := range map[string]struct {
		action  ramen.DRAction
		change  func(*readiness.Hub)
		site    string
		planned int
		fence   bool
	}{
		"regional":             {failover, deadHome, "east", 2, false},
		"Metro":                {failover, upstream.MakeMetro, "east", 2, true},
		"Metro, relocated":     {relocate, func(h *readiness.Hub) { upstream.MakeMetro(h); h.DRPCs = h.DRPCs[:1] }, "east", 1, false},
		"Metro, nowhere to go": {failover, func(h *readiness.Hub) { upstream.MakeMetro(h); deadPeer(h) }, "east", 0, false},
		"fenced by hand": {failover, func(h *readiness.Hub) {
			upstream.MakeMetro(h)
			h.DRClusters[upstream.East].Spec.ClusterFence = ramen.ClusterFenceStateManuallyFenced
		}, "east", 2, false},
		"restored from Git": {failover, func(h *readiness.Hub) {
			deadHome(h)
			h.DRPCs, h.Works, h.Views = h.DRPCs[:1], nil, h.Views[upstream.West:]
			h.DRPCs[0].Annotations, h.DRPCs[0].Status = nil, ramen.DRPlacementControlStatus{}
		}, "east", 1, false},
		"an empty site":             {failover, upstream.MakeMetro, "west", 0, false},
		"on its way to a lost site": {failover, func(h *readiness.Hub) { relocating(h); deadPeer(h) }, "west", 1, false},
	} {
		hub := upstream.Hub("shop", "blog")
		tc.change(hub)

		p, err := planSite(tc.action, hub, readiness.Selection{}, tc.site)
		if err != nil || p.count(planned) != tc.planned || p.Fence != tc.fence {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}

	_, err := planSite(failover, upstream.Hub("shop"), readiness.Selection{}, "eats")
	if err == nil || !strings.Contains(err.Error(), "east, west") {
		t.Errorf("a misspelt site gave %v", err)
	}
}

func TestPartOfASiteIsNotFenced(t *testing.T) {
	hub := upstream.Hub("shop", "blog")
	upstream.MakeMetro(hub)
	hub.DRPCs[0].Labels = labels.Set{"tier": "gold"}

	p, err := planSite(failover, hub, readiness.Selection{Labels: labels.SelectorFromSet(hub.DRPCs[0].Labels)}, "east")
	if err != nil || len(p.Moves) != 1 || p.Fence {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAFailoverIsDoneBeforeItsCleanUp(t *testing.T) {
	hub := upstream.Hub("shop")
	failingOver(hub)

	m, drpc := &move{To: "west"}, &hub.DRPCs[0]
	drpc.Status.Phase, drpc.Status.Progression = ramen.FailedOver, ramen.ProgressionCleaningUp

	expect := func(want stage) {
		t.Helper()

		if got, note := (&batch{Action: failover}).progress(m, drpc); got != want {
			t.Errorf("got %s (%s), want %s", got, note, want)
		}
	}

	expect(ordered)

	drpc.Annotations[wire.AnnotationLastCluster] = "west"

	expect(done)

	drpc.Spec.FailoverCluster = "east"

	expect(stuck)
}

// Its record would say that the application came up, though nothing had started.
func TestThereIsNoDrillUnderAPlacementRule(t *testing.T) {
	hub := upstream.Hub("shop")
	hub.DRPCs[0].Spec.PlacementRef.Kind = "PlacementRule"
	hub.DRPCs[0].Annotations[wire.AnnotationLatched] = "{}"
	hub.PlacementsRead, hub.PlacementRules = true, make([]governance.PlacementRule, 1)

	rule := &hub.PlacementRules[0]
	rule.Namespace, rule.Name, rule.Spec.SchedulerName = "shop", "shop", wire.SchedulerRamen

	if m := planDrill(hub.Applications()[0]); m.Stage != stuck || !strings.Contains(m.Note, "no test copy") {
		t.Errorf("got %s: %s", m.Stage, m.Note)
	}
}
