package plan_test

import (
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

// history is what the invariants remember.
type history struct {
	schemes map[string]peerclass.Scheme
	removed map[string]bool
	// failingOver holds from a promotion by failover until only one primary is left.
	failingOver bool
	writes      []plan.Step
	promotedBy  map[string]ramen.VRGAction
	vrgs        int

	// owner is the cluster whose writes count, and latest is what the workload last had in each volume there.
	owner     string
	latest    map[string]data
	lastWrite int
	// copied is what the last sync of each volume brought to each cluster.
	copied                     map[string]map[string]data
	classes                    map[string]string
	protected, synced, givenUp map[string]bool
	// heardOf are the volumes whose sync a DRPC's status has ever reported.
	heardOf map[string]bool
	// told is what the DRPC has ever said that it gives up.
	told string
	// syncedInTime is what had synced when the last promotion was ordered.
	syncedInTime map[string]bool
	// damaged means that a fault, and not the hub, has destroyed a copy. Only then may the hub need to be told to go on.
	damaged bool
}

func newHistory() history {
	return history{
		schemes: map[string]peerclass.Scheme{}, removed: map[string]bool{}, promotedBy: map[string]ramen.VRGAction{},
		latest: map[string]data{}, copied: map[string]map[string]data{east: {}, west: {}}, classes: map[string]string{},
		protected: map[string]bool{}, synced: map[string]bool{}, givenUp: map[string]bool{}, heardOf: map[string]bool{},
	}
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

func primary(v *vrg) bool { return v != nil && v.Spec.ReplicationState == ramen.Primary }

// checkNothingIsUndone fails if one plan changes a field of a VRG and then changes it back. After a conflict between the
// two writes, the next plan would start over, and might never get to the steps after them.
func (f *fleet) checkNothingIsUndone(steps []plan.Step) {
	f.t.Helper()

	fields := func(v *vrg) map[string]any {
		spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&v.Spec)
		if err != nil {
			f.t.Fatalf("%v", err)
		}

		return spec
	}

	for _, s := range f.sites {
		written := slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool { return step.Cluster != s.name || step.VRG == nil })
		if s.work == nil || len(written) < 2 {
			continue
		}

		first, last := fields(s.work), fields(written[len(written)-1].VRG)

		for _, step := range written {
			for name, value := range fields(step.VRG) {
				if same(first[name], last[name]) && !same(first[name], value) {
					f.t.Fatalf("one plan sets %s on %s to %v, and then back to %v", name, s.name, value, first[name])
				}
			}
		}
	}
}

// checkStep holds each write against what had been observed.
func (f *fleet) checkStep(observation plan.Observation, step plan.Step) {
	f.t.Helper()
	f.history.writes = append(f.history.writes, step)

	for i, observed := range observation.Clusters {
		s := f.sites[i]
		abandoned := s.drCluster.DeletionTimestamp != nil && !s.available

		if step.Op == plan.RemoveFinalizers && !abandoned && (observed.Presence != view.Absent || s.live != nil) ||
			step.Op == plan.RemoveFinalizers && (s.work != nil || s.namespace != nil || f.hasKey) {
			f.t.Fatalf("released the DRPC before %s was known to be clean", s.name)
		}

		if step.Cluster == s.name {
			f.checkSiteStep(s, observed, step, abandoned)
		}
	}

	if step.Op == plan.PatchStatus {
		f.checkReport(observation)
		f.checkGreen(&f.last.Status)

		for _, claim := range f.last.Status.ResourceConditions.ResourceMeta.ProtectedPVCs {
			f.history.heardOf[claim] = f.history.heardOf[claim] || f.last.Status.LastGroupSyncTime != nil && f.seenToSync(claim)
		}

		if loss := meta.FindStatusCondition(f.last.Status.Conditions, wire.ConditionVolumesRecovered); loss != nil {
			f.history.told += loss.Message
		}
	}

	if step.Op == plan.SetPlacementDecision {
		f.checkPlacement(step.Decision)
	}
}

// seenToSync reports whether a view gives the PVC a sync time. The DRPC's own may be from before the PVC was added.
func (f *fleet) seenToSync(claim string) bool {
	return slices.ContainsFunc(f.sites, func(s *site) bool {
		return s.seen != nil && slices.ContainsFunc(s.seen.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool {
			return pvc.Name == claim && pvc.LastSyncTime != nil
		})
	})
}

