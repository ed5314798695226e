package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// volumes returns the primary's PVCs, if its word on them can be trusted. A list from a VRG that has just been
// promoted may be short, and the secondary deletes the copy of each PVC that leaves its rdSpec.
func (s *Site) volumes() ([]ramen.ProtectedPVC, bool) {
	if vrg := s.answered(); vrg != nil && s.ready() {
		return vrg.Status.ProtectedPVCs, true
	}

	return nil, false
}

// receiving reports whether the VRG may still have an rdSpec, which a promoted one keeps until its volumes are restored.
func (s *Site) receiving() bool {
	return s.Viewed != nil && len(s.Viewed.Spec.VolSync.RDSpec) > 0
}

func (p *planner) clearDestinations(home *Site) {
	if len(home.Order.Spec.VolSync.RDSpec) > 0 && home.updatable() {
		vrg := home.Order.DeepCopy()
		vrg.Spec.VolSync.RDSpec = nil
		p.ensure(home, vrg)
	}
}

// setDestinations gives the secondary an rdSpec for each of the primary's VolSync PVCs.
func (p *planner) setDestinations(home, site *Site, vrg *ramen.VolumeReplicationGroup) {
	// An old primary must finish stepping down before it is given volumes to receive.
	if !site.steppedDown() {
		return
	}

	vrg.Spec.VolSync.RSSpec = nil

	// A final sync follows the workload's removal, when a PVC that goes is not one to forget.
	if pvcs, known := home.volumes(); known && p.Placement.Current == home.Name && !home.finalSyncing() {
		vrg.Spec.VolSync.RDSpec = destinations(vrg.Spec.VolSync.RDSpec, pvcs)
	}
}

// destinations keeps the order and the settings of the entries that stay.
func destinations(
	old []ramen.VolSyncReplicationDestinationSpec, pvcs []ramen.ProtectedPVC,
) []ramen.VolSyncReplicationDestinationSpec {
	wanted := volSyncPVCs(pvcs)

	var specs []ramen.VolSyncReplicationDestinationSpec

	for _, spec := range old {
		if i := slices.IndexFunc(wanted, sameClaim(&spec.ProtectedPVC)); i >= 0 {
			spec.ProtectedPVC = wanted[i]
			specs = append(specs, spec)
			wanted = slices.Delete(wanted, i, i+1)
		}
	}

	for _, pvc := range wanted {
		specs = append(specs, ramen.VolSyncReplicationDestinationSpec{ProtectedPVC: pvc})
	}

	return specs
}

// setSources tells the primary where each destination listens. Submariner, the default, finds them by name.
func (p *planner) setSources(home *Site, vrg *ramen.VolumeReplicationGroup) {
	if !p.withoutSubmariner() {
		vrg.Spec.VolSync.RSSpec = nil

		return
	}

	pvcs, known := home.volumes()
	if peer := p.peer(home); known && peer.secondary() && !home.finalSyncing() {
		vrg.Spec.VolSync.RSSpec = p.sources(vrg.Spec.VolSync.RSSpec, volSyncPVCs(pvcs), peer.Viewed.Status.RDInfo)
	}
}

func (p *planner) sources(
	old []ramen.VolSyncReplicationSourceSpec, pvcs []ramen.ProtectedPVC, listeners []ramen.VolSyncReplicationDestinationInfo,
) []ramen.VolSyncReplicationSourceSpec {
	specs := slices.DeleteFunc(slices.Clone(old), func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return !slices.ContainsFunc(pvcs, sameClaim(&spec.ProtectedPVC))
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

// volSyncSetUp reports whether every VolSync PVC has somewhere to go. A stalled primary is the Protected condition's
// business, and does not keep an action open.
func (p *planner) volSyncSetUp(home, peer *Site) bool {
	if home.answered() == nil {
		return false
	}

	pvcs, known := home.volumes()
	count := len(volSyncPVCs(pvcs))

	return !known || len(peer.Order.Spec.VolSync.RDSpec) == count &&
		(!p.withoutSubmariner() || len(home.Order.Spec.VolSync.RSSpec) == count)
}

func (p *planner) decideKey(home *Site) {
	if p.find(func(s *Site) bool { return s.Order != nil && len(s.Order.Spec.VolSync.RDSpec) > 0 }) != nil {
		p.plan.Key = KeyWanted

		return
	}

	if home == nil {
		return
	}

	switch pvcs, known := home.volumes(); {
	case len(volSyncPVCs(pvcs)) > 0:
		p.plan.Key = KeyWanted
	case known && p.tidy(home):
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
