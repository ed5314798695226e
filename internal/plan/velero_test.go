package plan_test

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/plan"
)

const deleteRestores = "On east, run: kubectl delete restores.velero.io -n velero " +
	"-l ramendr.openshift.io/owner-namespace-name=shop,ramendr.openshift.io/owner-name=shop"

func protectsObjects(f *fleet) { f.drpc.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{} }

// movedFleet has relocated from east to west.
func movedFleet(t *testing.T, prepare ...func(*fleet)) *fleet {
	t.Helper()

	f := protectedFleet(t, prepare...)
	f.order(ramen.ActionRelocate, west, false)
	f.settle()
	f.expect(ramen.Relocated, ramen.ProgressionCompleted)

	return f
}

func TestALeftoverRestoreHoldsEveryActionUntilItIsDeleted(t *testing.T) {
	for _, action := range []ramen.DRAction{ramen.ActionFailover, ramen.ActionRelocate} {
		f := movedFleet(t, protectsObjects)
		f.site(east).leftRestore = "shop--shop--0"
		f.settle()
		f.expectCondition(ramen.ConditionProtected, isFalse, wire.ReasonLeftoverRestore)

		if got := conditions.Find(f.drpc.Status.Conditions, ramen.ConditionProtected).Message; !containsAll(got, deleteRestores) {
			t.Fatalf("Protected says: %s", got)
		}

		observation := f.observe()
		observation.Config = nil

		if blocker := plan.Assess(observation).FailoverBlocker(east); blocker == nil || blocker.Reason != plan.LeftoverRestore {
			t.Fatalf("the blocker is %+v", blocker)
		}

		f.order(action, east, false)
		f.settle()

		if primary(f.site(east).work) || f.placement.Current != west || !f.says(deleteRestores) {
			t.Fatalf("%s: placed on %q, and the DRPC says: %s", action, f.placement.Current, f.message())
		}

		f.site(east).leftRestore = ""
		f.settle()

		if f.placement.Current != east || f.site(east).restoreView != nil {
			t.Fatalf("%s: placed on %q, with the view %+v: %s", action, f.placement.Current, f.site(east).restoreView, f.message())
		}
	}
}

func TestAFailoverWaitsOnlyForTheFirstAnswerAboutARestore(t *testing.T) {
	for name, c := range map[string]struct {
		seen     *plan.RestoreView
		promoted bool
	}{
		"no view yet":        {nil, false},
		"no answer yet":      {&plan.RestoreView{Pending: true}, false},
		"failed or silent":   {&plan.RestoreView{Presence: view.Unknown}, true},
		"confirmed as clean": {&plan.RestoreView{Presence: view.Absent}, true},
	} {
		f := movedFleet(t, protectsObjects)
		f.adjust = func(o *plan.Observation) { o.Clusters[0].Restore = c.seen }
		f.order(ramen.ActionFailover, east, false)
		f.reconcile(everyWrite)

		if primary(f.site(east).work) != c.promoted {
			t.Errorf("%s: want promoted %t, and the DRPC says: %s", name, c.promoted, f.message())
		}
	}
}

func TestWhichRestoreIsViewed(t *testing.T) {
	withRecipe := func(workflows string) func(*fleet) {
		return func(f *fleet) {
			f.drpc.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{RecipeRef: &ramen.RecipeRef{Name: "steps"}}

			recipe := &plan.Auxiliary{Spec: map[string]runtime.RawExtension{"workflows": {Raw: []byte(workflows)}}}
			recipe.Namespace, recipe.Name = "shop", "steps"
			recipe.SetGroupVersionKind(plan.RecipeKind)

			f.adjust = func(o *plan.Observation) {
				work := plan.AuxiliaryWork{Name: "recipe", Object: recipe, Marked: true, Orphans: true, Applied: true}
				o.Clusters[1].AuxiliaryWorks = append(o.Clusters[1].AuxiliaryWorks, work)
			}
		}
	}
	withConfig := func(edit func(*ramen.RamenConfig)) func(*fleet) {
		return func(f *fleet) {
			protectsObjects(f)
			f.adjust = func(o *plan.Observation) { edit(o.Config) }
		}
	}

	for name, c := range map[string]struct {
		prepare func(*fleet)
		want    string
	}{
		"no objects are protected": {func(*fleet) {}, ""},
		"no recipe":                {protectsObjects, "velero/shop--shop--0"},
		"no restore workflow":      {withRecipe(`[{"name":"backup","sequence":[{"hook":"a/b"},{"group":"all"}]}]`), "velero/shop--shop--0"},
		"a hook comes first":       {withRecipe(`[{"name":"restore","sequence":[{"hook":"a/b"},{"group":"all"}]}]`), "velero/shop--shop--1"},
		"disabled in the config":   {withConfig(func(c *ramen.RamenConfig) { c.KubeObjectProtection.Disabled = true }), ""},
		"another namespace": {
			withConfig(func(c *ramen.RamenConfig) { c.KubeObjectProtection.VeleroNamespaceName = "openshift-adp" }), "openshift-adp/shop--shop--0",
		},
	} {
		got := ""
		if viewed := movedFleet(t, c.prepare).site(east).restoreView; viewed != nil {
			got = viewed.String()
		}

		if got != c.want {
			t.Errorf("%s: the view is of %q, want %q", name, got, c.want)
		}
	}
}

func TestARestoreIsFoundWhateverTheSecondaryHasBeenThrough(t *testing.T) {
	for name, prepare := range map[string]func(*fleet){
		"no action shows in its VRG": func(*fleet) {},
		"its primary is lost":        func(f *fleet) { f.site(east).die() },
	} {
		f := protectedFleet(t, protectsObjects)
		f.site(west).leftRestore = "shop--shop--0"
		prepare(f)
		f.settle()
		t.Log(name)
		f.expectCondition(ramen.ConditionProtected, isFalse, wire.ReasonLeftoverRestore, "On west, run: kubectl delete")
	}
}

func TestATestCopyIsReadyOnlyOnceItsObjectsAreRestored(t *testing.T) {
	f := protectedFleet(t, discovered, protectsObjects)
	f.adjust = editViews(func(v *vrg) {
		if v.Spec.DryRun {
			v.Status.Conditions = append(v.Status.Conditions,
				metav1.Condition{Type: wire.ConditionKubeObjectsReady, Status: isFalse, ObservedGeneration: v.Generation})
		}
	})
	f.order(ramen.ActionFailover, west, true)
	f.settle()
	f.expectCondition(ramen.ConditionAvailable, isFalse, "FailingOver", "Velero to restore")

	f.adjust = func(*plan.Observation) {}
	f.settle()
	f.expect(ramen.FailingOver, ramen.ProgressionTestingFailover)
}
