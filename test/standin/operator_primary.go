package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (o *operator) asPrimary(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	vrg.Status.RDInfo = nil
	if c := meta.FindStatusCondition(vrg.Status.Conditions, clusterDataReady); c == nil || c.Reason != "Restored" {
		if err := o.restore(ctx, vrg); err != nil {
			report(vrg, condition(clusterDataReady, false, "Error", "Failed to restore PVs and PVCs: "+err.Error()),
				condition(dataReady, false, "Progressing", "PVCs are not restored yet"))
			return err
		}
		report(vrg, condition(clusterDataReady, true, "Restored", "Restored PVs and PVCs"),
			condition(dataReady, false, "Progressing", "PVCs are not promoted yet"))
	}
	claims, err := o.claims(ctx, vrg)
	if err != nil {
		return err
	}
	if reportUnprotectable(vrg, claims) {
		return nil
	}
	if claims, err = o.hold(ctx, vrg, claims); err != nil {
		return err
	}
	vrg.Status.ProtectedPVCs = nil
	for _, c := range claims {
		vrg.Status.ProtectedPVCs = append(vrg.Status.ProtectedPVCs, c.entry)
	}
	if err := o.finalSync(ctx, vrg, claims); err != nil {
		return err
	}
	report(vrg, o.readiness(ctx, vrg), o.replicate(ctx, vrg))
	return o.upload(ctx, vrg, claims)
}

// readiness returns the DataReady condition. A primary that no action promoted is not ready until VolSync can start.
func (o *operator) readiness(ctx context.Context, vrg *ramen.VolumeReplicationGroup) metav1.Condition {
	byVolSync := slices.ContainsFunc(vrg.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool {
		return pvc.ProtectedByVolSync
	})
	if byVolSync && vrg.Spec.Action == "" && !o.hasVolSyncKey(ctx, vrg) {
		return condition(dataReady, false, "Progressing", "Not all VolSync PVCs are ready")
	}
	return condition(dataReady, true, "Ready", "PVCs in the VolumeReplicationGroup are ready for use")
}

// reportUnprotectable stalls the whole VRG if any PVC has no mechanism. A new PVC whose class has no peerClass is
// listed without its storageClassName, as the real operator lists it.
func reportUnprotectable(vrg *ramen.VolumeReplicationGroup, claims []claim) (stalled bool) {
	var errs []error
	for _, c := range claims {
		errs = append(errs, c.err)
		if !errors.Is(c.err, errNoPeerClass) {
			continue
		}
		list := &vrg.Status.ProtectedPVCs
		i := slices.IndexFunc(*list, c.is)
		if i < 0 {
			i, *list = len(*list), append(*list, ramen.ProtectedPVC{Namespace: c.Namespace, Name: c.Name})
		}
		setConditions(&(*list)[i].Conditions, vrg.Generation, metav1.Condition{
			Type: dataReady, Status: metav1.ConditionUnknown, Reason: "PeerClassNotFound", Message: c.err.Error(),
		})
	}
	err := errors.Join(errs...)
	if err != nil {
		report(vrg, condition(dataReady, false, "Error", "Failed to process list of PVCs to protect: "+err.Error()))
	}
	return err != nil
}

func (c claim) is(entry ramen.ProtectedPVC) bool {
	return entry.Namespace == c.Namespace && entry.Name == c.Name
}

// hold puts the finalizer on each PVC and returns those still protected. A deleted PVC stays until the VRG is
// demoted, but for one under VolSync that no final sync needs.
func (o *operator) hold(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) ([]claim, error) {
	var held []claim
	for _, c := range claims {
		var err error
		switch {
		case !deleting(c):
			held, err = append(held, c), addFinalizer(ctx, o, c.PersistentVolumeClaim, claimFinalizer)
		case c.entry.ProtectedByVolSync && !vrg.Spec.PrepareForFinalSync && !vrg.Spec.RunFinalSync:
			err = o.release(ctx, c)
		default:
			held = append(held, c)
		}
		if err != nil {
			return nil, err
		}
	}
	return held, nil
}

// finalSync completes once no pod can write to a VolSync PVC any more.
func (o *operator) finalSync(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) error {
	complete := vrg.Spec.RunFinalSync
	for _, c := range claims {
		if complete && c.entry.ProtectedByVolSync {
			used, err := inUse(ctx, o, c.PersistentVolumeClaim)
			if err != nil {
				return err
			}
			complete = !used
		}
	}
	vrg.Status.PrepareForFinalSyncComplete = vrg.Spec.PrepareForFinalSync || vrg.Spec.RunFinalSync
	vrg.Status.FinalSyncComplete = complete
	return nil
}

