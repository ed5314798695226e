package clusterplan

import (
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

func TestAPolicyKeepsAClusterFromRetiring(t *testing.T) {
	deleted := &ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}

	for name, tc := range map[string]struct {
		cluster Cluster
		want    bool
	}{
		"live":               {Cluster{DRCluster: &ramen.DRCluster{}}, false},
		"deleted":            {Cluster{DRCluster: deleted}, true},
		"gone":               {Cluster{}, true},
		"deleted and listed": {Cluster{DRCluster: deleted, Policies: make([]ramen.DRPolicy, 1)}, false},
		"gone and listed":    {Cluster{Policies: make([]ramen.DRPolicy, 1)}, false},
	} {
		if got := tc.cluster.Retiring(); got != tc.want {
			t.Errorf("%s: retiring is %t", name, got)
		}
	}
}

func TestRetiringWaitsForEveryWorkAndDeletesOnlyItsOwn(t *testing.T) {
	work := func(name string, labels map[string]string) *workv1.ManifestWork {
		return &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: name, Labels: labels}}
	}
	viewOf := func(kind string) *view.ManagedClusterView {
		return &view.ManagedClusterView{Spec: view.Spec{Scope: view.Scope{Kind: kind}}}
	}
	config, fence, mode := work("config", nil), work("fence", FenceKind.WorkLabels), work("mode", ModeKind.WorkLabels)
	secret, fenceView := work("secret", nil), viewOf(FenceKind.Kind)
	cluster := &Cluster{Now: now, DRCluster: eastCluster(""), ConfigWork: Work{ManifestWork: config}}

	plan := cluster.Retire([]*workv1.ManifestWork{fence, secret, mode}, []*view.ManagedClusterView{viewOf("Secret"), fenceView})
	if !slices.Equal(plan.DeleteWorks, []*workv1.ManifestWork{config, fence, mode}) || len(plan.Awaited) != 4 ||
		!slices.Equal(plan.DeleteViews, []*view.ManagedClusterView{fenceView}) {
		t.Errorf("the first plan is %+v", plan)
	}

	cluster.ConfigWork = Work{}

	held := conditions.Find(cluster.Retire([]*workv1.ManifestWork{secret}, nil).Status.Conditions, wire.ConditionDeletionHeld)
	if held.Message != "Waiting for ManifestWork east/secret to go" {
		t.Errorf("with the fan-out's work left, the condition is %+v", held)
	}

	if status := cluster.Retire(nil, nil).Status; status != nil {
		t.Errorf("with no work left, the DRCluster is still held: %+v", status)
	}
}