func (f *fleet) checkSiteStep(s *site, observed plan.ClusterState, step plan.Step, abandoned bool) {
	f.t.Helper()

	creates := step.Op == plan.Create || step.Op == plan.Adopt

	switch {
	case observed.Presence == view.Unknown && (creates || step.Op == plan.Ensure || step.Op == plan.Remove && !abandoned):
		f.t.Fatalf("%q on %s, whose view is Unknown", step.Op, s.name)
	case creates && f.history.removed[s.name]:
		f.t.Fatalf("the deleted VRG on %s came back", s.name)
	case creates && s.work != nil:
		f.t.Fatalf("%q on %s, which has a work", step.Op, s.name)
	case step.Op == plan.RemoveAuxiliaryWork && (!s.namespace.Orphans || !s.namespace.Applied && !abandoned):
		f.t.Fatalf("deleted the namespace on %s with its work", s.name)
	case step.Op == plan.Remove:
		f.history.removed[s.name] = true

		keep, asked := f.drpc.Annotations[wire.AnnotationDoNotDeletePVC]
		if asked && !abandoned && s.live != nil && s.live.Annotations[wire.AnnotationDoNotDeletePVC] != keep {
			f.t.Fatalf("removed the VRG on %s before it had do-not-delete-pvc", s.name)
		}
	case step.Op == plan.SetRole && primary(step.VRG) && !primary(s.work):
		f.promoted(s, step.VRG.Spec.Action)
		f.checkPromotion(s, step.VRG.Spec.Action == ramen.VRGActionFailover)
	case step.Op == plan.SetRole && primary(step.VRG) && f.drpc.Spec.Action == ramen.ActionFailover &&
		(primary(f.other(s).work) || f.owner() != s):
		// A failover back to a cluster that had not stepped down yet.
		f.history.promotedBy[s.name] = ramen.VRGActionFailover
	case step.Op == plan.Create && primary(step.VRG):
		// The workload still runs there, so its lost VRG comes back as it was.
		f.history.failingOver = f.history.promotedBy[east] == ramen.VRGActionFailover || f.history.promotedBy[west] == ramen.VRGActionFailover
	}
}

func (f *fleet) checkPromotion(target *site, failover bool) {
	f.t.Helper()

	source, classes := f.other(target), peerclass.OfVRG(&target.work.Spec)
	f.history.failingOver = f.history.failingOver || failover

	if failover && classes.Sync && !source.fenced {
		f.t.Fatalf("promoted %s before %s was fenced", target.name, source.name)
	}

	if source.work == nil {
		return
	}

	for _, class := range peerclass.OfVRG(&source.work.Spec).Classes() {
		if _, has := classes.Find(class); !has {
			f.t.Fatalf("promoted %s without the class %s", target.name, class)
		}
	}
}

func (f *fleet) other(s *site) *site {
	if s.name == east {
		return f.site(west)
	}

	return f.site(east)
}

func (f *fleet) checkReport(observation plan.Observation) {
	f.t.Helper()

	was, next := f.drpc.Status, f.last.Status
	arrives := next.Phase != was.Phase && (next.Phase == ramen.FailedOver || next.Phase == ramen.Relocated)
	completes := next.Progression == ramen.ProgressionCompleted && was.Progression != ramen.ProgressionCompleted

	for _, observed := range observation.Clusters {
		home := observed.Name == f.placement.Current

		if observed.Presence != view.Present && (completes || arrives && home) {
			f.t.Fatalf("declared %s/%s without a view of %s", next.Phase, next.Progression, observed.Name)
		}

		if completes && observed.DesiredVRG != nil && !showsWork(observed.ObservedVRG, observed.DesiredVRG) {
			f.t.Fatalf("declared Completed from an old view of %s", observed.Name)
		}

		reportsPrimary := func(report *vrg) bool { return report != nil && report.Status.State == ramen.PrimaryState }
		if arrives && home && !reportsPrimary(observed.ObservedVRG) && !reportsPrimary(observed.FeedbackVRG) {
			f.t.Fatalf("declared %s while %s was not ready", next.Phase, observed.Name)
		}

		if completes && primary(f.site(observed.Name).live) != home {
			f.t.Fatalf("declared Completed while %s had the wrong role", observed.Name)
		}
	}

	if arrives && f.placement.Current == "" {
		f.t.Fatalf("declared %s with the workload nowhere", next.Phase)
	}

	if next.Conditions[0].Type != ramen.ConditionAvailable || next.Conditions[1].Type != ramen.ConditionPeerReady {
		f.t.Fatalf("the first two conditions are %s and %s", next.Conditions[0].Type, next.Conditions[1].Type)
	}
}

