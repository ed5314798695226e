package ocm

import (
	"context"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/semantic"
)

// VRGWorks is the latch: the only code that writes a VRG's ManifestWork. No operation both creates and updates, so
// none can rebuild a running VRG from what the policy happens to offer today.
type VRGWorks struct {
	Client client.Client
}

// Slot is where a DRPC's VRG goes on one cluster, and what is known of it.
type Slot struct {
	DRPC    metav1.Object
	Cluster string
	// Name is the work's name, whether or not it exists.
	Name string
	// Stored is nil if there is no work.
	Stored *VRGWork
	// Presence, ObservedVRG and ObservedRaw are the view's answer.
	Presence    view.Presence
	ObservedVRG *ramen.VolumeReplicationGroup
	ObservedRaw []byte
	// Peer is the slot on the DRPC's other cluster, if it has one.
	Peer *Slot
	// Latched are the peerClasses that the DRPC has recorded.
	Latched peerclass.List
}

func (s *Slot) String() string { return s.Cluster + "/" + s.Name }

// ExistsError is Create's answer when there is a work already.
type ExistsError struct{ Work string }

func (e *ExistsError) Error() string { return "ManifestWork " + e.Work + " exists already" }

// NotDeliveredError is Ensure's answer until there is a work and a view shows its VRG.
type NotDeliveredError struct{ Work string }

func (e *NotDeliveredError) Error() string {
	return "the VRG of ManifestWork " + e.Work + " is not known to be delivered"
}

// NotAdoptableError is Adopt's answer when rebuilding the work could bring back a deleted VRG.
type NotAdoptableError struct{ Work, Why string }

func (e *NotAdoptableError) Error() string {
	return "not rebuilding ManifestWork " + e.Work + ": " + e.Why
}

// NoWorkError is SetRole's answer when there is no work to change.
type NoWorkError struct{ Work string }

func (e *NoWorkError) Error() string { return "there is no ManifestWork " + e.Work }

// Create makes the work if there is none. It inherits from the peer's work the fields that our types lack.
func (l VRGWorks) Create(ctx context.Context, slot *Slot, vrg *ramen.VolumeReplicationGroup) error {
	if slot.Stored != nil {
		return &ExistsError{Work: slot.String()}
	}

	if err := slot.checkSchemes(vrg); err != nil {
		return err
	}

	var base []byte
	if slot.Peer != nil && slot.Peer.Stored != nil {
		base = slot.Peer.Stored.Raw()
	}

	return l.create(ctx, slot, base, vrg)
}

// Ensure updates the mutable fields of a delivered VRG: all but its identity, its PVC selector, its role and its schemes.
func (l VRGWorks) Ensure(ctx context.Context, slot *Slot, want *ramen.VolumeReplicationGroup) error {
	if slot.Stored == nil || slot.Presence != view.Present {
		return &NotDeliveredError{Work: slot.String()}
	}

	if err := slot.checkSchemes(want); err != nil {
		return err
	}

	return l.update(ctx, slot.Stored, func(_ *workv1.ManifestWork, vrg *ramen.VolumeReplicationGroup) {
		stored := slot.Stored.VRG
		vrg.Labels, vrg.Annotations, vrg.Spec = want.Labels, want.Annotations, want.Spec
		vrg.Spec.PVCSelector = stored.Spec.PVCSelector
		copyRole(&vrg.Spec, &stored.Spec)
	})
}

// Adopt rebuilds a missing work from the viewed VRG's spec, with the labels and annotations of want.
func (l VRGWorks) Adopt(ctx context.Context, slot *Slot, want *ramen.VolumeReplicationGroup) error {
	if why := notAdoptable(slot); why != "" {
		return &NotAdoptableError{Work: slot.String(), Why: why}
	}

	vrg := &ramen.VolumeReplicationGroup{
		TypeMeta: slot.ObservedVRG.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   slot.ObservedVRG.Namespace,
			Name:        slot.ObservedVRG.Name,
			Labels:      want.Labels,
			Annotations: want.Annotations,
		},
		Spec: slot.ObservedVRG.Spec,
	}

	return l.create(ctx, slot, slot.ObservedRaw, vrg)
}

