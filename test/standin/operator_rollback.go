package standin

import (
	"context"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// localOf names the source and the destination through which Ramen rolls a PVC back.
func localOf(key client.ObjectKey) client.ObjectKey {
	return client.ObjectKey{Namespace: key.Namespace, Name: key.Name + "-local"}
}

// rollBack stops a destination and takes its PVC back to the last completed sync. It copies the data itself, and makes the local
// source and destination only so that they can be left behind, as Ramen's can.
func (o *operator) rollBack(
	ctx context.Context, vrg *ramen.VolumeReplicationGroup, pvc *corev1.PersistentVolumeClaim, rd *volSyncObject,
) error {
	key, image := client.ObjectKeyFromObject(pvc), rd.Status.LatestImage.Name

	snapshot := ref{snapshotKind, client.ObjectKey{Namespace: key.Namespace, Name: image}}
	if err := o.Get(ctx, snapshot.key, snapshot.object()); err != nil {
		return fmt.Errorf("error getting volumesnapshot (%w)", err)
	}

	rd.Spec.Paused = true
	if _, err := o.ensure(ctx, vrg, ref{destinationKind, key}, &rd.Spec); err != nil {
		return err
	}

	if used, err := inUse(ctx, o, pvc); err != nil || used {
		return errors.Join(err, fmt.Errorf("PVC %s is still in use", pvc.Name))
	}

	id, err := o.site.volumeOf(ctx, pvc.Namespace, pvc.Name)
	if err != nil {
		return err
	}

	if err := o.site.data.Copy(o.site.snapshotID(snapshot.key), id); err != nil {
		return err
	}

	destination := ref{destinationKind, localOf(key)}.object()
	labels := ownerLabels(vrg)
	labels[keepSnapshotLabel] = "true"
	destination.SetLabels(labels)
	destination.Object["spec"] = map[string]any{"paused": true, "rsyncTLS": map[string]any{"destinationPVC": pvc.Name}}

	if err := o.getOrCreate(ctx, destination); err != nil {
		return err
	}

	source := &volSyncSpec{Paused: true}
	source.Trigger.Manual = image
	_, err = o.ensure(ctx, vrg, ref{sourceKind, localOf(key)}, source)

	return err
}

// checkNoEarlierRollback fails if a destination was resumed, and has synced, with its local source left in place. Ramen then
// never deletes the destination, and so never sets up the PVC's source.
func (o *operator) checkNoEarlierRollback(ctx context.Context, key client.ObjectKey, rd *volSyncObject) error {
	_, source, err := getVolSync(ctx, o, ref{sourceKind, localOf(key)})
	if image := rd.Status.LatestImage; err == nil && !rd.Spec.Paused && image != nil && image.Name != source.Spec.Trigger.Manual {
		return fmt.Errorf("an earlier rollback of PVC %s is still there", key.Name)
	}

	return client.IgnoreNotFound(err)
}

// deleteDestination deletes a destination that the cache shows, after what its rollback has left.
func (o *operator) deleteDestination(ctx context.Context, key client.ObjectKey) error {
	_, rd, err := getVolSync(ctx, o.site.managed.cache, ref{destinationKind, key})
	if err != nil {
		return client.IgnoreNotFound(err)
	}

	if err := o.checkNoEarlierRollback(ctx, key, rd); err != nil {
		return err
	}

	for _, local := range []ref{{sourceKind, localOf(key)}, {destinationKind, localOf(key)}} {
		if err := o.Delete(ctx, local.object()); client.IgnoreNotFound(err) != nil {
			return err
		}
	}

	return o.deleteIfSeen(ctx, ref{destinationKind, key})
}

// pruneSnapshots deletes the image of every paused destination in a namespace but one. On a secondary, Ramen keeps only the
// newest of the snapshots that a restore has used.
func (o *operator) pruneSnapshots(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	kept := map[string]bool{}

	for _, destination := range vrg.Spec.VolSync.RDSpec {
		key := keyOf(destination.ProtectedPVC)

		_, rd, err := getVolSync(ctx, o.site.managed.cache, ref{destinationKind, key})
		if err != nil || !rd.Spec.Paused {
			continue
		}

		if kept[key.Namespace] {
			key.Name = rd.Status.LatestImage.Name
			if err := o.deleteIfSeen(ctx, ref{snapshotKind, key}); err != nil {
				return err
			}
		}

		kept[key.Namespace] = true
	}

	return nil
}
