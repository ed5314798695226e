package drcluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	workv1 "open-cluster-management.io/api/work/v1"
)

func TestPlanModes(t *testing.T) {
	rbd := target{"rbd", "r1"}
	active := func(spoil func(*modeOrder)) []modeOrder {
		o := modeOrder{work: &workv1.ManifestWork{}, sent: newMode(rbd, nil), answer: newMode(rbd, nil)}
		o.answer.Status.State = ramen.MModeStateCompleted
		if spoil != nil {
			spoil(&o)
		}
		return []modeOrder{o}
	}
	asked, reported := sets.New(rbd), []ramen.ClusterMaintenanceMode{mirror(active(nil)[0])}

	for name, tt := range map[string]struct {
		seen modeObservation
		want string
	}{
		"asked for":    {modeObservation{asked: asked}, "send r1, r1 Unknown"},
		"active":       {modeObservation{asked: asked, orders: active(nil)}, "r1 Completed"},
		"not answered": {modeObservation{asked: asked, reported: reported, orders: active(func(o *modeOrder) { o.answer = nil })}, "r1 Unknown"},
		"an answer about other storage": {
			modeObservation{asked: asked, orders: active(func(o *modeOrder) { o.answer.Spec.StorageProvisioner = "nfs" })}, "r1 Unknown",
		},
		"refused by the cluster": {modeObservation{asked: asked, orders: active(func(o *modeOrder) {
			o.answer, o.work.Status.Conditions = nil, []metav1.Condition{{Type: "Applied", Status: no, Message: "denied"}}
		})}, "r1 Error"},
		"asked for again while it ends": {
			modeObservation{asked: asked, orders: active(func(o *modeOrder) { o.work.DeletionTimestamp = &metav1.Time{} })}, "",
		},
		"kept for a failover that asked for nothing": {modeObservation{failingOver: true, orders: active(nil)}, "r1 Completed"},
		"withdrawn from the status first":            {modeObservation{reported: reported, orders: active(nil)}, ""},
		"and then removed":                           {modeObservation{orders: active(nil)}, "remove"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planModes(tt.seen)
			got := slices.Repeat([]string{"remove"}, len(plan.remove))
			for _, mode := range plan.send {
				got = append(got, "send "+mode.Name)
			}
			for _, mode := range plan.report {
				got = append(got, fmt.Sprint(mode.TargetID, " ", mode.State))
			}
			if got := strings.Join(got, ", "); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestEveryTargetGetsAModeOfItsOwn(t *testing.T) {
	asked := sets.New(target{"rbd", "shared"}, target{"nfs", "shared"}, target{"rbd", "Pool_A"})
	names, sent := sets.New[string](), sets.New[target]()
	for _, mode := range planModes(modeObservation{asked: asked}).send {
		if faults := validation.IsDNS1123Subdomain(mode.Name); len(faults) > 0 {
			t.Errorf("%q: %v", mode.Name, faults)
		}
		names.Insert(mode.Name)
		sent.Insert(target{mode.Spec.StorageProvisioner, mode.Spec.TargetID})
	}
	if len(names) != len(asked) || !sent.Equal(asked) {
		t.Errorf("sent %v as %v", sent, names)
	}
}

func TestFailoverTargets(t *testing.T) {
	for name, tt := range map[string]struct {
		action      ramen.DRAction
		cluster     string
		availableAt int64
		want        []string
	}{
		"available before the action":  {"Failover", "west", 1, []string{"west"}},
		"available since":              {"Failover", "west", 2, nil},
		"to whichever cluster is left": {"Failover", "", 1, []string{eitherOf("hourly")}},
		"relocating":                   {"Relocate", "west", 1, nil},
	} {
		drpc := &ramen.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
		drpc.Spec.Action, drpc.Spec.FailoverCluster, drpc.Spec.DRPolicyRef.Name = tt.action, tt.cluster, "hourly"
		says(yes, "", "").Set(&drpc.Status.Conditions, ramen.ConditionAvailable, tt.availableAt)
		if got := failoverTargets(drpc); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %v, want %v", name, got, tt.want)
		}
	}
}