// showsWork reports whether a view has the work's role, destinations and classes, which Completed vouches for.
func showsWork(observed, desired *vrg) bool {
	spec := *observed.Spec.DeepCopy()
	copyRole(&spec, &desired.Spec)

	return same(spec, observed.Spec) && slices.Equal(received(observed), received(desired)) &&
		slices.Equal(peerclass.OfVRG(&spec).Classes(), peerclass.OfVRG(&desired.Spec).Classes())
}

// checkState holds at every moment.
func (f *fleet) checkState() {
	f.t.Helper()

	f.followOwner()

	primaries := 0

	for _, s := range f.sites {
		if primary(s.work) || primary(s.live) {
			primaries++
		}

		if s.work == nil {
			continue
		}

		classes := peerclass.OfVRG(&s.work.Spec)
		for _, entry := range classes.Entries {
			scheme := classes.Scheme(entry)
			if first, ok := f.history.schemes[entry.StorageClassName]; ok && first != scheme {
				f.t.Fatalf("invariant 5: %s went from %s to %s on %s", entry.StorageClassName, first, scheme, s.name)
			}

			f.history.schemes[entry.StorageClassName] = scheme
		}
	}

	if primaries < 2 {
		f.history.failingOver = false
	} else if !f.history.failingOver {
		f.t.Fatalf("there are two primaries, and no failover")
	}
}

func (f *fleet) expect(phase ramen.DRState, progression ramen.ProgressionStatus) {
	f.t.Helper()

	if status := f.drpc.Status; status.Phase != phase || status.Progression != progression {
		f.t.Fatalf("got %q/%q, want %q/%q: %+v", status.Phase, status.Progression, phase, progression, status.Conditions)
	}
}

// expectHome checks the settled state: one primary with the workload, and a secondary that matches it.
func (f *fleet) expectHome(name string) {
	f.t.Helper()

	home := f.site(name)
	peer := f.other(home)

	if f.placement.Decision != (plan.Decision{Current: name}) || !primary(home.live) || peer.live == nil || primary(peer.live) {
		f.t.Fatalf("%s is not the one home: placed %+v", name, f.placement.Decision)
	}

	if diff := cmp.Diff(peerclass.OfVRG(&home.live.Spec), peerclass.OfVRG(&peer.live.Spec), cmpopts.EquateEmpty()); diff != "" {
		f.t.Fatalf("the secondary's classes differ from the primary's:\n%s", diff)
	}

	var sent []string

	for _, pvc := range home.live.Status.ProtectedPVCs {
		if pvc.ProtectedByVolSync {
			sent = append(sent, pvc.Name)
		}
	}

	if !cmp.Equal(sent, received(peer.live), cmpopts.SortSlices(strings.Compare)) || len(home.live.Spec.VolSync.RDSpec) > 0 {
		f.t.Fatalf("the primary sends %v, and the secondary receives %v", sent, received(peer.live))
	}

	f.expectReplicating(home)
}

func (f *fleet) expectCondition(conditionType string, status metav1.ConditionStatus, reason string, words ...string) {
	f.t.Helper()

	condition := meta.FindStatusCondition(f.drpc.Status.Conditions, conditionType)
	if condition == nil || condition.Status != status || condition.Reason != reason {
		f.t.Fatalf("%s is %+v, want %s/%s", conditionType, condition, status, reason)
	}

	for _, word := range words {
		if !strings.Contains(condition.Message, word) {
			f.t.Fatalf("%s says %q, which lacks %q", conditionType, condition.Message, word)
		}
	}
}

// expectNo fails if doing something makes the hub take one of the steps.
func (f *fleet) expectNo(do func(), ops ...plan.Op) {
	f.t.Helper()

	f.history.writes = nil

	do()

	for _, step := range f.history.writes {
		for _, op := range ops {
			if step.Op == op {
				f.t.Fatalf("the hub did %q on %q", op, step.Cluster)
			}
		}
	}
}
