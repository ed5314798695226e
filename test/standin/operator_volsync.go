package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	prepareTrigger  = "PREPARE-FOR-FINAL-SYNC-STOP-SCHEDULING"
	finalTrigger    = "vrg-final-sync"
	finalSyncSuffix = "-for-finalsync"
)

func keyOf(pvc ramen.ProtectedPVC) client.ObjectKey {
	return client.ObjectKey{Namespace: pvc.Namespace, Name: pvc.Name}
}

func claimFor(from ramen.ProtectedPVC) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: from.Namespace, Name: from.Name, Labels: from.Labels},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: from.StorageClassName, AccessModes: from.AccessModes, Resources: from.Resources, VolumeMode: from.VolumeMode,
		},
	}
}

// copiesDirectly reports whether a destination receives into the workload's own PVC. An empty config says no.
func (o *operator) copiesDirectly(ctx context.Context) bool {
	return o.config(ctx).VolSync.DestinationCopyMethod == "Direct"
}

// runSource keeps a primary's ReplicationSource. Once its schedule is stopped for a final sync, nothing but its
// deletion starts it again.
func (o *operator) runSource(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (progress, error) {
	at := ref{sourceKind, client.ObjectKeyFromObject(c)}

	_, rs, err := getVolSync(ctx, o, at)
	if client.IgnoreNotFound(err) != nil {
		return progress{}, err
	}

	exists, address := err == nil, destinationAddress(vrg, c)

	p := progress{ready: true, prepared: exists, sending: exists, lastSync: rs.Status.LastSyncTime}
	if err := o.setReclaimPolicy(ctx, c.PersistentVolumeClaim, corev1.PersistentVolumeReclaimRetain); err != nil {
		return p, err
	}

	if address == "" || !o.hasVolSyncKey(ctx, vrg) || vrg.Spec.PrepareForFinalSync && !exists {
		return p, nil
	}

	err = errors.Join(o.shareKey(ctx, vrg, c.Namespace), o.deleteDestination(ctx, at.key))
	if err != nil {
		return p, err
	}

	spec := &rs.Spec

	spec.RsyncTLS.Address, spec.RsyncTLS.KeySecret = address, vrg.Name+volSyncKeySuffix
	switch {
	case vrg.Spec.PrepareForFinalSync:
		spec.Trigger.Schedule, spec.Trigger.Manual = "", prepareTrigger
		err = patch(ctx, o, c.PersistentVolumeClaim, func() {
			metav1.SetMetaDataAnnotation(&c.ObjectMeta, copyTriggerAnnotation, "stopped-by-ramen")
		})
	case vrg.Spec.RunFinalSync:
		p.finalSynced, err = o.finalSync(ctx, c, rs)
	case spec.Trigger.Manual == prepareTrigger:
		p.lastSync = nil
	default:
		spec.SourcePVC, spec.Trigger.Schedule, spec.Trigger.Manual = c.Name, vrg.Spec.Async.SchedulingInterval, ""
	}

	if err != nil || spec.SourcePVC == "" {
		return p, err
	}

	_, err = o.ensure(ctx, vrg, at, spec)

	return p, err
}

func destinationAddress(vrg *ramen.VolumeReplicationGroup, c claim) string {
	if hasSubmariner(vrg) {
		return servicePrefix + c.Name + "." + c.Namespace + "." + submarinerDomain
	}

	for _, source := range vrg.Spec.VolSync.RSSpec {
		if c.is(source.ProtectedPVC) && source.RsyncTLS != nil {
			return source.RsyncTLS.Address
		}
	}

	return ""
}

// finalSync moves a deleted PVC's volume to a temporary PVC and syncs from that. Only a sync that completes moves the
// volume back. A source that was never prepared gets no temporary PVC, and so waits for ever.
func (o *operator) finalSync(ctx context.Context, c claim, rs *volSyncObject) (done bool, err error) {
	if used, err := inUse(ctx, o, c.PersistentVolumeClaim); err != nil || used || !deleting(c) {
		return false, err
	}

	temporary := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name + finalSyncSuffix, Labels: map[string]string{ramenLabel: "true"}},
		Spec:       c.Spec,
	}
	if rs.Spec.Trigger.Manual == prepareTrigger {
		err := o.editVolume(ctx, c.PersistentVolumeClaim, func(pv *corev1.PersistentVolume) { reserve(pv, temporary.Name) })
		if err := errors.Join(err, createAll(ctx, o, temporary)); err != nil {
			return false, err
		}
	}

	rs.Spec.SourcePVC, rs.Spec.Trigger.Schedule, rs.Spec.Trigger.Manual = temporary.Name, "", finalTrigger
	if rs.Status.LastManualSync != finalTrigger {
		return false, nil
	}

	if err := o.Delete(ctx, temporary); client.IgnoreNotFound(err) != nil {
		return false, err
	}

	err = o.editVolume(ctx, c.PersistentVolumeClaim, func(pv *corev1.PersistentVolume) {
		reserve(pv, c.Name)
		pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	})
	if err != nil {
		return false, err
	}

	return true, o.release(ctx, c)
}

