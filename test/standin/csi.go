package standin

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin/volumes"
)

// provisionerAnnotation is how kube-controller-manager asks for a volume, once it has found no PV for a PVC.
const provisionerAnnotation = "volume.kubernetes.io/storage-provisioner"

var snapshotKind = snapshotClassKind.GroupVersion().WithKind("VolumeSnapshot")

// csiDriver stands in for a CSI driver with its provisioner and snapshotter.
type csiDriver struct{ *Site }

func startCSIDriver(c *crew, s *Site) error {
	d := csiDriver{s}

	return errors.Join(
		c.watch(s.managed, &corev1.PersistentVolumeClaim{}, enqueue(c.loop("provisioner", d.provision))),
		c.watch(s.managed, &corev1.PersistentVolume{}, enqueue(c.loop("volume deletion", d.reclaim))),
		c.watch(s.managed, object(snapshotKind), enqueue(c.loop("snapshotter", d.snapshot))))
}

func (d csiDriver) provision(ctx context.Context, key client.ObjectKey) error {
	var pvc corev1.PersistentVolumeClaim
	if err := d.managed.cache.Get(ctx, key, &pvc); err != nil {
		return client.IgnoreNotFound(err)
	}

	driver := pvc.Annotations[provisionerAnnotation]
	if driver == "" || pvc.Spec.VolumeName != "" || deleting(&pvc) {
		return nil
	}

	id := volumes.ID{Cluster: d.name, Handle: "pvc-" + string(pvc.UID)}
	d.data.Create(id)

	if source := pvc.Spec.DataSource; source != nil {
		if err := d.data.Copy(d.snapshotID(client.ObjectKey{Namespace: key.Namespace, Name: source.Name}), id); err != nil {
			return err
		}
	}

	return createAll(ctx, d.managed, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: id.Handle, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": driver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: pvc.Spec.Resources.Requests, AccessModes: pvc.Spec.AccessModes, VolumeMode: pvc.Spec.VolumeMode,
			StorageClassName:              ptr.Deref(pvc.Spec.StorageClassName, ""),
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: id.Handle},
			},
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID,
			},
		},
	})
}

func (d csiDriver) reclaim(ctx context.Context, key client.ObjectKey) error {
	var pv corev1.PersistentVolume
	if err := d.managed.cache.Get(ctx, key, &pv); err != nil || pv.Status.Phase != corev1.VolumeReleased || deleting(&pv) {
		return client.IgnoreNotFound(err)
	}

	id := d.volumeID(&pv)
	d.data.Release(id)

	if pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}

	if err := d.managed.Delete(ctx, &pv, client.Preconditions{ResourceVersion: &pv.ResourceVersion}); err != nil {
		return client.IgnoreNotFound(err)
	}

	d.data.Delete(id)

	return nil
}

func (d csiDriver) snapshot(ctx context.Context, key client.ObjectKey) error {
	snapshot := object(snapshotKind)

	err := d.managed.cache.Get(ctx, key, snapshot)
	if apierrors.IsNotFound(err) {
		d.data.Delete(d.snapshotID(key))

		return nil
	}

	if err != nil || snapshot.Object["status"] != nil {
		return err
	}

	source, err := d.volumeOf(ctx, key.Namespace, text(snapshot, "spec", "source", "persistentVolumeClaimName"))
	if err != nil {
		return err
	}

	if err := d.data.Copy(source, d.snapshotID(key)); err != nil {
		return err
	}

	snapshot.Object["status"] = map[string]any{"readyToUse": true}

	return d.managed.Status().Update(ctx, snapshot)
}

func (s *Site) snapshotID(key client.ObjectKey) volumes.ID {
	return volumes.ID{Cluster: s.name, Handle: "snapshot " + key.String()}
}

func (s *Site) volumeID(pv *corev1.PersistentVolume) volumes.ID {
	return volumes.ID{Cluster: s.name, Handle: pv.Spec.CSI.VolumeHandle}
}

// volumeOf returns the volume of a PVC, which must be bound.
func (s *Site) volumeOf(ctx context.Context, namespace, claim string) (volumes.ID, error) {
	var pvc corev1.PersistentVolumeClaim
	if err := s.managed.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: claim}, &pvc); err != nil {
		return volumes.ID{}, err
	}

	if pvc.Status.Phase != corev1.ClaimBound {
		return volumes.ID{}, fmt.Errorf("PVC %s is not bound", claim)
	}

	var pv corev1.PersistentVolume
	if err := s.managed.cache.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv); err != nil {
		return volumes.ID{}, err
	}

	return s.volumeID(&pv), nil
}
