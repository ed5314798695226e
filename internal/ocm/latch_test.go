package ocm_test

import (
	"errors"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// newerVRG has fields that our types lack, at the top of its spec and inside a list.
const newerVRG = `{"apiVersion":"ramendr.openshift.io/v1alpha1","kind":"VolumeReplicationGroup",
	"metadata":{"name":"shop","namespace":"shop"},
	"spec":{"future":9007199254740993,"replicationState":"primary","pvcSelector":{"matchLabels":{"app":"shop"}},"s3Profiles":["a"],
		"async":{"schedulingInterval":"5m","peerClasses":[{"storageClassName":"block","replicationID":"r1","tier":"gold"}]}}}`

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func decode(t *testing.T, raw string) *ramen.VolumeReplicationGroup {
	t.Helper()

	vrg := &ramen.VolumeReplicationGroup{}
	must(t, json.Unmarshal([]byte(raw), vrg))

	return vrg
}

func workOf(manifests ...string) *workv1.ManifestWork {
	work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: "work"}}
	for _, raw := range manifests {
		work.Spec.Workload.Manifests = append(work.Spec.Workload.Manifests, workv1.Manifest{RawExtension: runtime.RawExtension{Raw: []byte(raw)}})
	}

	return work
}

func emptySlot() (ocm.VRGWorks, *ocm.Slot) {
	latch := ocm.VRGWorks{Client: fake.NewClientBuilder().WithScheme(kube.NewScheme()).Build()}

	return latch, &ocm.Slot{DRPC: &metav1.ObjectMeta{Namespace: "shop", Name: "shop"}, Cluster: "east", Name: "work"}
}

