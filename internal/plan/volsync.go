package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// volumes returns the primary's VolSync PVCs, and whether those are all of them.
//
// Even a short list must be served, since a new primary is not ready until it can sync. But only a complete one may
// end anything: the secondary deletes the copy of each PVC that leaves its rdSpec, and PVCs go missing after a
// promotion and during a final sync.
func (s *ClusterState) volumes() (pvcs []ramen.ProtectedPVC, complete bool) {
	vrg := s.reconciledVRG()
	if vrg == nil {
		return nil, false
	}

	return volSyncPVCs(vrg.Status.ProtectedPVCs), s.ready() && !s.finalSyncing()
}

// receiving reports whether the VRG may still have an rdSpec, which a promoted one keeps until its volumes are restored.
func (s *ClusterState) receiving() bool {
	return s.ObservedVRG != nil && len(s.ObservedVRG.Spec.VolSync.RDSpec) > 0
}

func (p *planner) clearDestinations(primary *ClusterState) {
	if len(primary.DesiredVRG.Spec.VolSync.RDSpec) > 0 && primary.updatable() {
		vrg := primary.DesiredVRG.DeepCopy()
		vrg.Spec.VolSync.RDSpec = nil
		p.ensure(primary, vrg)
	}
}

// setDestinations gives the secondary an rdSpec for each of the primary's VolSync PVCs.
func (p *planner) setDestinations(primary, cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	// An old primary must finish stepping down before it is given volumes to receive.
	if !cluster.steppedDown() {
		return
	}

	vrg.Spec.VolSync.RSSpec = nil

	if p.Placement.Current == primary.Name || primary.finalSyncing() {
		pvcs, complete := primary.volumes()
		vrg.Spec.VolSync.RDSpec = destinations(vrg.Spec.VolSync.RDSpec, pvcs, complete)
	}
}

// destinations keeps the order and the settings of the entries that stay.
func destinations(
	old []ramen.VolSyncReplicationDestinationSpec, wanted []ramen.ProtectedPVC, complete bool,
) []ramen.VolSyncReplicationDestinationSpec {
	var specs []ramen.VolSyncReplicationDestinationSpec

	for _, spec := range old {
		if i := slices.IndexFunc(wanted, sameClaim(&spec.ProtectedPVC)); i >= 0 {
			if complete {
				spec.ProtectedPVC = wanted[i]
			}

			specs = append(specs, spec)
			wanted = slices.Delete(wanted, i, i+1)
		} else if !complete {
			specs = append(specs, spec)
		}
	}

	for _, pvc := range wanted {
		specs = append(specs, ramen.VolSyncReplicationDestinationSpec{ProtectedPVC: pvc})
	}

	return specs
}

// setSources tells the primary where each destination listens. Submariner, the default, finds them by name.
func (p *planner) setSources(primary *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	if !p.withoutSubmariner() {
		vrg.Spec.VolSync.RSSpec = nil

		return
	}

	if peer := p.peer(primary); peer.secondary() {
		vrg.Spec.VolSync.RSSpec = p.sources(vrg.Spec.VolSync.RSSpec, primary, peer.ObservedVRG.Status.RDInfo)
	}
}

func (p *planner) sources(
	old []ramen.VolSyncReplicationSourceSpec, primary *ClusterState, listeners []ramen.VolSyncReplicationDestinationInfo,
) []ramen.VolSyncReplicationSourceSpec {
	pvcs, complete := primary.volumes()
	specs := slices.DeleteFunc(slices.Clone(old), func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return complete && !slices.ContainsFunc(pvcs, sameClaim(&spec.ProtectedPVC))
	})

	for _, listener := range listeners {
		same := sameClaim(&listener.ProtectedPVC)
		if listener.RsyncTLS == nil || listener.RsyncTLS.Address == "" || !slices.ContainsFunc(pvcs, same) {
			continue
		}

		i := slices.IndexFunc(specs, func(spec ramen.VolSyncReplicationSourceSpec) bool { return same(spec.ProtectedPVC) })
		if i < 0 {
			i, specs = len(specs), append(specs, ramen.VolSyncReplicationSourceSpec{})
		}

		specs[i].ProtectedPVC = listener.ProtectedPVC
		specs[i].RsyncTLS = &ramen.RsyncTLSConfig{
			Address:      listener.RsyncTLS.Address,
			TLSSecretRef: &corev1.LocalObjectReference{Name: p.DRPC.Name + "-vs-secret"},
		}
	}

	return specs
}

// volSyncSetUp reports whether every VolSync PVC that the primary lists has somewhere to go.
func (p *planner) volSyncSetUp(primary, peer *ClusterState) bool {
	pvcs, _ := primary.volumes()

	return primary.reconciledVRG() != nil && !slices.ContainsFunc(pvcs, func(pvc ramen.ProtectedPVC) bool {
		same := sameClaim(&pvc)
		received := slices.ContainsFunc(peer.DesiredVRG.Spec.VolSync.RDSpec,
			func(spec ramen.VolSyncReplicationDestinationSpec) bool { return same(spec.ProtectedPVC) })
		addressed := slices.ContainsFunc(primary.DesiredVRG.Spec.VolSync.RSSpec,
			func(spec ramen.VolSyncReplicationSourceSpec) bool { return same(spec.ProtectedPVC) })

		return !received || !addressed && p.withoutSubmariner()
	})
}

func (p *planner) decideKey(primary *ClusterState) {
	if p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil && len(s.DesiredVRG.Spec.VolSync.RDSpec) > 0 }) != nil {
		p.plan.Key = KeyWanted

		return
	}

	if primary == nil {
		return
	}

	switch pvcs, complete := primary.volumes(); {
	case len(pvcs) > 0:
		p.plan.Key = KeyWanted
	case complete && p.actionWritesDone(primary):
		p.plan.Key = KeyUnwanted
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

func sameClaim(a *ramen.ProtectedPVC) func(ramen.ProtectedPVC) bool {
	return func(b ramen.ProtectedPVC) bool { return a.Name == b.Name && a.Namespace == b.Namespace }
}
