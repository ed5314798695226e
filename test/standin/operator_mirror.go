package standin

import (
	"context"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const testFailoverAnnotation = "drplacementcontrol.ramendr.openshift.io/test-failover-dryrun"

func (o *operator) promoteMirror(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (progress, error) {
	p := progress{prepared: true, finalSynced: true, unbound: c.Status.Phase != corev1.ClaimBound}
	if p.unbound {
		return p, nil
	}

	if err := o.setReclaimPolicy(ctx, c.PersistentVolumeClaim, corev1.PersistentVolumeReclaimRetain); err != nil {
		return p, err
	}

	vr, completed, err := o.ensureReplication(ctx, vrg, c)
	p.ready, p.lastSync = completed, vr.Status.LastSyncTime

	return p, err
}

// demoteMirror lets go of a PVC once its volume has sent its last writes, or has begun to resync. Only a failover
// demotes a PVC that is not deleted, and the VRG is still not secondary until it is.
func (o *operator) demoteMirror(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (obstacle string, err error) {
	if !deleting(c) {
		obstacle = "PVC " + c.Name + " is not deleted yet"
	}

	if !controllerutil.ContainsFinalizer(c, claimFinalizer) || obstacle != "" && vrg.Spec.Action != ramen.VRGActionFailover {
		return obstacle, nil
	}

	at := ref{replicationKind, client.ObjectKeyFromObject(c)}

	obj := at.object()
	if err := o.Get(ctx, at.key, obj); apierrors.IsNotFound(err) || deleting(obj) {
		return obstacle, o.unprotect(ctx, c)
	}

	vr, completed, err := o.ensureReplication(ctx, vrg, c)

	conditions := vr.Status.Conditions
	if err != nil || !completed || meta.IsStatusConditionTrue(conditions, "Degraded") && !meta.IsStatusConditionTrue(conditions, "Resyncing") {
		return "The volume of PVC " + c.Name + " is not secondary yet", err
	}

	return obstacle, o.unprotect(ctx, c)
}

// ensureReplication gives a PVC's VolumeReplication the VRG's role, and says whether the storage has taken it.
func (o *operator) ensureReplication(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (*volumeReplication, bool, error) {
	vr := &volumeReplication{}
	vr.Spec.ReplicationState, vr.Spec.DataSource.Name = string(vrg.Spec.ReplicationState), c.Name
	vr.Spec.AutoResync = vrg.Spec.ReplicationState == ramen.Secondary &&
		(vrg.Spec.Action == ramen.VRGActionFailover || vrg.Annotations[testFailoverAnnotation] == "true")

	obj, err := o.ensure(ctx, vrg, ref{replicationKind, client.ObjectKeyFromObject(c)}, &vr.Spec)
	if err == nil {
		err = decode(obj, vr)
	}

	return vr, vr.Status.ObservedGeneration == obj.GetGeneration() && meta.IsStatusConditionTrue(vr.Status.Conditions, "Completed"), err
}

// unprotect ends a PVC's replication and leaves its volume to be deleted with it.
func (o *operator) unprotect(ctx context.Context, c claim) error {
	if o.site.data == nil {
		return o.release(ctx, c)
	}

	at := ref{replicationKind, client.ObjectKeyFromObject(c)}
	if c.entry.ProtectedByVolSync {
		at.gvk = sourceKind
	}

	// A deletion by name alone would look in the cache without waiting for it, and miss an object that was just created.
	replicator := at.object()
	if err := o.Get(ctx, at.key, replicator); err == nil {
		return errors.Join(o.Delete(ctx, replicator), fmt.Errorf("the %s of PVC %s is being deleted", at.gvk.Kind, c.Name))
	} else if !apierrors.IsNotFound(err) {
		return err
	}

	if err := o.setReclaimPolicy(ctx, c.PersistentVolumeClaim, corev1.PersistentVolumeReclaimDelete); err != nil {
		return err
	}

	return o.release(ctx, c)
}

func (o *operator) setReclaimPolicy(ctx context.Context, pvc *corev1.PersistentVolumeClaim, to corev1.PersistentVolumeReclaimPolicy) error {
	return o.editVolume(ctx, pvc, func(pv *corev1.PersistentVolume) { pv.Spec.PersistentVolumeReclaimPolicy = to })
}

// editVolume changes the PV of a PVC, if it has one.
func (o *operator) editVolume(ctx context.Context, pvc *corev1.PersistentVolumeClaim, edit func(*corev1.PersistentVolume)) error {
	if pvc.Spec.VolumeName == "" {
		return nil
	}

	pv := &corev1.PersistentVolume{}
	if err := o.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, pv); err != nil {
		return client.IgnoreNotFound(err)
	}

	return patch(ctx, o, pv, func() { edit(pv) })
}

// reserve has a PV wait for whichever PVC has a name.
func reserve(pv *corev1.PersistentVolume, claim string) {
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: pv.Spec.ClaimRef.Namespace, Name: claim}
}

// restoreVolumes creates the PVs in a store, each reserved for its PVC.
func (o *operator) restoreVolumes(ctx context.Context, s *store) error {
	if o.site.data == nil {
		return nil
	}

	return s.each(ctx, volumeFolder, func(key string) error {
		var stored, existing corev1.PersistentVolume
		if err := s.get(ctx, key, &stored); err != nil {
			return err
		}

		if err := o.Get(ctx, client.ObjectKeyFromObject(&stored), &existing); err == nil {
			return o.validateExistingVolume(ctx, &existing)
		} else if !apierrors.IsNotFound(err) {
			return err
		}

		reserve(&stored, stored.Spec.ClaimRef.Name)

		return o.Create(ctx, &stored)
	})
}

// validateExistingVolume refuses a PV that is on its way out, since a PVC that is restored for it would never be bound.
// A PV stays Bound for a moment after its PVC has gone, so Ramen looks at the PVC too. A Released PV that is retained passes,
// as it does with Ramen, and its PVC stays Pending.
func (o *operator) validateExistingVolume(ctx context.Context, pv *corev1.PersistentVolume) error {
	retained := pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
	leaving := pv.Status.Phase == corev1.VolumeReleased && !retained || deleting(pv)

	if pv.Status.Phase == corev1.VolumeBound && !leaving {
		var pvc corev1.PersistentVolumeClaim
		if err := o.Get(ctx, client.ObjectKey{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}, &pvc); err != nil {
			return fmt.Errorf("the PVC of the bound PV %s: %w", pv.Name, err)
		}

		leaving = deleting(&pvc)
	}

	if leaving {
		return fmt.Errorf("an earlier PV %s is still there", pv.Name)
	}

	return nil
}