// shareKey copies a discovered application's key to the namespace of its PVCs.
func (o *operator) shareKey(ctx context.Context, vrg *ramen.VolumeReplicationGroup, namespace string) error {
	if namespace == vrg.Namespace {
		return nil
	}

	var key corev1.Secret
	if err := o.Get(ctx, client.ObjectKey{Namespace: vrg.Namespace, Name: vrg.Name + volSyncKeySuffix}, &key); err != nil {
		return err
	}

	return o.getOrCreate(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: key.Name}, Data: key.Data})
}

// demoteSource lets a deleted PVC go, and keeps its volume for the destination that takes its name.
func (o *operator) demoteSource(ctx context.Context, c claim) error {
	if !deleting(c) {
		return nil
	}

	keepReserved := func(pv *corev1.PersistentVolume) { reserve(pv, pv.Spec.ClaimRef.Name) }
	if err := o.editVolume(ctx, c.PersistentVolumeClaim, keepReserved); err != nil {
		return err
	}

	return o.release(ctx, c)
}

// runDestinations keeps a secondary's ReplicationDestinations. An entry that leaves rdSpec takes its PVC with it.
func (o *operator) runDestinations(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	if o.site.data == nil {
		return nil
	}

	if err := o.dropDestinations(ctx, vrg, vrg.Spec.VolSync.RDSpec); err != nil || !o.hasVolSyncKey(ctx, vrg) {
		return err
	}

	for _, destination := range vrg.Spec.VolSync.RDSpec {
		if err := o.runDestination(ctx, vrg, destination.ProtectedPVC); err != nil {
			return err
		}
	}

	return o.pruneSnapshots(ctx, vrg)
}

func (o *operator) runDestination(ctx context.Context, vrg *ramen.VolumeReplicationGroup, entry ramen.ProtectedPVC) error {
	key := keyOf(entry)

	if err := errors.Join(o.shareKey(ctx, vrg, key.Namespace), o.deleteIfSeen(ctx, ref{sourceKind, key})); err != nil {
		return err
	}

	_, rd, err := getVolSync(ctx, o, ref{destinationKind, key})
	if client.IgnoreNotFound(err) != nil {
		return err
	}

	options := &rd.Spec.RsyncTLS

	options.KeySecret, options.CopyMethod, options.StorageClassName = vrg.Name+volSyncKeySuffix, "Snapshot", entry.StorageClassName
	if o.copiesDirectly(ctx) {
		pvc := claimFor(entry)
		if err := o.getOrCreate(ctx, pvc); err != nil {
			return err
		}

		if used, err := inUse(ctx, o, pvc); err != nil || used {
			return err
		}

		if err := o.setReclaimPolicy(ctx, pvc, corev1.PersistentVolumeReclaimRetain); err != nil {
			return err
		}

		options.DestinationPVC = key.Name
	}

	// Ramen never clears a destination's pause. Writing a paused spec back could undo a user's resumption.
	if rd.Spec.Paused {
		return nil
	}

	_, err = o.ensure(ctx, vrg, ref{destinationKind, key}, &rd.Spec)

	return err
}

// dropDestinations deletes a VRG's destinations but those to keep, and on a secondary their PVCs too.
func (o *operator) dropDestinations(
	ctx context.Context, vrg *ramen.VolumeReplicationGroup, keep []ramen.VolSyncReplicationDestinationSpec,
) error {
	all, err := listObjects(ctx, o.site.managed.cache, listOf(destinationKind), client.MatchingLabels(ownerLabels(vrg)))
	for _, rd := range all {
		key := client.ObjectKeyFromObject(rd)

		isLocal := rd.GetLabels()[keepSnapshotLabel] != ""
		if isLocal || slices.ContainsFunc(keep, func(d ramen.VolSyncReplicationDestinationSpec) bool { return keyOf(d.ProtectedPVC) == key }) {
			continue
		}

		deletion := o.deleteDestination(ctx, key)
		if deletion == nil && vrg.Spec.ReplicationState == ramen.Secondary {
			deletion = o.Delete(ctx, Claim(key.Namespace, key.Name, ""))
		}

		err = errors.Join(err, client.IgnoreNotFound(deletion))
	}

	return err
}

// restoreDestination turns a destination into the workload's PVC. One that no sync has reached holds up the promotion.
func (o *operator) restoreDestination(ctx context.Context, vrg *ramen.VolumeReplicationGroup, entry ramen.ProtectedPVC) error {
	pvc, key := claimFor(entry), keyOf(entry)
	if o.site.data == nil {
		return o.restoreClaim(ctx, pvc)
	}

	_, rd, err := getVolSync(ctx, o, ref{destinationKind, key})
	if apierrors.IsNotFound(err) || err == nil && rd.Status.LatestImage == nil {
		return fmt.Errorf("unable to find LatestImage from ReplicationDestination %s", key.Name)
	}

	if err != nil {
		return err
	}

	if !o.copiesDirectly(ctx) {
		// The label hides the PVC from the VRG's selector, so it is never protected again.
		pvc.Labels, pvc.Spec.DataSource = map[string]string{ramenLabel: "true"}, rd.Status.LatestImage

		return o.restoreClaim(ctx, pvc)
	}

	if vrg.Spec.Action != ramen.VRGActionFailover {
		return o.Get(ctx, key, pvc)
	}

	return o.rollBack(ctx, vrg, pvc, rd)
}
