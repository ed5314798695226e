package standin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/minio/minio-go/v7"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (o *operator) protectsWorkload(vrg *ramen.VolumeReplicationGroup) bool {
	return o.site.data != nil && vrg.Spec.KubeObjectProtection != nil
}

// captureIsDue says whether to store a discovered application's pods now. A new profile is no reason to.
func (o *operator) captureIsDue(vrg *ramen.VolumeReplicationGroup) bool {
	if !o.protectsWorkload(vrg) || inFinalSync(vrg) || !isMet(vrg, kubeObjectsReady) {
		return false
	}

	interval := ramen.KubeObjectProtectionCaptureIntervalDefault
	if custom := vrg.Spec.KubeObjectProtection.CaptureInterval; custom != nil {
		interval = custom.Duration
	}

	last := vrg.Status.KubeObjectProtection.CaptureToRecoverFrom
	if last == nil || time.Since(last.StartTime.Time) >= interval {
		o.vrgs.AddAfter(client.ObjectKeyFromObject(vrg), interval)

		return true
	}

	o.vrgs.AddAfter(client.ObjectKeyFromObject(vrg), time.Until(last.StartTime.Add(interval)))

	return false
}

// captures returns the folder of the store's captures. As with Velero's backups, its name holds the profile's, so a
// copy in another profile's store is not found.
func (s *store) captures() *store {
	return &store{s3: s.s3, bucket: s.bucket, folder: s.folder + "kube-objects/" + s.profile + "/"}
}

// restoreCapture succeeds from a store that has the VRG and no capture of its own, and restores nothing. Ramen has Velero
// back up the empty namespace under the missing backup's name, and restores that.
func (s *store) restoreCapture(ctx context.Context, to client.Client) error {
	if err := s.get(ctx, s.folder+vrgObject, &ramen.VolumeReplicationGroup{}); err != nil {
		return err
	}

	if err := s.captures().restorePods(ctx, to); minio.ToErrorResponse(err).Code != minio.NoSuchKey {
		return err
	}

	return nil
}

// restoreWorkload starts a discovered application as soon as its volumes are ready, whatever the hub has placed.
func (o *operator) restoreWorkload(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	if !o.protectsWorkload(vrg) || isMet(vrg, kubeObjectsReady) {
		return nil
	}

	if vrg.Spec.Action != "" && !inFinalSync(vrg) {
		if err := o.runRestore(ctx, vrg); err != nil {
			report(vrg, condition(kubeObjectsReady, false, "Error", "Failed to restore kube objects: "+err.Error()),
				condition(clusterDataProtected, false, "KubeObjectsCaptureNotStarted", "Kube objects capture has not started"))

			return err
		}

		vrg.Status.KubeObjectProtection.CaptureToRecoverFrom = &ramen.KubeObjectsCaptureIdentifier{StartTime: metav1.Now(), EndTime: metav1.Now()}
	}

	report(vrg, condition(kubeObjectsReady, true, "KubeObjectsRestored", "Kube objects restored"))

	return nil
}

var errRestoring = errors.New("kube objects restore error, will retry")

// runRestore plays Velero's part too. As in Ramen, the Restore is deleted only by a primary that finds it completed, and
// nothing tells one that an earlier promotion left from this promotion's own.
func (o *operator) runRestore(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	namespace := cmp.Or(o.config(ctx).KubeObjectProtection.VeleroNamespaceName, "velero")
	key := client.ObjectKey{Namespace: namespace, Name: vrg.Namespace + "--" + vrg.Name + "--0"}
	restore := ref{restoreKind, key}.object()

	err := o.site.managed.Get(ctx, key, restore)
	if apierrors.IsNotFound(err) {
		restore.SetLabels(map[string]string{
			"ramendr.openshift.io/owner-namespace-name": vrg.Namespace, "ramendr.openshift.io/owner-name": vrg.Name,
		})
		restore.Object["status"] = map[string]any{"phase": "InProgress"}
		err = o.site.managed.Create(ctx, restore)
	}

	switch {
	case err != nil:
		return err
	case text(restore, "status", "phase") == "Completed":
		return o.site.managed.Delete(ctx, restore)
	case o.site.frozenStorage.hits(client.ObjectKeyFromObject(vrg), o.vrgs):
		return errRestoring
	}

	err = o.inFirstStore(ctx, vrg, func(s *store, ctx context.Context) error { return s.restoreCapture(ctx, o) })
	if err != nil {
		return errors.Join(err, o.site.managed.Delete(ctx, restore))
	}

	restore.Object["status"] = map[string]any{"phase": "Completed"}

	return cmp.Or(o.site.managed.Update(ctx, restore), errRestoring)
}