func notAdoptable(slot *Slot) string {
	switch {
	case slot.Stored != nil:
		return "it exists"
	case slot.Presence != view.Present:
		return "no view shows its VRG"
	case kube.Deleting(slot.ObservedVRG):
		return "its VRG is terminating"
	case wire.Removed(slot.DRPC.GetAnnotations(), slot.Cluster):
		return "its DRPC removed it, and the view is behind"
	default:
		return ""
	}
}

// SetRole changes the role, the action and their flags. It needs no view, so a dead site can be told to step down,
// and it leaves the peerClasses alone. The same write asks for status feedback on the volumes, if any are given.
func (l VRGWorks) SetRole(ctx context.Context, slot *Slot, want *ramen.VolumeReplicationGroup, feedbackVolumes ...string) error {
	if slot.Stored == nil {
		return &NoWorkError{Work: slot.String()}
	}

	return l.update(ctx, slot.Stored, func(work *workv1.ManifestWork, vrg *ramen.VolumeReplicationGroup) {
		askFeedback(work, vrg, feedbackVolumes)
		copyRole(&vrg.Spec, &want.Spec)

		for _, key := range wire.RoleAnnotations() {
			if value, ok := want.Annotations[key]; ok {
				metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, key, value)
			}
		}
	})
}

// SetProfiles changes the S3 profiles alone.
func (l VRGWorks) SetProfiles(ctx context.Context, stored *VRGWork, profiles []string) error {
	return l.update(ctx, stored, func(_ *workv1.ManifestWork, vrg *ramen.VolumeReplicationGroup) { vrg.Spec.S3Profiles = profiles })
}

func copyRole(to, from *ramen.VolumeReplicationGroupSpec) {
	to.ReplicationState, to.Action, to.DryRun = from.ReplicationState, from.Action, from.DryRun
	to.PrepareForFinalSync, to.RunFinalSync = from.PrepareForFinalSync, from.RunFinalSync
}

func (l VRGWorks) create(ctx context.Context, slot *Slot, base []byte, vrg *ramen.VolumeReplicationGroup) error {
	manifest, err := overlayVRG(base, vrg)
	if err != nil {
		return err
	}

	work := &workv1.ManifestWork{ObjectMeta: newMeta(slot.Cluster, slot.Name, DRPCAnnotations(slot.DRPC))}
	work.Spec.Workload.Manifests = []workv1.Manifest{manifest}

	err = l.Client.Create(ctx, work)
	if apierrors.IsAlreadyExists(err) {
		return errors.Join(&ExistsError{Work: slot.String()}, err)
	}

	if err != nil {
		return fmt.Errorf("creating ManifestWork %s: %w", slot, err)
	}

	slot.Stored = &VRGWork{Work: work, VRG: vrg}

	return nil
}

// update writes the edit, if it changes anything, and leaves stored as the API server has it. The work that stored
// pointed at is not touched, so it may be the cache's own.
func (l VRGWorks) update(ctx context.Context, stored *VRGWork, edit func(*workv1.ManifestWork, *ramen.VolumeReplicationGroup)) error {
	edited, vrg := stored.Work.DeepCopy(), stored.VRG.DeepCopy()
	edit(edited, vrg)

	if semantic.Equal(vrg, stored.VRG) {
		return nil
	}

	manifest, err := overlayVRG(stored.Raw(), vrg)
	if err != nil {
		return err
	}

	edited.Spec.Workload.Manifests[stored.index] = manifest
	work := stored.Work.DeepCopy()

	if err := kube.Patch(ctx, l.Client, work, func() { work.Spec = edited.Spec }); err != nil {
		return fmt.Errorf("updating ManifestWork %s/%s: %w", work.Namespace, work.Name, err)
	}

	stored.Work, stored.VRG = work, vrg

	return nil
}
