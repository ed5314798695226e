package plan_test

import (
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

// site models one cluster, and the hub's objects for it.
type site struct {
	name      string
	drCluster *ramen.DRCluster
	// A site goes down before the hub notices, and comes up before its view is fresh.
	up, available, fenced bool

	work         *vrg
	workDeleting bool
	namespace    *plan.AuxiliaryWork

	live *vrg
	// running is whether the workload is deployed, and modes whether its storage wants a maintenance mode.
	running, modes bool

	presence view.Presence
	seen     *vrg
	asking   bool
}

func (s *site) observe() plan.ClusterState {
	observed := plan.ClusterState{
		Name: s.name, DRCluster: s.drCluster.DeepCopy(), Available: s.available, Fenced: s.fenced, Unfenced: !s.fenced,
		DesiredVRG: s.work.DeepCopy(), WorkDeleting: s.workDeleting, ViewPending: s.asking && s.available,
	}

	if s.available {
		observed.Presence = s.presence
	}

	switch observed.Presence {
	case view.Present:
		observed.ObservedVRG = s.seen.DeepCopy()
	case view.Unknown:
		observed.StaleVRG = s.seen.DeepCopy()
	case view.Absent:
	}

	if s.namespace != nil {
		observed.AuxiliaryWorks = []plan.AuxiliaryWork{*s.namespace}
	}

	return observed
}

// write changes of a work only what the latch's operation would.
func (s *site) write(step plan.Step) {
	want := step.VRG.DeepCopy()

	switch step.Op {
	case plan.Create, plan.Adopt:
		s.work = want
	case plan.Ensure:
		copyRole(&want.Spec, &s.work.Spec)
		s.work = want
	case plan.SetRole:
		copyRole(&s.work.Spec, &want.Spec)
		s.work.Annotations[wire.AnnotationRoleSequence] = want.Annotations[wire.AnnotationRoleSequence]

		if dryRun, ok := want.Annotations[wire.AnnotationDryRun]; ok {
			s.work.Annotations[wire.AnnotationDryRun] = dryRun
		}
	case plan.Remove:
		s.workDeleting = true
	case plan.Orphan:
		s.namespace.Orphans, s.namespace.Applied = true, false
	case plan.RemoveAuxiliaryWork:
		s.namespace.Deleting = true
	default:
	}
}

func copyRole(to, from *ramen.VolumeReplicationGroupSpec) {
	to.ReplicationState, to.Action, to.DryRun = from.ReplicationState, from.Action, from.DryRun
	to.PrepareForFinalSync, to.RunFinalSync = from.PrepareForFinalSync, from.RunFinalSync
}

func (s *site) die() { s.up, s.available = false, false }

func (s *site) revive() { s.up, s.available = true, true }

func (s *site) retire() { s.drCluster.DeletionTimestamp = &metav1.Time{} }

// look refreshes the view.
func (s *site) look() {
	if !s.up {
		return
	}

	s.presence, s.asking = view.Absent, false

	if s.live != nil {
		s.presence, s.seen = view.Present, s.live.DeepCopy()
	}
}

// apply does what OCM's work agent and the application's deployer do.
func (f *fleet) apply(s *site) {
	released := s.drCluster.DeletionTimestamp != nil && !s.available

	if s.namespace != nil && s.namespace.Deleting && (s.up || released) {
		s.namespace = nil
	}

	if s.workDeleting && (s.up && s.live == nil || released) {
		s.work, s.workDeleting = nil, false
	}

	if !s.up {
		return
	}

	s.running = f.placement.Current == s.name || f.placement.Retained == s.name

	if s.namespace != nil {
		s.namespace.Applied = true
	}

	switch {
	case s.work == nil:
	case s.workDeleting:
		s.live.DeletionTimestamp = &metav1.Time{}
	case s.live == nil:
		s.live = s.work.DeepCopy()
		s.live.Generation = 1
	default:
		if !same(s.live.Spec, s.work.Spec) {
			s.live.Spec = *s.work.Spec.DeepCopy()
			s.live.Generation++
		}

		maps.Copy(s.live.Annotations, s.work.Annotations)
	}

	f.checkState()
}

// operate does what the dr-cluster operator does.
func (f *fleet) operate(s *site) {
	live := s.live

	switch {
	case !s.up || live == nil:
		return
	case live.DeletionTimestamp != nil:
		s.live = nil

		return
	}

	was := live.Status
	live.Status = ramen.VolumeReplicationGroupStatus{
		State: ramen.UnknownState, ObservedGeneration: live.Generation,
		Conditions: met(live.Generation, wire.ConditionDataReady, wire.ConditionDataProtected, wire.ConditionClusterDataReady,
			wire.ConditionClusterDataProtected, wire.ConditionNoClusterDataConflict),
	}

	switch {
	case live.Spec.ReplicationState == ramen.Primary:
		f.operatePrimary(s, was)
	case s.running && was.State != ramen.SecondaryState:
		live.Status.ProtectedPVCs = was.ProtectedPVCs
		meta.FindStatusCondition(live.Status.Conditions, wire.ConditionDataReady).Status = metav1.ConditionFalse
	default:
		live.Status.State = ramen.SecondaryState

		for _, spec := range live.Spec.VolSync.RDSpec {
			live.Status.RDInfo = append(live.Status.RDInfo, ramen.VolSyncReplicationDestinationInfo{
				ProtectedPVC: spec.ProtectedPVC, RsyncTLS: &ramen.RsyncTLSConfig{Address: spec.ProtectedPVC.Name + "." + s.name},
			})
		}
	}
}

func (f *fleet) operatePrimary(s *site, was ramen.VolumeReplicationGroupStatus) {
	spec, status := &s.live.Spec, &s.live.Status
	classes := peerclass.OfVRG(spec)
	status.State = ramen.PrimaryState

	for _, claim := range slices.Sorted(maps.Keys(f.claims)) {
		pvc := ramen.ProtectedPVC{Namespace: "shop", Name: claim}

		if entry, ok := classes.Find(f.claims[claim]); ok || len(classes.Entries) == 0 {
			pvc.StorageClassName = new(f.claims[claim])
			pvc.ProtectedByVolSync = classes.Scheme(entry).Mechanism(peerclass.ForcesVolSync(s.live.Annotations)) == peerclass.VolSync
		} else {
			status.State = ramen.UnknownState
			meta.FindStatusCondition(status.Conditions, wire.ConditionDataReady).Status = metav1.ConditionFalse
		}

		if s.modes {
			pvc.StorageProvisioner = "array"
			pvc.ReplicationID = ramen.Identifier{ID: "mirror", Modes: []ramen.MMode{ramen.MModeFailover}}
		}

		// A primary that restored nothing is ready only once it can sync.
		if pvc.ProtectedByVolSync && spec.Action == "" && !f.canSync(s, claim) {
			status.State = ramen.UnknownState
			meta.FindStatusCondition(status.Conditions, wire.ConditionDataReady).Status = metav1.ConditionFalse
		}

		status.ProtectedPVCs = append(status.ProtectedPVCs, pvc)
	}

	if status.State != ramen.PrimaryState {
		return
	}

	if status.LastGroupSyncTime = was.LastGroupSyncTime; was.LastGroupSyncTime == nil {
		status.LastGroupSyncTime = &metav1.Time{Time: f.now}
	}

	status.PrepareForFinalSyncComplete = spec.PrepareForFinalSync || spec.RunFinalSync
	status.FinalSyncComplete = spec.RunFinalSync && !s.running

	if !spec.DryRun {
		f.stored = s.live.DeepCopy()
	}
}

func (f *fleet) canSync(s *site, claim string) bool {
	addressed := slices.ContainsFunc(s.live.Spec.VolSync.RSSpec, func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return spec.ProtectedPVC.Name == claim
	})

	return f.hasKey && (addressed || f.drpc.Annotations[wire.AnnotationSubmariner] != "false")
}
