package plan_test

import (
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

const (
	isTrue  = metav1.ConditionTrue
	isFalse = metav1.ConditionFalse
)

func TestFirstVRGWaits(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(*fleet)
		reason, words string
	}{
		"for discovery": {func(f *fleet) { f.policy.Status.Conditions = met(0, ramen.DRPolicyValidated) }, "Initiating", "discover"},
		"for Validated": {func(f *fleet) { f.policy.Status.Conditions = nil }, "Error", "not validated"},
		"for its home":  {func(f *fleet) { f.site(east).die() }, "Initiating", "not available"},
		"for a cluster of the policy": {
			func(f *fleet) { f.drpc.Spec.PreferredCluster = "south" }, "Error", `"south": set it to east or west`,
		},
		"for a placement within the policy": {func(f *fleet) { f.placement.Current = "south" }, "Error", `placed on "south"`},
		"for a valid spec": {
			func(f *fleet) { f.adjust = func(o *plan.Observation) { o.SpecError = "overlaps" } }, "Error", "overlaps",
		},
		"for an action that moves nothing": {
			func(f *fleet) {
				f.placement.Current = east
				f.drpc.Spec.Action, f.drpc.Spec.FailoverCluster = ramen.ActionFailover, west
			},
			"Paused", "is on east and is not protected yet",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			c.change(f)
			f.expectNo(f.settle, plan.Create, plan.SetPlacementDecision)
			f.expectCondition(ramen.ConditionAvailable, isFalse, c.reason, c.words)
		})
	}
}

func TestDeploysWithThePeerDownAndAddsTheSecondaryLater(t *testing.T) {
	f := newFleet(t)
	f.site(west).die()
	f.settle()
	f.expect(ramen.Deployed, ramen.ProgressionEnsuringVolSyncSetup)

	f.offer("block", "")
	f.site(west).revive()
	f.settle()
	f.expectHome(east)
}

func TestMetroGetsASecondaryAndNoVolSync(t *testing.T) {
	f := protectedFleet(t, metro)
	f.expectHome(east)

	if spec := f.site(west).live.Spec; spec.Async != nil || len(spec.Sync.PeerClasses) != 2 || !spec.VolSync.Disabled {
		t.Fatalf("the secondary is %+v", spec)
	}
}

func TestDeletedPrimaryComesBackWithItsOldScheme(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.offer("files", "mirror")
	f.site(east).workDeleting = true
	f.settle()
	f.expectHome(east)
}

func (f *fleet) entry(name, class string) ramen.PeerClass {
	entry, _ := peerclass.OfVRG(&f.site(name).live.Spec).Find(class)

	return entry
}

func TestEntriesStayAsTheyAre(t *testing.T) {
	refresh := func(o *plan.Observation) { o.RefreshIdentifiers = true }

	for name, c := range map[string]struct {
		offer, want, reason string
		adjust              func(*plan.Observation)
	}{
		"new identifiers":                   {offer: "other", want: "mirror", reason: wire.ReasonStaleIdentifiers},
		"a new scheme":                      {offer: "", want: "mirror", reason: wire.ReasonSchemeLatched},
		"a new scheme, even with the flag":  {offer: "", want: "mirror", reason: wire.ReasonSchemeLatched, adjust: refresh},
		"but identifiers follow by request": {offer: "other", want: "other", reason: wire.ReasonCurrent, adjust: refresh},
	} {
		t.Run(name, func(t *testing.T) {
			f := protectedFleet(t)
			if c.adjust != nil {
				f.adjust = c.adjust
			}

			f.offer("block", c.offer)
			f.settle()
			f.expectHome(east)

			if got := f.entry(west, "block").ReplicationID; got != c.want {
				t.Fatalf("the replicationID is %q, want %q", got, c.want)
			}

			if c.reason == wire.ReasonCurrent {
				f.expectCondition(wire.ConditionPeerClassesCurrent, isTrue, c.reason)
			} else {
				f.expectCondition(wire.ConditionPeerClassesCurrent, isFalse, c.reason, `"block"`, "drlatch reprotect shop -n shop")
			}
		})
	}
}

func TestFirstListMustMatchHowThePVCsRun(t *testing.T) {
	for replicationID, want := range map[string][]string{"": {"files"}, "mirror": {}} {
		f := protectedFleet(t, volSync, func(f *fleet) { f.policy.Status.Async.PeerClasses = nil })
		f.offer("files", replicationID)
		f.settle()
		f.expectHome(east)

		if got := peerclass.OfVRG(&f.site(east).live.Spec).Classes(); !slices.Equal(got, want) {
			t.Fatalf("offered %q under VolSync: the list is %v, want %v", replicationID, got, want)
		}
	}
}

