package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// receiving reports whether the VRG may still have an rdSpec, which a promoted one keeps until its volumes are restored.
func (s *ClusterState) receiving() bool {
	return s.ObservedVRG != nil && len(s.ObservedVRG.Spec.VolSync.RDSpec) > 0
}

// clearDestinations removes a promoted VRG's rdSpec, once no destination owns one of its PVCs. Ramen 4.21 disowns a PVC
// only as it sets up its source. If its destination goes before that, the garbage collector deletes the PVC.
func (p *planner) clearDestinations(primary *ClusterState) {
	if len(primary.DesiredVRG.Spec.VolSync.RDSpec) == 0 || !primary.knowsRole() {
		return
	}

	vrg, disowned := primary.DesiredVRG.DeepCopy(), true
	sending := withSources(primary.ObservedVRG)

	for _, spec := range vrg.Spec.VolSync.RDSpec {
		key := keyOf(vrg, &spec.ProtectedPVC)
		if sending[key] {
			continue
		}

		pvc, known := p.viewPVC(primary, key)
		owned := pvc != nil && slices.ContainsFunc(pvc.OwnerReferences, isDestination)
		disowned = disowned && known && !owned

		// Without Submariner the operator waits for an rsSpec, and the address comes only after the peer's demotion.
		if owned && p.withoutSubmariner() && indexOfSource(vrg.Spec.VolSync.RSSpec, &spec.ProtectedPVC) < 0 {
			vrg.Spec.VolSync.RSSpec = append(vrg.Spec.VolSync.RSSpec, ramen.VolSyncReplicationSourceSpec{ProtectedPVC: spec.ProtectedPVC})
		}
	}

	if disowned {
		vrg.Spec.VolSync.RDSpec = nil
	}

	p.ensure(primary, vrg)
}

// pendingAddress is for a source whose destination does not exist yet. No name under .invalid resolves.
const pendingAddress = "pending.invalid"

// addPendingSources lets a promoted VRG become ready without Submariner, if it has a VolSync PVC that it did not restore.
// Ramen then wants a source for every PVC, and the real addresses come only after the workload is placed.
func (p *planner) addPendingSources(primary *ClusterState) {
	unrestored := func(pvc ramen.ProtectedPVC) bool {
		return pvc.ProtectedByVolSync && !meta.IsStatusConditionTrue(pvc.Conditions, wire.ConditionPVsRestored)
	}

	if !p.withoutSubmariner() || !primary.restored() || !primary.stalled() ||
		!slices.ContainsFunc(primary.ObservedVRG.Status.ProtectedPVCs, unrestored) {
		return
	}

	vrg := primary.DesiredVRG.DeepCopy()

	for _, pvc := range volSyncPVCs(primary.ObservedVRG.Status.ProtectedPVCs) {
		if i := indexOfSource(vrg.Spec.VolSync.RSSpec, &pvc); i < 0 || vrg.Spec.VolSync.RSSpec[i].RsyncTLS == nil {
			vrg.Spec.VolSync.RSSpec = p.withSource(vrg.Spec.VolSync.RSSpec, pvc, pendingAddress)
		}
	}

	p.ensure(primary, vrg)
}

func isDestination(owner metav1.OwnerReference) bool {
	return owner.Kind == "ReplicationDestination"
}

// withSources returns the PVCs that have a ReplicationSource at the report's generation.
func withSources(report *ramen.VolumeReplicationGroup) map[string]bool {
	keys := map[string]bool{}

	for i := range report.Status.ProtectedPVCs {
		pvc := &report.Status.ProtectedPVCs[i]
		keys[keyOf(report, pvc)] = wire.Met(pvc.Conditions, wire.ConditionSourceSetUp, report.Generation)
	}

	return keys
}

// dropPausedDestinations clears the rdSpec of a primary that is to be demoted, and reports whether it may be. A failover's
// restore pauses the destinations and Ramen never resumes one, so a secondary that kept them would take no sync.
func (p *planner) dropPausedDestinations(old *ClusterState) bool {
	switch {
	case !old.updatable():
		// A silent cluster that was left primary would finish its promotion when it came back.
		return true
	case len(old.DesiredVRG.Spec.VolSync.RDSpec) == 0:
		return !old.receiving() || old.ObservedVRG.Spec.ReplicationState != ramen.Primary
	case old.restored():
		p.clearDestinations(old)

		return false
	default:
		// The restore is waited for, unless it pauses nothing or can never end.
		return !restorePauses(old.DesiredVRG) || len(old.unreceived()) > 0
	}
}

// restorePauses is true of a failover. A relocation pauses only the destination of a consistency group.
func restorePauses(vrg *ramen.VolumeReplicationGroup) bool {
	grouped := func(spec ramen.VolSyncReplicationDestinationSpec) bool {
		return spec.ProtectedPVC.Labels[wire.LabelConsistencyGroup] != ""
	}

	return vrg.Spec.Action == ramen.VRGActionFailover || slices.ContainsFunc(vrg.Spec.VolSync.RDSpec, grouped)
}
