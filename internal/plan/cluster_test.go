package plan_test

import (
	"maps"
	"slices"
	"strconv"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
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
	hasNamespace bool

	live *vrg
	// running is whether the workload is deployed, and modes whether its storage wants a maintenance mode.
	running, modes bool
	// refusing is an admission webhook that keeps the work from being applied.
	refusing, deployerDown bool
	// storageID, if set, must be in the peerClass of each PVC.
	storageID string

	storage
	// restored is whether the operator has restored the PVCs since it was last secondary.
	restored               bool
	restoredPVCs, uploaded map[string]bool

	presence view.Presence
	seen     *vrg
	asking   bool
	// asksFeedback is whether the work has feedback rules, and fedBack the VRG as the work agent last read it.
	asksFeedback bool
	fedBack      *vrg
	// views counts how often the VRG's view was opened.
	views int
	// viewedPVCs has a key for each PVC with a view, and seenPVCs one for each view that was answered.
	viewedPVCs []types.NamespacedName
	seenPVCs   map[types.NamespacedName]*corev1.PersistentVolumeClaim

	// leftRestore is the name of a Velero Restore that an interrupted promotion has left.
	leftRestore string
	restoreView *plan.RestoreView
	// viewedDestination is answered at once, and is never paused.
	viewedDestination *types.NamespacedName
}

func newSite(name string) *site {
	return &site{
		name: name, up: true, available: true,
		drCluster: &ramen.DRCluster{Spec: ramen.DRClusterSpec{S3ProfileName: "s3-" + name}, Status: operatorLacking()},
		storage:   newStorage(), restoredPVCs: map[string]bool{}, uploaded: map[string]bool{},
	}
}

func (s *site) observe() plan.ClusterState {
	observed := plan.ClusterState{
		Name: s.name, DRCluster: s.drCluster.DeepCopy(), Available: s.available, Fence: conditions.Unfenced,
		DesiredVRG: s.work.DeepCopy(), WorkDeleting: s.workDeleting, ViewPending: s.asking && s.available,
	}

	if s.fenced {
		observed.Fence = conditions.Fenced
	}

	observed.ViewUID = types.UID(strconv.Itoa(s.views))

	if s.available {
		observed.Presence, observed.PVCs = s.presence, maps.Clone(s.seenPVCs)
	}

	if (s.refusing || !s.hasNamespace && s.namespace == nil) && s.work != nil && (s.live == nil || !same(s.live.Spec, s.work.Spec)) {
		observed.ApplyError = "denied"
	}

	switch observed.Presence {
	case view.Present:
		observed.ObservedVRG = s.seen.DeepCopy()
	case view.Unknown:
		observed.StaleVRG = s.seen.DeepCopy()
	case view.Absent:
	}

	if s.work != nil && s.asksFeedback {
		observed.AsksFeedback, observed.FeedbackVRG = true, s.fedBack.DeepCopy()
	}

	if s.restoreView != nil {
		observed.Restore = new(*s.restoreView)
		if !s.available {
			observed.Restore.Presence = view.Unknown
		}
	}

	if s.viewedDestination != nil {
		observed.Destination = &plan.DestinationView{Ref: plan.Ref{Kind: plan.DestinationKind, NamespacedName: *s.viewedDestination}}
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
		s.work, s.asksFeedback, s.fedBack = want, false, nil
	case plan.EndFeedback:
		s.asksFeedback = false
	case plan.Ensure:
		copyRole(&want.Spec, &s.work.Spec)
		s.work = want
	case plan.SetRole:
		s.asksFeedback = len(step.FeedbackVolumes) > 0
		copyRole(&s.work.Spec, &want.Spec)

		for _, key := range wire.RoleAnnotations() {
			if value, ok := want.Annotations[key]; ok {
				s.work.Annotations[key] = value
			}
		}
	case plan.ReopenView:
		s.reopenView()
	case plan.Remove:
		s.workDeleting = true
	case plan.DeliverAuxiliary:
		s.namespace = &plan.AuxiliaryWork{Name: "ns", Object: step.Auxiliary, Marked: true, Orphans: true}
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

func (s *site) reopenView() {
	s.views++
	s.seen, s.presence, s.asking = nil, view.Unknown, true
}

// syncRestoreView opens, replaces or closes the view of a Restore.
func (s *site) syncRestoreView(wanted []plan.Ref) {
	switch i := slices.IndexFunc(wanted, func(ref plan.Ref) bool { return ref.Kind == plan.RestoreKind }); {
	case i < 0:
		s.restoreView = nil
	case s.restoreView == nil || s.restoreView.NamespacedName != wanted[i].NamespacedName:
		s.restoreView = &plan.RestoreView{NamespacedName: wanted[i].NamespacedName, Pending: true}
	}
}

// feedBack reads the VRG as the work agent does. The last values stand when the VRG is gone, and through later orders.
func (f *fleet) feedBack(s *site) {
	if s.up && s.live != nil && s.asksFeedback {
		f.t.Logf("%s: feedback", s.name)
		s.fedBack = s.live.DeepCopy()
	}
}

// look refreshes the views.
func (f *fleet) look(s *site) {
	if !s.up {
		return
	}

	s.presence, s.asking = view.Absent, false

	if s.live != nil {
		s.presence, s.seen = view.Present, s.live.DeepCopy()
	}

	if s.restoreView != nil {
		s.restoreView.Presence, s.restoreView.Pending = view.Absent, false
		if s.restoreView.Name == s.leftRestore {
			s.restoreView.Presence = view.Present
		}
	}

	s.seenPVCs = map[types.NamespacedName]*corev1.PersistentVolumeClaim{}
	for _, key := range s.viewedPVCs {
		s.seenPVCs[key] = s.pvcs[key.Name].object(f.classOf(key.Name))
	}
}

func (p *pvc) object(class string) *corev1.PersistentVolumeClaim {
	if p == nil {
		return nil
	}

	object := &corev1.PersistentVolumeClaim{
		Spec:   corev1.PersistentVolumeClaimSpec{StorageClassName: &class},
		Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}
	if p.protected {
		object.Finalizers = []string{wire.FinalizerVolSync}
	}

	if p.ownedByDestination {
		object.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicationDestination"}}
	}

	if p.terminating {
		object.DeletionTimestamp = &metav1.Time{}
	}

	return object
}

// apply does what OCM's work agent does.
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

	if s.namespace != nil {
		s.namespace.Applied, s.hasNamespace = true, true
	}

	switch {
	case s.work == nil:
	case s.workDeleting:
		s.live.DeletionTimestamp = &metav1.Time{}
	case s.refusing || s.live == nil && !s.hasNamespace:
	case s.live == nil:
		f.history.vrgs++
		s.live = s.work.DeepCopy()
		s.live.Generation, s.live.UID = 1, types.UID(strconv.Itoa(f.history.vrgs))
	default:
		if !same(s.live.Spec, s.work.Spec) {
			s.live.Spec = *s.work.Spec.DeepCopy()
			s.live.Generation++
		}

		maps.Copy(s.live.Annotations, s.work.Annotations)
	}

	f.checkState()
}
