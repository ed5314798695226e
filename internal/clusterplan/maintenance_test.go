package clusterplan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/seeded"
)

var rbd = storage{"rbd", "r1"}

// requester is a DRPC that asks for a mode on the cluster, for each storage.
func requester(cluster string, targets ...storage) ramen.DRPlacementControl {
	var requests []wire.MaintenanceModeRequest
	for _, target := range targets {
		requests = append(requests, wire.MaintenanceModeRequest{Cluster: cluster, Provisioner: target.provisioner, TargetID: target.id})
	}

	annotation, _ := json.Marshal(requests)

	return ramen.DRPlacementControl{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{wire.AnnotationMaintenanceModes: string(annotation)}},
	}
}

func activeMode(key types.NamespacedName, desired *ramen.MaintenanceMode) ModeWork {
	mode := ModeWork{Work: stored(key), Desired: desired, Observed: desired.DeepCopy()}
	mode.Observed.Status.State = ramen.MModeStateCompleted

	return mode
}

func TestMaintenanceModes(t *testing.T) {
	ask := func(c *Cluster) { c.ModeRequesters = append(c.ModeRequesters, requester("east", rbd)) }
	activate := func(c *Cluster) { c.Modes = []ModeWork{activeMode(types.NamespacedName{}, newMode(rbd, nil))} }
	report := func(c *Cluster) {
		c.DRCluster.Status.MaintenanceModes = []ramen.ClusterMaintenanceMode{modeStatus(c.Modes[0])}
	}
	stuck := func(c *Cluster) { c.UnknownModesNeeded = true }
	send := func(c *Cluster) { reconcileModes(c, true) }
	unask := func(c *Cluster) { c.ModeRequesters = nil }

	type steps = []func(*Cluster)

	for name, tt := range map[string]struct {
		arrange steps
		want    string
	}{
		"asked for twice":      {steps{ask, ask}, "send r1, r1 Unknown"},
		"asked for elsewhere":  {steps{func(c *Cluster) { c.ModeRequesters = append(c.ModeRequesters, requester("west", rbd)) }}, ""},
		"active":               {steps{ask, activate}, "r1 Completed"},
		"not answered":         {steps{ask, activate, report, func(c *Cluster) { c.Modes[0].Observed = nil }}, "r1 Unknown"},
		"an old view is stuck": {steps{ask, func(c *Cluster) { c.ModesUnknown = true }}, ""},
		"an answer about other storage": {
			steps{ask, activate, func(c *Cluster) { c.Modes[0].Observed.Spec.StorageProvisioner = "nfs" }}, "r1 Unknown",
		},
		"refused by the cluster": {
			steps{ask, activate, func(c *Cluster) { c.Modes[0].Observed, c.Modes[0].ApplyError = nil, "denied" }}, "r1 Error",
		},
		"asked for again while it ends": {
			steps{ask, activate, func(c *Cluster) { c.Modes[0].DeletionTimestamp = &metav1.Time{} }}, "",
		},
		"sent by Ramen's hub, for a failover that may need it":           {steps{activate, stuck}, "r1 Completed"},
		"requested by a failover that has ended, while another is stuck": {steps{ask, send, unask, stuck}, "remove"},
		"withdrawn from the status first":                                {steps{activate, report}, ""},
		"and then removed":                                               {steps{activate}, "remove"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := notJoined(eastCluster(""))
			for _, step := range tt.arrange {
				step(seen)
			}

			plan := seen.Next()

			got := slices.Repeat([]string{"remove"}, len(plan.Delete))
			for _, work := range plan.Send {
				got = append(got, "send "+work.Object.GetName())
			}

			for _, mode := range plan.Status.MaintenanceModes {
				got = append(got, fmt.Sprint(mode.TargetID, " ", mode.State))
			}

			if got := strings.Join(got, ", "); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

// reconcileModes makes the plan's writes, on storage that activates a mode at once. A crash loses the status.
func reconcileModes(seen *Cluster, crash bool) {
	plan := seen.Next()

	seen.Modes = slices.DeleteFunc(seen.Modes, func(mode ModeWork) bool { return slices.Contains(plan.Delete, mode.ManifestWork) })
	for _, work := range plan.Send {
		mode := activeMode(work.Key, work.Object.(*ramen.MaintenanceMode))
		mode.Annotations = work.Annotations
		seen.Modes = append(seen.Modes, mode)
	}

	if !crash {
		seen.DRCluster.Status = plan.Status
	}
}

// A failover promotes its volumes as soon as the DRCluster's status shows its mode as active.
func TestTheStatusNeverShowsAModeThatHasEnded(t *testing.T) {
	targets := rapid.SampledFrom([]storage{{"rbd", "shared"}, {"nfs", "shared"}, {"rbd", "Pool_A"}})

	seeded.Check(t, func(t *rapid.T) {
		seen, requested := notJoined(eastCluster("")), []storage{}
		running := func() sets.Set[storage] {
			all, names := sets.New[storage](), sets.New[string]()
			for _, mode := range seen.Modes {
				if names.Has(mode.Name) || len(validation.IsDNS1123Subdomain(mode.Name)) > 0 {
					t.Fatalf("the name %q is taken or not valid", mode.Name)
				}

				all.Insert(storageOf(modeStatus(mode)))
				names.Insert(mode.Name)
			}

			return all
		}

		t.Repeat(map[string]func(*rapid.T){
			"failovers start and end": func(t *rapid.T) {
				requested = rapid.SliceOfN(targets, 0, 3).Draw(t, "requested")
				seen.ModeRequesters = []ramen.DRPlacementControl{requester("east", requested...)}
				seen.UnknownModesNeeded = rapid.Bool().Draw(t, "a failover that needs no mode")
			},
			"reconcile": func(t *rapid.T) { reconcileModes(seen, rapid.Bool().Draw(t, "crash")) },
			"": func(t *rapid.T) {
				for _, mode := range seen.DRCluster.Status.MaintenanceModes {
					if mode.State == ramen.MModeStateCompleted && !running().Has(storageOf(mode)) {
						t.Fatalf("the status shows %+v, which has ended", mode)
					}
				}
			},
		})

		for range 2 {
			reconcileModes(seen, false)
		}

		if !running().Equal(sets.New(requested...)) {
			t.Fatalf("%v were requested, and %v are running", requested, running())
		}
	})
}

func TestMayNeedAnyMode(t *testing.T) {
	type drpc = ramen.DRPlacementControl

	arrive := func(d *drpc) {
		d.Status.Conditions[0].ObservedGeneration, d.Annotations[wire.AnnotationLastCluster] = 2, "west"
	}
	for name, tt := range map[string]struct {
		arrange func(*drpc)
		want    bool
	}{
		"reported as failed over, early": {func(*drpc) {}, true},
		"arrived":                        {arrive, false},
		"a dry run that is ready":        {func(d *drpc) { d.Status.Progression = ramen.ProgressionTestingFailover }, false},
		"relocating":                     {func(d *drpc) { d.Spec.Action = ramen.ActionRelocate }, false},
		"having asked":                   {func(d *drpc) { d.Annotations[wire.AnnotationMaintenanceModes] = "[{}]" }, false},
	} {
		d := &drpc{ObjectMeta: metav1.ObjectMeta{Generation: 2, Annotations: map[string]string{wire.AnnotationLastCluster: "east"}}}
		d.Spec.Action, d.Spec.FailoverCluster, d.Status.Phase = ramen.ActionFailover, "west", ramen.FailedOver
		d.Status.Conditions = []metav1.Condition{{Type: ramen.ConditionAvailable, Status: yes, ObservedGeneration: 1}}
		tt.arrange(d)

		if got := MayNeedAnyMode(d); got != tt.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
