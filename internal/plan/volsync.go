package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/drlatch/drlatch/api/wire"
)

// setDestinations gives the secondary an rdSpec for each VolSync PVC in the primary's report, which may be nil.
func (p *planner) setDestinations(secondary *ClusterState, vrg, report *ramen.VolumeReplicationGroup, ended sets.Set[string]) {
	// An old primary must finish stepping down before it is given volumes to receive.
	if !secondary.steppedDown() || p.Placement.Retained == secondary.Name {
		return
	}

	vrg.Spec.VolSync.RSSpec = nil

	if primary := p.peer(secondary); report == nil || p.Placement.Current != primary.Name && !primary.finalSyncing() {
		return
	}

	// The secondary deletes the copy of each PVC that leaves its rdSpec, so a report's silence is not enough for that.
	specs := slices.DeleteFunc(vrg.Spec.VolSync.RDSpec, func(spec ramen.VolSyncReplicationDestinationSpec) bool {
		return ended.Has(keyOf(vrg, &spec.ProtectedPVC))
	})
	settled := report.Status.State == ramen.PrimaryState && !inFinalSync(report)

	vrg.Spec.VolSync.RDSpec = destinations(specs, volSyncPVCs(report.Status.ProtectedPVCs), settled)
	p.fitDestinations(vrg, len(specs))
}

// destinations adds an entry for each PVC that has none. With update, the other entries take their PVC's size and labels.
func destinations(
	specs []ramen.VolSyncReplicationDestinationSpec, pvcs []ramen.ProtectedPVC, update bool,
) []ramen.VolSyncReplicationDestinationSpec {
	position := make(map[types.NamespacedName]int, len(specs))
	for i := range specs {
		position[nameOf(&specs[i].ProtectedPVC)] = i
	}

	for _, pvc := range pvcs {
		if i, listed := position[nameOf(&pvc)]; !listed {
			specs = append(specs, ramen.VolSyncReplicationDestinationSpec{ProtectedPVC: pvc})
		} else if update {
			specs[i].ProtectedPVC = pvc
		}
	}

	return specs
}

// setSources tells the primary where each destination listens. Submariner, the default, finds them by name.
func (p *planner) setSources(primary *ClusterState, vrg *ramen.VolumeReplicationGroup, ended sets.Set[string]) {
	if !p.withoutSubmariner() {
		vrg.Spec.VolSync.RSSpec = nil

		return
	}

	peer := p.peer(primary)
	if !peer.secondary() {
		return
	}

	received := sets.New(destinationKeys(peer.DesiredVRG)...)
	specs := slices.DeleteFunc(vrg.Spec.VolSync.RSSpec, func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return ended.Has(keyOf(vrg, &spec.ProtectedPVC))
	})

	for _, listener := range peer.ObservedVRG.Status.RDInfo {
		key := keyOf(vrg, &listener.ProtectedPVC)
		if listener.RsyncTLS != nil && listener.RsyncTLS.Address != "" && received.Has(key) && !ended.Has(key) {
			specs = p.withSource(specs, listener.ProtectedPVC, listener.RsyncTLS.Address)
		}
	}

	vrg.Spec.VolSync.RSSpec = specs
}

// withSource adds or replaces a PVC's entry in an rsSpec.
func (p *planner) withSource(
	specs []ramen.VolSyncReplicationSourceSpec, pvc ramen.ProtectedPVC, address string,
) []ramen.VolSyncReplicationSourceSpec {
	i := indexOfSource(specs, &pvc)
	if i < 0 {
		i, specs = len(specs), append(specs, ramen.VolSyncReplicationSourceSpec{})
	}

	specs[i].ProtectedPVC = pvc
	specs[i].RsyncTLS = &ramen.RsyncTLSConfig{
		Address:      address,
		TLSSecretRef: &corev1.LocalObjectReference{Name: wire.VolSyncSecretName(p.DRPC.Name)},
	}

	return specs
}

func indexOfSource(specs []ramen.VolSyncReplicationSourceSpec, pvc *ramen.ProtectedPVC) int {
	return slices.IndexFunc(specs, func(spec ramen.VolSyncReplicationSourceSpec) bool { return nameOf(&spec.ProtectedPVC) == nameOf(pvc) })
}

// volSyncSetUp reports whether every VolSync PVC that the primary lists has somewhere to go.
func (p *planner) volSyncSetUp(primary, peer *ClusterState) bool {
	report := primary.reconciledVRG()
	if report == nil || len(withoutDestination(report, peer.DesiredVRG)) > 0 {
		return false
	}

	addressed := map[types.NamespacedName]bool{}
	for _, spec := range primary.DesiredVRG.Spec.VolSync.RSSpec {
		addressed[nameOf(&spec.ProtectedPVC)] = spec.RsyncTLS != nil && spec.RsyncTLS.Address != pendingAddress
	}

	return !p.withoutSubmariner() || !slices.ContainsFunc(report.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool {
		return pvc.ProtectedByVolSync && !addressed[nameOf(&pvc)]
	})
}

// withoutDestination returns the VolSync PVCs in a primary's report that a secondary has no rdSpec for. Either may be nil.
func withoutDestination(report, secondary *ramen.VolumeReplicationGroup) []string {
	if report == nil {
		return nil
	}

	var keys []string

	received := sets.New(destinationKeys(secondary)...)

	for i := range report.Status.ProtectedPVCs {
		if pvc := &report.Status.ProtectedPVCs[i]; pvc.ProtectedByVolSync && !received.Has(keyOf(report, pvc)) {
			keys = append(keys, keyOf(report, pvc))
		}
	}

	return keys
}

// syncKey leaves the key as it is while the primary's PVCs are not known.
func (p *planner) syncKey(primary *ClusterState) {
	switch {
	case p.usesVolSync() && p.VolSyncKey != KeyDelivered:
		p.do(Step{Op: DeliverKey, BestEffort: true})
	case !p.usesVolSync() && primary != nil && primary.ready() && p.actionWritesDone(primary):
		p.removeKey()
	}
}

func (p *planner) removeKey() {
	if p.VolSyncKey == KeyIncomplete || p.VolSyncKey == KeyDelivered {
		p.do(Step{Op: RemoveKey, BestEffort: true})
	}
}

func (p *planner) withoutSubmariner() bool {
	return p.DRPC.Annotations[wire.AnnotationSubmariner] == "false"
}

// volSyncPVCs leaves out what changes with every sync, which would rewrite the secondary's work as often.
func volSyncPVCs(pvcs []ramen.ProtectedPVC) []ramen.ProtectedPVC {
	var chosen []ramen.ProtectedPVC

	for _, pvc := range pvcs {
		if pvc.ProtectedByVolSync {
			pvc.Conditions, pvc.LastSyncTime, pvc.LastSyncDuration, pvc.LastSyncBytes = nil, nil, nil, nil
			chosen = append(chosen, pvc)
		}
	}

	return chosen
}

func nameOf(pvc *ramen.ProtectedPVC) types.NamespacedName {
	return types.NamespacedName{Namespace: pvc.Namespace, Name: pvc.Name}
}
