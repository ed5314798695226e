package protect

import (
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

type pvcsByCluster = map[string][]corev1.PersistentVolumeClaim

func pvc(name, class string) []corev1.PersistentVolumeClaim {
	return []corev1.PersistentVolumeClaim{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"app": "shop"}},
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: &class},
	}}
}

func TestWhereItIsProtected(t *testing.T) {
	data := pvc("data", "block")

	for _, tc := range []struct {
		decided, on, selector string
		pvcs                  pvcsByCluster
		want                  string
	}{
		{decided: "west", want: "home west"},
		{on: "east", want: "home east"},
		{pvcs: pvcsByCluster{"east": nil, "west": data}, want: "home west"},
		{on: "east", pvcs: pvcsByCluster{"east": data, "west": pvc("other", "block")}, want: "home east"},
		{want: "not clear where it runs"},
		{pvcs: pvcsByCluster{"east": data, "west": data}, want: "not clear where it runs"},
		{decided: "west", on: "east", want: "places it on west, not on east"},
		{decided: "north", want: `"north" is not in DRPolicy regional`},
		{decided: "east", pvcs: pvcsByCluster{"east": nil, "west": data}, want: "but its PVCs are on west"},
		{on: "east", pvcs: pvcsByCluster{"east": data, "west": data}, want: "west has a PVC shop/data too"},
		{selector: "app=shpo", pvcs: pvcsByCluster{"east": data}, want: `data has the labels "app=shop"`},
		{pvcs: pvcsByCluster{"east": pvc("data", "local")}, want: `no peerClass for class "local"`},
	} {
		selector, err := ParsePVCSelector(tc.selector)
		if err != nil {
			t.Fatal(err)
		}

		p := &proposal{
			policy: &upstream.Hub().Policies[0], pvcs: tc.pvcs,
			placement: &placement{object: &clusterv1beta1.Placement{}, decided: tc.decided},
			drpc:      &ramen.DRPlacementControl{Spec: ramen.DRPlacementControlSpec{PVCSelector: *selector}},
		}

		p.drpc.Spec.PreferredCluster, err = p.findHome(tc.on)
		if err == nil {
			err = p.checkPVCs()
		}

		got := "home " + p.home()
		if err != nil {
			got = err.Error()
		}

		if !strings.Contains(got, tc.want) {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestWhichPlacementIsChosen(t *testing.T) {
	for _, tc := range []struct{ candidates, named, want string }{
		{"", "", " <nil>"},
		{"front", "", "front <nil>"},
		{"front shop-placement", "", "shop-placement <nil>"},
		{"front shop", "front", "front <nil>"},
		{"front", "new", "new <nil>"},
		{"front back", "", " several placements could be its own: give --placement one of front, back"},
	} {
		var candidates []client.ObjectKey
		for name := range strings.FieldsSeq(tc.candidates) {
			candidates = append(candidates, client.ObjectKey{Name: name})
		}

		key, err := choose(candidates, client.ObjectKey{Name: tc.named}, "shop")
		if got := fmt.Sprintf("%s %v", key.Name, err); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestWhenDRMayBeDisabled(t *testing.T) {
	for want, change := range map[string]func(*readiness.Hub){
		"may be the only one": func(h *readiness.Hub) { upstream.Lose(h, upstream.East) },
		"its VRG on east is missing": func(h *readiness.Hub) {
			upstream.EditViewed(h, upstream.East, func(vrg *ramen.VolumeReplicationGroup) { vrg.DeletionTimestamp = &metav1.Time{Time: h.Time} })
		},
		"Relocate is not finished": func(h *readiness.Hub) { h.DRPCs[0].Spec.Action = ramen.ActionRelocate },
		"a test failover":          func(h *readiness.Hub) { h.DRPCs[0].Spec.DryRun = true },
		"it is waiting for":        func(h *readiness.Hub) { h.DRPCs[0].Status.Phase = ramen.WaitForUser },
		"<nil>": func(h *readiness.Hub) {
			drpc := &h.DRPCs[0]
			drpc.Spec.Action, drpc.Spec.FailoverCluster = ramen.ActionFailover, drpc.Annotations[wire.AnnotationLastCluster]
			drpc.Status.Phase, drpc.Status.Progression = ramen.FailedOver, ramen.ProgressionCleaningUp

			upstream.Lose(h, upstream.West)
		},
	} {
		hub := upstream.Hub("shop")
		change(hub)

		if got := fmt.Sprint(unsafeToDisable(hub.Applications()[0])); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
