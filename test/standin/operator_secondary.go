package standin

import (
	"cmp"
	"context"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
)

func (o *operator) asSecondary(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	claims, err := o.claims(ctx, vrg)
	if err != nil {
		return err
	}

	const unused = "Not applicable to a secondary"

	status := &vrg.Status
	status.PrepareForFinalSyncComplete, status.FinalSyncComplete = false, false
	status.LastGroupSyncTime, status.LastGroupSyncDuration, status.LastGroupSyncBytes = nil, nil, nil

	report(vrg, condition(clusterDataReady, true, "Unused", unused), condition(clusterDataProtected, true, "Unused", unused),
		condition(dataReady, false, "Progressing", "Volumes are being demoted"))

	if o.protectsWorkload(vrg) {
		report(vrg, condition(kubeObjectsReady, true, "Unused", unused))
	}

	obstacle := ""

	for _, c := range claims {
		why, err := o.demote(ctx, vrg, c)
		if err != nil {
			return err
		}

		obstacle = cmp.Or(obstacle, why)
	}

	if err := o.runDestinations(ctx, vrg); err != nil {
		return err
	}

	if obstacle != "" {
		report(vrg, condition(dataReady, false, "Progressing", obstacle), condition(dataProtected, false, "Progressing", obstacle))

		return nil
	}

	// Ramen forgets the outcome of a restore only when a secondary's rdSpec is empty.
	interrupted := slices.DeleteFunc(status.ProtectedPVCs, func(entry ramen.ProtectedPVC) bool {
		return len(vrg.Spec.VolSync.RDSpec) == 0 || meta.FindStatusCondition(entry.Conditions, pvsRestored) == nil
	})

	status.ProtectedPVCs, status.RDInfo = nil, o.addresses(ctx, vrg)
	ready, protected := "Unused", "Unused"

	for _, c := range claims {
		if !deleting(c) && !c.entry.ProtectedByVolSync {
			status.ProtectedPVCs = append(status.ProtectedPVCs, c.entry)
			ready, protected = "Replicating", "DataProtected"
		}
	}

	readiness := condition(dataReady, true, ready, "Volumes are secondary")

	// Ramen takes an empty list for a fault for as long as it finds a native PVC, even one that it has let go of.
	// Where volumes hold no data, a failover's source steps down before its PVCs go, and would step down twice.
	hasNative := slices.ContainsFunc(claims, func(c claim) bool { return !c.entry.ProtectedByVolSync })
	if o.site.data != nil && hasNative && len(status.ProtectedPVCs) == 0 {
		readiness = condition(dataReady, false, "Error", "No PVC is ready")
	}

	status.ProtectedPVCs = append(status.ProtectedPVCs, interrupted...)

	report(vrg, readiness, condition(dataProtected, true, protected, "Volumes are secondary"))

	return nil
}

// demote steps one PVC down, or says what stands in the way.
func (o *operator) demote(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (obstacle string, err error) {
	used, err := inUse(ctx, o, c.PersistentVolumeClaim)
	switch {
	case err != nil:
		return "", err
	case used:
		return "PVC " + c.Name + " is in use by a pod", nil
	case c.entry.ProtectedByVolSync:
		return "", o.demoteSource(ctx, c)
	case o.site.data != nil:
		return o.demoteMirror(ctx, vrg, c)
	case deleting(c):
		return "", o.release(ctx, c)
	case vrg.Spec.Action == ramen.VRGActionRelocate:
		return "PVC " + c.Name + " is not deleted yet", nil
	}

	return "", nil
}

// addresses lists where each VolSync destination listens, which the primary needs only without Submariner.
func (o *operator) addresses(ctx context.Context, vrg *ramen.VolumeReplicationGroup) []ramen.VolSyncReplicationDestinationInfo {
	if hasSubmariner(vrg) || !o.hasVolSyncKey(ctx, vrg) {
		return nil
	}

	var infos []ramen.VolSyncReplicationDestinationInfo
	for _, destination := range vrg.Spec.VolSync.RDSpec {
		infos = append(infos, ramen.VolSyncReplicationDestinationInfo{
			ProtectedPVC: destination.ProtectedPVC,
			RsyncTLS:     &ramen.RsyncTLSConfig{Address: o.site.address(keyOf(destination.ProtectedPVC))},
		})
	}

	return infos
}

func hasSubmariner(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg.Annotations[submarinerAnnotation] != "false"
}

func isDestination(vrg *ramen.VolumeReplicationGroup, c claim) bool {
	return slices.ContainsFunc(vrg.Spec.VolSync.RDSpec, func(d ramen.VolSyncReplicationDestinationSpec) bool {
		return c.is(d.ProtectedPVC)
	})
}
