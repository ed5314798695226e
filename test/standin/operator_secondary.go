package standin

import (
	"context"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

func (o *operator) asSecondary(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	claims, err := o.claims(ctx, vrg)
	if err != nil {
		return err
	}
	obstacle, err := o.obstacleToDemotion(ctx, vrg, claims)
	if err != nil {
		return err
	}
	const unused = "Not applicable to a secondary"
	status := &vrg.Status
	status.PrepareForFinalSyncComplete, status.FinalSyncComplete = false, false
	report(vrg, condition(clusterDataReady, true, "Unused", unused), condition(clusterDataProtected, true, "Unused", unused),
		condition(dataReady, false, "Progressing", obstacle))
	if obstacle != "" {
		report(vrg, condition(dataProtected, false, "Progressing", obstacle))
		return nil
	}

	status.ProtectedPVCs, status.RDInfo = nil, o.destinations(ctx, vrg)
	status.LastGroupSyncTime, status.LastGroupSyncDuration, status.LastGroupSyncBytes = nil, nil, nil
	ready, protected := "Unused", "Unused"
	for _, c := range claims {
		if !deleting(c) && !c.entry.ProtectedByVolSync {
			status.ProtectedPVCs = append(status.ProtectedPVCs, c.entry)
			ready, protected = "Replicating", "DataProtected"
		} else if err := o.release(ctx, c); err != nil {
			return err
		}
	}
	report(vrg, condition(dataReady, true, ready, "Volumes are secondary"),
		condition(dataProtected, true, protected, "Volumes are secondary"))
	return nil
}

// obstacleToDemotion says why the workload has to go first, or nothing if it has gone.
func (o *operator) obstacleToDemotion(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) (string, error) {
	for _, c := range claims {
		used, err := inUse(ctx, o, c.PersistentVolumeClaim)
		switch {
		case err != nil:
			return "", err
		case used:
			return "PVC " + c.Name + " is in use by a pod", nil
		case vrg.Spec.Action == ramen.VRGActionRelocate && !c.entry.ProtectedByVolSync && !deleting(c):
			return "PVC " + c.Name + " is not deleted yet", nil
		}
	}
	return "", nil
}

// destinations gives each VolSync destination an address, which the primary needs only without Submariner.
func (o *operator) destinations(ctx context.Context, vrg *ramen.VolumeReplicationGroup) []ramen.VolSyncReplicationDestinationInfo {
	if vrg.Annotations[submarinerAnnotation] == "true" || !o.hasVolSyncKey(ctx, vrg) {
		return nil
	}
	var infos []ramen.VolSyncReplicationDestinationInfo
	for _, destination := range vrg.Spec.VolSync.RDSpec {
		pvc := destination.ProtectedPVC
		infos = append(infos, ramen.VolSyncReplicationDestinationInfo{
			ProtectedPVC: pvc,
			RsyncTLS:     &ramen.RsyncTLSConfig{Address: pvc.Name + "." + pvc.Namespace + "." + o.site.name + ".invalid"},
		})
	}
	return infos
}

func isDestination(vrg *ramen.VolumeReplicationGroup, c claim) bool {
	return slices.ContainsFunc(vrg.Spec.VolSync.RDSpec, func(d ramen.VolSyncReplicationDestinationSpec) bool {
		return c.is(d.ProtectedPVC)
	})
}
