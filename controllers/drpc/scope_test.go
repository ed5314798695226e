package drpc

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

var shop = client.ObjectKey{Namespace: "shop", Name: "shop"}

// fixture is a reconciler over controller-runtime's fake client, which holds one protected application. The tests in
// test/e2e/dr have the real API server.
type fixture struct {
	*testing.T

	reconciler *reconciler
	store      client.Client
	recorder   *events.FakeRecorder
	// refused, if set, is the namespace in which every patch fails.
	refused string
}

func newFixture(t *testing.T, edit func(*ramen.DRPlacementControl)) *fixture {
	t.Helper()

	objects := upstream.Hub("shop")
	objects.DRPCs[0].UID = "first"
	edit(&objects.DRPCs[0])

	placement := &clusterv1beta1.Placement{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "shop", UID: "placement", Annotations: map[string]string{wire.AnnotationSchedulingDisabled: wire.True},
	}}
	decision := &clusterv1beta1.PlacementDecision{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop-decision-1", Labels: map[string]string{wire.LabelPlacement: "shop"}},
		Status:     clusterv1beta1.PlacementDecisionStatus{Decisions: []clusterv1beta1.ClusterDecision{{ClusterName: "east"}}},
	}
	builder := fake.NewClientBuilder().WithScheme(kube.NewScheme()).WithStatusSubresource(&objects.DRPCs[0], decision).
		WithObjects(placement, decision, &objects.DRPCs[0], &objects.Policies[0])

	for i := range objects.DRClusters {
		builder.WithObjects(&objects.DRClusters[i], &objects.ManagedClusters[i], &objects.Works[i], &objects.Views[i])
	}

	for _, index := range hub.ObserverIndexes() {
		builder.WithIndex(index.Object, index.Name, index.Values)
	}

	f := &fixture{T: t, recorder: events.NewFakeRecorder(16)}
	refusing := builder.WithInterceptorFuncs(interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
			if o.GetNamespace() == f.refused {
				return errors.New("too large")
			}

			return c.Patch(ctx, o, patch)
		},
	}).Build()
	f.store = refusing
	f.reconciler = &reconciler{
		client: refusing, observer: hub.Observer{Reader: refusing}, events: f.recorder, s3VRGs: &s3VRGJobs{},
		views: &viewLoads{synced: func() bool { return true }},
	}

	return f
}

func (f *fixture) must(err error) {
	f.Helper()

	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) observe() *scope {
	f.Helper()

	drpc := &ramen.DRPlacementControl{}
	f.must(f.store.Get(f.Context(), shop, drpc))

	app, err := f.reconciler.observer.Observe(f.Context(), drpc, time.Now())
	f.must(err)

	return &scope{reconciler: f.reconciler, Application: app}
}

func (f *fixture) expectEvent(words string) {
	f.Helper()

	for len(f.recorder.Events) > 0 {
		if strings.Contains(<-f.recorder.Events, words) {
			return
		}
	}

	f.Fatalf("no event says %q", words)
}

func unedited(*ramen.DRPlacementControl) {}

func TestEditedNamespaceIsSetBack(t *testing.T) {
	f := newFixture(t, func(drpc *ramen.DRPlacementControl) {
		drpc.Annotations[wire.AnnotationLatched] = `{"uid":"first","namespace":"shop"}`
		drpc.Annotations[wire.AnnotationAppNamespace] = "elsewhere"
	})

	s := f.observe()
	if s.Cluster("east").DesiredVRG == nil {
		t.Fatalf("the VRG was looked for in %q", s.Namespace)
	}

	f.must(s.ensureFinalizers(t.Context()))
	f.expectEvent(wire.ReasonNamespaceLatched)

	if got := f.observe().DRPC.Annotations[wire.AnnotationAppNamespace]; got != "shop" {
		t.Fatalf("the annotation is %q", got)
	}
}

func TestOwnerFromABackupIsReplaced(t *testing.T) {
	f := newFixture(t, func(drpc *ramen.DRPlacementControl) {
		drpc.OwnerReferences = []metav1.OwnerReference{{Kind: "Placement", Name: "shop", UID: "on-the-old-hub", Controller: new(true)}}
	})
	f.must(f.observe().ensureFinalizers(t.Context()))

	if owners := f.observe().DRPC.OwnerReferences; len(owners) != 1 || owners[0].UID != "placement" {
		t.Fatalf("the owners are %+v", owners)
	}
}

func TestDecisionThatOCMMadeIsKeptOutOfBackups(t *testing.T) {
	f := newFixture(t, unedited)
	f.must(f.observe().ensureFinalizers(t.Context()))

	decision := &clusterv1beta1.PlacementDecision{}
	f.must(f.store.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "shop-decision-1"}, decision))

	if decision.Labels[wire.LabelNoBackup] != wire.True {
		t.Fatalf("the labels are %v", decision.Labels)
	}
}

func TestOnlyABestEffortStepCanFailAndLetTheNextOneRun(t *testing.T) {
	for bestEffort, want := range map[bool]string{true: "west", false: "east"} {
		f := newFixture(t, unedited)
		f.refused = "west"

		s := f.observe()
		updated := s.Cluster("west").DesiredVRG.DeepCopy()
		updated.Spec.S3Profiles = []string{"another"}
		s.next.Steps = []plan.Step{
			{Op: plan.Ensure, Cluster: "west", VRG: updated, BestEffort: bestEffort},
			{Op: plan.SetPlacementDecision, Decision: plan.Decision{Current: "west"}},
		}
		s.act(t.Context())

		if err := s.reportErrors(t.Context()); err == nil {
			t.Fatal("the failure would not be retried")
		}

		after := f.observe()
		applied := meta.FindStatusCondition(after.DRPC.Status.Conditions, wire.ConditionWorksApplied)

		if after.Placement.Current != want || applied == nil || !strings.Contains(applied.Message, "update the VRG on west") {
			t.Errorf("best effort %t: placed on %q, and WorksApplied is %+v", bestEffort, after.Placement.Current, applied)
		}
	}
}