func TestUseVolSyncReachesTheVRGsOnlyWithAnOverride(t *testing.T) {
	f := protectedFleet(t)
	f.drpc.Annotations[wire.AnnotationUseVolSync] = wire.True
	f.expectNo(f.settle, plan.Ensure)
	f.expectCondition(wire.ConditionPeerClassesCurrent, isFalse, wire.ReasonSchemeLatched, "was not applied")

	f.drpc.Annotations[wire.AnnotationOverride] = "the array is being replaced"
	f.settle()

	for _, s := range f.sites {
		if !peerclass.ForcesVolSync(s.live.Annotations) || s.live.Annotations[wire.AnnotationOverride] == "" {
			t.Fatalf("%s has %v", s.name, s.live.Annotations)
		}
	}
}

// One that stayed on a VRG would overrule the guard's refusal to delete it.
func TestAnOverrideLeavesTheVRGsOnceBothHaveUsedIt(t *testing.T) {
	f := protectedFleet(t)
	f.site(west).die()
	f.drpc.Annotations[wire.AnnotationUseVolSync], f.drpc.Annotations[wire.AnnotationOverride] = wire.True, "a new array"
	f.settle()

	delete(f.drpc.Annotations, wire.AnnotationOverride)
	f.settle()

	if f.site(east).live.Annotations[wire.AnnotationOverride] == "" {
		t.Fatal("the override is gone before the secondary has taken the change")
	}

	f.site(west).revive()
	f.settle()

	for _, s := range f.sites {
		if !peerclass.ForcesVolSync(s.live.Annotations) || s.live.Annotations[wire.AnnotationOverride] != "" {
			t.Errorf("%s has %v", s.name, s.live.Annotations)
		}
	}
}

func TestANewProfileDoesNotReachExistingVRGs(t *testing.T) {
	f := protectedFleet(t)
	f.site(east).drCluster.Spec.S3ProfileName = "s3-new"
	f.expectNo(f.settle, plan.Ensure)
}

func TestStaticIPTranslationIsKeptAndNamed(t *testing.T) {
	f := protectedFleet(t)
	f.policy.Spec.NetworkMappingRef = &corev1.LocalObjectReference{Name: "map"}
	f.site(west).work.Spec.StaticIPTranslationSpec = &ramen.StaticIPTranslationSpec{IPTranslations: make([]ramen.IPTranslationSpec, 1)}
	f.order(ramen.ActionRelocate, west, false)
	f.settle()
	f.expectHome(west)
	f.expectCondition(wire.ConditionSpecImplemented, isFalse, wire.ReasonNotImplemented, "static IP translation")

	if f.site(west).live.Spec.StaticIPTranslationSpec == nil {
		t.Fatal("the translation was dropped")
	}
}

func TestProtected(t *testing.T) {
	set := func(conditionType string, status metav1.ConditionStatus, reason string) func(*vrg) {
		return func(v *vrg) {
			v.Status.Conditions = append(slices.DeleteFunc(v.Status.Conditions, func(c metav1.Condition) bool { return c.Type == conditionType }),
				metav1.Condition{Type: conditionType, Status: status, Reason: reason, ObservedGeneration: v.Generation})
		}
	}

	for name, c := range map[string]struct {
		change func(*vrg)
		status metav1.ConditionStatus
		reason string
	}{
		"replicating":       {set(wire.ConditionDataProtected, isFalse, "Replicating"), isTrue, "Protected"},
		"uploading":         {set(wire.ConditionClusterDataProtected, isFalse, "Uploading"), isFalse, "Progressing"},
		"upload failed":     {set(wire.ConditionClusterDataProtected, isFalse, "UploadError"), isFalse, "Error"},
		"hook failed":       {set(wire.ConditionHooksReady, isFalse, "HookFailed"), isFalse, "Error"},
		"no destination":    {set(wire.ConditionDestinationInfoAvailable, isFalse, "Progressing"), isFalse, "Progressing"},
		"conflict":          {set(wire.ConditionNoClusterDataConflict, isFalse, "ClusterDataConflictPrimary"), isFalse, "Error"},
		"stale condition":   {func(v *vrg) { v.Status.Conditions[0].ObservedGeneration-- }, metav1.ConditionUnknown, "Unknown"},
		"missing condition": {func(v *vrg) { v.Status.Conditions = v.Status.Conditions[1:] }, metav1.ConditionUnknown, "Unknown"},
		"never synced":      {func(v *vrg) { v.Status.LastGroupSyncTime = nil }, isFalse, "Progressing"},
		"no PVCs":           {func(v *vrg) { v.Status.ProtectedPVCs = nil }, isFalse, "NoPVCs"},
	} {
		t.Run(name, func(t *testing.T) {
			f := protectedFleet(t)
			c.change(f.site(east).seen)
			f.reconcile(everyWrite)
			f.expectCondition(ramen.ConditionProtected, c.status, c.reason)
			f.expect(ramen.Deployed, ramen.ProgressionCompleted)
		})
	}
}

func TestASyncCostsOneWrite(t *testing.T) {
	f := protectedFleet(t, volSync)
	f.site(east).seen.Status.LastGroupSyncTime.Time = f.now
	f.site(east).seen.Status.ProtectedPVCs[0].LastSyncTime = &metav1.Time{Time: f.now}

	if writes := f.reconcile(everyWrite) + f.reconcile(everyWrite); writes != 1 {
		t.Fatalf("%d writes, want 1", writes)
	}
}