// replicate pretends that a sync ends once in every interval, and returns the DataProtected condition.
func (o *operator) replicate(ctx context.Context, vrg *ramen.VolumeReplicationGroup) metav1.Condition {
	status := &vrg.Status
	byVolSync := 0
	for _, entry := range status.ProtectedPVCs {
		if entry.ProtectedByVolSync {
			byVolSync++
		}
	}
	switch {
	case len(status.ProtectedPVCs) == 0:
		status.LastGroupSyncTime = nil
		return condition(dataProtected, true, "Unused", "No PVCs are protected")
	case vrg.Spec.Async == nil:
		return condition(dataProtected, true, "DataProtected", "PVCs are replicated synchronously")
	case byVolSync > 0 && !o.hasVolSyncKey(ctx, vrg):
		return condition(dataProtected, false, "Progressing", "VolSync waits for its pre-shared key")
	}
	interval, err := time.ParseDuration(vrg.Spec.Async.SchedulingInterval)
	if err != nil || interval <= 0 {
		interval = 24 * time.Hour // Days are the one unit of Ramen's that Go lacks.
	}
	if status.LastGroupSyncTime == nil || time.Since(status.LastGroupSyncTime.Time) >= interval {
		status.LastGroupSyncTime = new(metav1.Now())
		status.LastGroupSyncDuration, status.LastGroupSyncBytes = &metav1.Duration{Duration: time.Second}, new(int64(0))
	}
	o.vrgs.AddAfter(client.ObjectKeyFromObject(vrg), time.Until(status.LastGroupSyncTime.Add(interval)))
	if byVolSync < len(status.ProtectedPVCs) {
		return condition(dataProtected, false, "Replicating", "PVCs in the VolumeReplicationGroup are replicating")
	}
	return condition(dataProtected, true, "DataProtected", "All VolSync PVCs are protected")
}

// upload sends the VRG to every store each time, but a PVC and its PV only once: a store added later lacks them.
func (o *operator) upload(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) error {
	fresh := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return c.entry.ProtectedByVolSync || c.Annotations[archivedAnnotation] != ""
	})
	uploaded := vrg.DeepCopy()
	uploaded.SetGroupVersionKind(ramen.GroupVersion.WithKind("VolumeReplicationGroup"))
	uploaded.Status.LastUpdateTime = metav1.Now()
	success := condition(clusterDataProtected, true, "Uploaded", "Cluster data of all PVs are protected")
	report(uploaded, success)
	err := o.inEveryStore(ctx, vrg, func(s *store, ctx context.Context) error {
		for _, c := range fresh {
			if err := s.putClaim(ctx, c); err != nil {
				return err
			}
		}
		if vrg.Spec.DryRun {
			return nil
		}
		return s.put(ctx, "v1alpha1.VolumeReplicationGroup/a", uploaded)
	})
	if err != nil {
		report(vrg, condition(clusterDataProtected, false, "UploadError", err.Error()))
		return err
	}
	report(vrg, success)
	for _, c := range fresh {
		err = errors.Join(err, patch(ctx, o, c.PersistentVolumeClaim, func() {
			metav1.SetMetaDataAnnotation(&c.ObjectMeta, archivedAnnotation, "archiveV1")
		}))
	}
	return err
}

// restore creates the PVCs of a new primary: from the first store that answers, and from rdSpec for VolSync.
func (o *operator) restore(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	claims, err := o.storedClaims(ctx, vrg)
	if err != nil {
		return err
	}
	for _, destination := range vrg.Spec.VolSync.RDSpec {
		from := destination.ProtectedPVC
		claims = append(claims, &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: from.Namespace, Name: from.Name, Labels: from.Labels},
			Spec: corev1.PersistentVolumeClaimSpec{
				StorageClassName: from.StorageClassName, AccessModes: from.AccessModes,
				Resources: from.Resources, VolumeMode: from.VolumeMode,
			},
		})
	}
	for _, pvc := range claims {
		err := o.Create(ctx, pvc)
		if apierrors.IsAlreadyExists(err) {
			if err = o.Get(ctx, client.ObjectKeyFromObject(pvc), pvc); err == nil && deleting(pvc) {
				err = fmt.Errorf("an earlier PVC %s is still being deleted", pvc.Name)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