func TestViewsFollowThePlan(t *testing.T) {
	f := newFixture(t, unedited)
	pvc := plan.Ref{Kind: plan.PVCKind, NamespacedName: client.ObjectKey{Namespace: "shop", Name: "data"}}

	// The two views of the VRGs stay, whatever the plan asks for.
	for _, c := range []struct {
		wanted []plan.Ref
		views  int
	}{{[]plan.Ref{pvc}, 3}, {nil, 2}} {
		s := f.observe()
		s.next.Views = map[string][]plan.Ref{"east": c.wanted}
		s.syncViews(t.Context())
		f.must(errors.Join(s.failures...))

		var views view.ManagedClusterViewList

		f.must(f.store.List(t.Context(), &views))

		if len(views.Items) != c.views {
			t.Fatalf("for %v there are %d views, want %d", c.wanted, len(views.Items), c.views)
		}

		if owner, _ := ocm.DRPCOf(&views.Items[0]); owner != shop {
			t.Fatalf("a view is marked as %s's", owner)
		}
	}
}

func TestAFailedReadDoesNotHideARestoreThatWasSeen(t *testing.T) {
	restore := plan.Ref{Kind: plan.RestoreKind, NamespacedName: client.ObjectKey{Namespace: "velero", Name: "shop--shop--0"}}

	for name, c := range map[string]struct {
		result, failure string
		want            view.Presence
	}{
		"never seen":    {"", "timed out", view.Unknown},
		"seen before":   {`{"kind":"Restore"}`, "timed out", view.Present},
		"deleted since": {`{"kind":"Restore"}`, `restores.velero.io "shop--shop--0" not found`, view.Absent},
	} {
		f := newFixture(t, unedited)

		s := f.observe()
		updated := s.Cluster("west").DesiredVRG.DeepCopy()
		updated.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{}
		s.next = plan.Plan{Steps: []plan.Step{{Op: plan.Ensure, Cluster: "west", VRG: updated}}, Views: map[string][]plan.Ref{"west": {restore}}}
		s.act(t.Context())

		_, stored, err := s.FindView(t.Context(), "west", restore)
		f.must(errors.Join(append(s.failures, err)...))

		stored.Status.Conditions = []metav1.Condition{
			{Type: view.ConditionProcessing, Status: metav1.ConditionFalse, Reason: view.ReasonReadFailed, Message: c.failure},
		}
		if c.result != "" {
			stored.Status.Result.Raw = []byte(c.result)
		}

		f.must(f.store.Update(t.Context(), stored))

		if got := f.observe().Cluster("west").Restore; got == nil || got.Presence != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestAFailedReadDoesNotHideAPausedDestination(t *testing.T) {
	destination := plan.Ref{Kind: plan.DestinationKind, NamespacedName: client.ObjectKey{Namespace: "shop", Name: "data"}}

	for failure, want := range map[string]bool{"timed out": true, `replicationdestinations.volsync.backube "data" not found`: false} {
		f := newFixture(t, unedited)

		s := f.observe()
		updated := s.Cluster("west").DesiredVRG.DeepCopy()
		metav1.SetMetaDataAnnotation(&updated.ObjectMeta, wire.AnnotationRestoreInterrupted, wire.True)
		updated.Spec.VolSync.RDSpec = []ramen.VolSyncReplicationDestinationSpec{{ProtectedPVC: ramen.ProtectedPVC{Name: "data"}}}
		s.next = plan.Plan{
			Steps: []plan.Step{{Op: plan.Ensure, Cluster: "west", VRG: updated}}, Views: map[string][]plan.Ref{"west": {destination}},
		}
		s.act(t.Context())

		_, stored, err := s.FindView(t.Context(), "west", destination)
		f.must(errors.Join(append(s.failures, err)...))

		stored.Status.Result.Raw = []byte(`{"spec":{"paused":true}}`)
		stored.Status.Conditions = []metav1.Condition{
			{Type: view.ConditionProcessing, Status: metav1.ConditionFalse, Reason: view.ReasonReadFailed, Message: failure},
		}
		f.must(f.store.Update(t.Context(), stored))

		if got := f.observe().Cluster("west").Destination; got == nil || got.Paused != want {
			t.Errorf("%s: got %+v", failure, got)
		}
	}
}

func TestDisablingDRLeavesAnEvent(t *testing.T) {
	f := newFixture(t, unedited)

	s := f.observe()
	status := *s.DRPC.Status.DeepCopy()
	status.Phase = ramen.Deleting

	f.must(s.report(t.Context(), status))
	f.expectEvent(corev1.EventTypeWarning + " " + wire.ReasonDisablingDR + " DR is being disabled")

	f.must(f.observe().followPlacement(t.Context()))
	f.expectEvent("Deleting this placement deletes DRPC shop")
}

func TestAnApplicationThatIsDownGoesFirst(t *testing.T) {
	for want, edit := range map[int]func(*ramen.DRPlacementControl){
		ordinary: unedited,
		urgent: func(drpc *ramen.DRPlacementControl) {
			drpc.Spec.Action, drpc.Spec.FailoverCluster = ramen.ActionFailover, "west"
		},
	} {
		if got := newFixture(t, edit).reconciler.priority(t.Context(), shop); got != want {
			t.Errorf("the priority is %d, want %d", got, want)
		}
	}
}