// filledSlot has a work that holds someone else's manifest before the VRG.
func filledSlot(t *testing.T) (ocm.VRGWorks, *ocm.Slot) {
	t.Helper()

	latch, slot := emptySlot()
	work := workOf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"about-VolumeReplicationGroup"}}`, newerVRG)
	must(t, latch.Client.Create(t.Context(), work))

	var err error

	slot.Stored, err = ocm.DecodeVRG(work)
	must(t, err)

	return latch, slot
}

func expectStored(t *testing.T, latch ocm.VRGWorks, has, lacks []string) {
	t.Helper()

	work := &workv1.ManifestWork{}
	must(t, latch.Client.Get(t.Context(), client.ObjectKey{Namespace: "east", Name: "work"}, work))

	raw, err := json.Marshal(work)
	must(t, err)

	for _, text := range has {
		if !strings.Contains(string(raw), text) {
			t.Errorf("the work lacks %s: %s", text, raw)
		}
	}

	for _, text := range lacks {
		if strings.Contains(string(raw), text) {
			t.Errorf("the work has %s: %s", text, raw)
		}
	}
}

func expectError[E error](t *testing.T, err error) {
	t.Helper()

	if _, ok := errors.AsType[E](err); !ok {
		t.Fatalf("got %v, want a %T", err, *new(E))
	}
}

var unknownFields = []string{`"future":9007199254740993`, `"tier":"gold"`}

func TestCreateNeverUpdates(t *testing.T) {
	latch, slot := filledSlot(t)
	other := decode(t, strings.ReplaceAll(newerVRG, "r1", "r2"))
	expectError[*ocm.ExistsError](t, latch.Create(t.Context(), slot, other))

	// A cache that has not seen the work yet.
	slot.Stored = nil
	expectError[*ocm.ExistsError](t, latch.Create(t.Context(), slot, other))
	expectStored(t, latch, []string{"r1"}, []string{"r2"})
}

func TestSecondaryInheritsUnknownFields(t *testing.T) {
	_, peer := filledSlot(t)
	latch, slot := emptySlot()
	vrg := decode(t, newerVRG)
	vrg.Spec.ReplicationState = ramen.Secondary

	slot.Peer = peer

	must(t, latch.Create(t.Context(), slot, vrg))
	expectStored(t, latch, append(unknownFields, `"secondary"`, wire.AnnotationDRPCName, wire.LabelCreatedByRamen), []string{"ConfigMap"})
}

func TestEnsureNeedsAWorkAndAView(t *testing.T) {
	latch, slot := emptySlot()
	slot.Presence = view.Present
	expectError[*ocm.NotDeliveredError](t, latch.Ensure(t.Context(), slot, decode(t, newerVRG)))

	latch, slot = filledSlot(t)
	for _, slot.Presence = range []view.Presence{view.Unknown, view.Absent} {
		expectError[*ocm.NotDeliveredError](t, latch.Ensure(t.Context(), slot, decode(t, newerVRG)))
	}
}

func TestEnsureChangesOnlyMutableFields(t *testing.T) {
	latch, slot := filledSlot(t)
	slot.Presence = view.Present

	want := decode(t, newerVRG)
	want.Spec.ReplicationState, want.Spec.PVCSelector, want.Spec.S3Profiles = ramen.Secondary, metav1.LabelSelector{}, []string{"b"}
	want.Spec.Async.PeerClasses = []ramen.PeerClass{{StorageClassName: "files"}, {StorageClassName: "block", ReplicationID: "r2"}}

	must(t, latch.Ensure(t.Context(), slot, want))
	expectStored(t, latch, []string{
		unknownFields[0], `[{"storageClassName":"files"},{"replicationID":"r2","storageClassName":"block","tier":"gold"}]`,
		`["b"]`, `"primary"`, `"app":"shop"`, "ConfigMap",
	}, []string{"r1", `["a"]`})

	version := slot.Stored.Work.ResourceVersion
	must(t, latch.Ensure(t.Context(), slot, want))

	if slot.Stored.Work.ResourceVersion != version {
		t.Error("the same update was written twice")
	}
}

func TestAdopt(t *testing.T) {
	viewed := strings.Replace(newerVRG, `"metadata":{`, `"status":{"state":"Primary"},"metadata":{"uid":"live","finalizers":["f"],`, 1)

	for name, change := range map[string]func(*ocm.Slot){
		"":               func(*ocm.Slot) {},
		"has a work":     func(s *ocm.Slot) { s.Stored = &ocm.VRGWork{} },
		"has no view":    func(s *ocm.Slot) { s.Presence = view.Unknown },
		"is terminating": func(s *ocm.Slot) { s.ObservedVRG.DeletionTimestamp = &metav1.Time{} },
		"was removed":    func(s *ocm.Slot) { s.DRPC.SetAnnotations(map[string]string{wire.AnnotationRemovedFrom: "west,east"}) },
	} {
		t.Run(name, func(t *testing.T) {
			latch, slot := emptySlot()
			slot.Presence, slot.ObservedVRG, slot.ObservedRaw = view.Present, decode(t, viewed), []byte(viewed)
			change(slot)

			err := latch.Adopt(t.Context(), slot, decode(t, strings.ReplaceAll(newerVRG, "r1", "r2")))
			if name != "" {
				expectError[*ocm.NotAdoptableError](t, err)

				return
			}

			must(t, err)
			expectStored(t, latch, append(unknownFields, "r1"), []string{"r2", `"live"`, "finalizers", "Primary"})
		})
	}
}

func TestSetRoleNeedsNoViewAndLeavesTheClasses(t *testing.T) {
	want := decode(t, newerVRG)
	want.Spec.ReplicationState, want.Spec.Action, want.Spec.Async = ramen.Secondary, ramen.VRGActionFailover, nil

	latch, slot := emptySlot()
	expectError[*ocm.NoWorkError](t, latch.SetRole(t.Context(), slot, want))

	latch, slot = filledSlot(t)
	must(t, latch.SetRole(t.Context(), slot, want))
	expectStored(t, latch, append(unknownFields, `"secondary"`, `"Failover"`, "r1"), nil)
}

func TestStaleWorkUndoesNoNewerWrite(t *testing.T) {
	latch, slot := filledSlot(t)
	stale := *slot.Stored

	must(t, latch.SetProfiles(t.Context(), slot.Stored, []string{"new"}))

	if err := latch.SetProfiles(t.Context(), &stale, []string{"old"}); !apierrors.IsConflict(err) {
		t.Fatalf("got %v, want a conflict", err)
	}
}

func TestDecodeVRGNamesWhatIsWrong(t *testing.T) {
	if _, err := ocm.DecodeVRG(workOf(`{"apiVersion":"other/v1","kind":"VolumeReplicationGroup"}`)); !errors.Is(err, ocm.ErrNoVRG) {
		t.Errorf("another group's kind: %v", err)
	}

	_, err := ocm.DecodeVRG(workOf(`{}`, strings.Replace(newerVRG, `["a"]`, `"a"`, 1)))
	if err == nil || !strings.Contains(err.Error(), "manifest 1 of ManifestWork east/work is malformed") {
		t.Errorf("a string for a list: %v", err)
	}
}

func TestNoWriteChangesAScheme(t *testing.T) {
	native := decode(t, newerVRG)
	byVolSync := decode(t, strings.Replace(newerVRG, `"replicationID":"r1",`, "", 1))
	unlisted := decode(t, newerVRG)
	unlisted.Spec.Async.PeerClasses = nil

	latch, slot := filledSlot(t)
	slot.Presence = view.Present

	expectError[*ocm.SchemeError](t, latch.Ensure(t.Context(), slot, byVolSync))
	expectError[*ocm.SchemeError](t, latch.Ensure(t.Context(), slot, unlisted))
	expectStored(t, latch, []string{"r1"}, nil)

	// A VRG that has drifted may follow its primary.
	slot.Peer = &ocm.Slot{Stored: &ocm.VRGWork{VRG: byVolSync}}
	must(t, latch.Ensure(t.Context(), slot, byVolSync))
	expectStored(t, latch, nil, []string{"r1"})

	// With both works lost, the DRPC's record is all that is left.
	latch, slot = emptySlot()
	slot.Latched = peerclass.OfVRG(&native.Spec)

	expectError[*ocm.SchemeError](t, latch.Create(t.Context(), slot, byVolSync))
	must(t, latch.Create(t.Context(), slot, native))
}
