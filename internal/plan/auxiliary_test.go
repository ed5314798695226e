package plan_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/plan"
)

func TestDiscoveredNamespaceIsCopiedOnceAndItsWorkGoesWhenItIsDropped(t *testing.T) {
	f := protectedFleet(t, discovered)
	web := plan.AuxiliaryRefs(f.drpc, "shop")[1]
	original := &plan.Auxiliary{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{"team": "web"}, Annotations: map[string]string{"openshift.io/sa.scc.uid-range": "1000/10", "owner": "web"},
	}}

	var copies []plan.AuxiliaryWork

	next := func() plan.Plan {
		observation := f.observe()
		observation.Clusters[0].Auxiliaries = map[plan.Ref]*plan.Auxiliary{web: original}
		observation.Clusters[1].AuxiliaryWorks = append(observation.Clusters[1].AuxiliaryWorks, copies...)

		return plan.Next(observation)
	}

	step := next().Steps[0]
	want := metav1.ObjectMeta{Name: "web", Labels: original.Labels, Annotations: map[string]string{"owner": "web"}}

	if diff := cmp.Diff(want, step.Auxiliary.ObjectMeta); diff != "" || step.Cluster != west {
		t.Fatalf("delivered to %s: %s", step.Cluster, diff)
	}

	copies = []plan.AuxiliaryWork{{Name: "web", Object: step.Auxiliary, Marked: true, Orphans: true, Applied: true}}

	if settled := next(); len(settled.Steps) > 0 || !slices.Contains(settled.Views[east], web) {
		t.Fatalf("with the copy delivered, the steps are %+v and the views %v", settled.Steps, settled.Views)
	}

	f.drpc.Spec.ProtectedNamespaces = &[]string{"other"}

	for _, want := range []plan.Op{plan.RemoveAuxiliaryWork, plan.Orphan} {
		dropped := next()
		if dropped.Steps[0].Op != want || dropped.Steps[0].AuxiliaryWork != "web" || slices.Contains(dropped.Views[east], web) {
			t.Fatalf("want %q, got the steps %+v and the views %v", want, dropped.Steps, dropped.Views)
		}

		copies[0].Orphans = false
	}
}
