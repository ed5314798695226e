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

// upload sends the VRG to every store each time, but a PVC and its PV only once: a store added later lacks them.
func (o *operator) upload(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) error {
	protection := clusterDataProtection(vrg)
	if vrg.Spec.DryRun {
		report(vrg, protection)

		return nil
	}

	fresh := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return c.entry.ProtectedByVolSync || c.Annotations[archivedAnnotation] != "" || o.site.data != nil && c.Spec.VolumeName == ""
	})
	uploaded := vrg.DeepCopy()
	uploaded.SetGroupVersionKind(ramen.GroupVersion.WithKind("VolumeReplicationGroup"))
	uploaded.Status.LastUpdateTime = metav1.Now()
	report(uploaded, protection)

	capture := o.captureIsDue(vrg)
	if capture {
		uploaded.Status.KubeObjectProtection.CaptureToRecoverFrom = &ramen.KubeObjectsCaptureIdentifier{
			StartTime: metav1.Now(), EndTime: metav1.Now(), StartGeneration: vrg.Generation,
		}
	}

	err := o.inEveryStore(ctx, vrg, func(s *store, ctx context.Context) error {
		if capture {
			if err := s.captures().putPods(ctx, o, protectedNamespaces(vrg)); err != nil {
				return err
			}
		}

		for _, c := range fresh {
			if err := o.putClaim(ctx, s, c); err != nil {
				return err
			}
		}

		return s.put(ctx, vrgObject, uploaded)
	})
	if err != nil {
		report(vrg, condition(clusterDataProtected, false, "UploadError", err.Error()))

		return err
	}

	report(vrg, protection)
	vrg.Status.KubeObjectProtection = uploaded.Status.KubeObjectProtection

	for _, c := range fresh {
		err = errors.Join(err, patch(ctx, o, c.PersistentVolumeClaim, func() {
			metav1.SetMetaDataAnnotation(&c.ObjectMeta, archivedAnnotation, "archiveV1")
		}))
	}

	return err
}

// clusterDataProtection returns the ClusterDataProtected condition of a primary whose upload succeeds. Ramen holds it
// False until each VolSync PVC has synced once.
func clusterDataProtection(vrg *ramen.VolumeReplicationGroup) metav1.Condition {
	if slices.ContainsFunc(vrg.Status.ProtectedPVCs, awaitsVolSync) {
		return condition(clusterDataProtected, false, "Progressing", "Not all VolSync PVCs are protected")
	}

	return condition(clusterDataProtected, true, "Uploaded", "Cluster data of all PVs are protected")
}

// restore creates the PVCs of a new primary: from rdSpec for VolSync, and from the first store that answers.
// A VRG that begins in a final sync restores nothing.
func (o *operator) restore(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	if inFinalSync(vrg) {
		return nil
	}

	if err := o.restoreDestinations(ctx, vrg); err != nil {
		return err
	}

	err := o.inFirstStore(ctx, vrg, func(s *store, ctx context.Context) error {
		if err := o.restoreVolumes(ctx, s); err != nil {
			return err
		}

		return s.each(ctx, claimFolder, func(key string) error {
			pvc := &corev1.PersistentVolumeClaim{}
			if err := s.get(ctx, key, pvc); err != nil {
				return err
			}

			return o.restoreClaim(ctx, pvc)
		})
	})
	if err != nil {
		return fmt.Errorf("failed to restore PVs and PVCs using profile list (%v): %w", vrg.Spec.S3Profiles, err)
	}

	return nil
}

func (o *operator) restoreClaim(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	if err := o.Create(ctx, pvc); !apierrors.IsAlreadyExists(err) {
		return err
	}

	var existing corev1.PersistentVolumeClaim
	switch err := o.Get(ctx, client.ObjectKeyFromObject(pvc), &existing); {
	case err != nil:
		return err
	case deleting(&existing):
		return fmt.Errorf("an earlier PVC %s is still being deleted", pvc.Name)
	case pvc.Spec.VolumeName != "" && pvc.Spec.VolumeName != existing.Spec.VolumeName:
		return fmt.Errorf("PVC %s exists, and is bound to another volume", pvc.Name)
	}

	return nil
}

// restoreDestinations lists each PVC of rdSpec with the outcome of its restore.
func (o *operator) restoreDestinations(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	var errs []error

	list := &vrg.Status.ProtectedPVCs
	for _, destination := range vrg.Spec.VolSync.RDSpec {
		entry := destination.ProtectedPVC

		i := slices.IndexFunc(*list, func(listed ramen.ProtectedPVC) bool { return keyOf(listed) == keyOf(entry) })
		if i < 0 {
			entry.Conditions = nil
			i, *list = len(*list), append(*list, entry)
		}

		outcome := condition(pvsRestored, true, "Restored", "PVC restored")
		if err := o.restoreDestination(ctx, vrg, entry); err != nil {
			outcome, errs = condition(pvsRestored, false, "Error", err.Error()), append(errs, err)
		}

		setConditions(&(*list)[i].Conditions, vrg.Generation, outcome)
	}

	return errors.Join(errs...)
}
