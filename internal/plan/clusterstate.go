package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// appliedVRG returns the observed VRG, unless its view is Unknown or does not show the work yet.
func (s *ClusterState) appliedVRG() *ramen.VolumeReplicationGroup {
	if !s.updatable() || s.unappliedField() != "" {
		return nil
	}

	return s.ObservedVRG
}

// unappliedField names a field in which the observed VRG is behind its work. Only the fields that a wait depends on
// count: an operator may add others, and an older CRD may prune them.
func (s *ClusterState) unappliedField() string {
	observed, desired := &s.ObservedVRG.Spec, &s.DesiredVRG.Spec

	switch field := s.unappliedRole(); {
	case field != "":
		return field
	case !slices.Equal(destinationKeys(s.ObservedVRG), destinationKeys(s.DesiredVRG)):
		return "spec.volSync.rdSpec"
	case !slices.Equal(peerclass.OfVRG(observed).Classes(), peerclass.OfVRG(desired).Classes()):
		return "peerClasses"
	default:
		return ""
	}
}

func (s *ClusterState) unappliedRole() string {
	if field := roleOf(s.ObservedVRG).differsFrom(roleOf(s.DesiredVRG)); field != "" {
		return field
	}

	if sequence(s.ObservedVRG) < sequence(s.DesiredVRG) {
		return "annotation " + wire.AnnotationRoleSequence
	}

	return ""
}

// LastSeenVRG returns the view's last answer, even from a cluster that has since died, or nil.
func (s *ClusterState) LastSeenVRG() *ramen.VolumeReplicationGroup {
	return cmp.Or(s.ObservedVRG, s.StaleVRG)
}

// reconciledVRG returns the applied VRG, once the dr-cluster operator has acted on that generation.
func (s *ClusterState) reconciledVRG() *ramen.VolumeReplicationGroup {
	if vrg := s.appliedVRG(); Reconciled(vrg) {
		return vrg
	}

	return nil
}

// Reconciled reports whether the dr-cluster operator has acted on a VRG's generation. The VRG may be nil.
func Reconciled(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg != nil && vrg.Status.ObservedGeneration == vrg.Generation
}

// knowsRole reports whether the dr-cluster operator has acted on the role in the work, even if other updates are pending.
func (s *ClusterState) knowsRole() bool {
	return s.updatable() && s.unappliedRole() == "" && Reconciled(s.ObservedVRG)
}

// updatable reports whether the VRG is delivered and is not being deleted.
func (s *ClusterState) updatable() bool {
	return s.DesiredVRG != nil && !s.WorkDeleting && s.Presence == view.Present && s.ObservedVRG.DeletionTimestamp == nil
}

// isPrimary reports whether the work makes the VRG primary, whatever the cluster has done about that.
func (s *ClusterState) isPrimary() bool {
	return s.DesiredVRG != nil && s.DesiredVRG.Spec.ReplicationState == ramen.Primary
}

func (s *ClusterState) isDryRunPrimary() bool {
	return s.isPrimary() && s.DesiredVRG.Spec.DryRun
}

func (s *ClusterState) finalSyncing() bool {
	return s.isPrimary() && inFinalSync(s.DesiredVRG)
}

func inFinalSync(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg.Spec.PrepareForFinalSync || vrg.Spec.RunFinalSync
}

// restored reports whether a primary has brought back all the PVCs that it is going to.
func (s *ClusterState) restored() bool {
	return s.isPrimary() && s.reports(wire.ConditionClusterDataReady)
}

// ready reports whether the VRG says that the workload can start on the cluster.
func (s *ClusterState) ready() bool {
	return s.restored() && s.reports(wire.ConditionDataReady) && s.ObservedVRG.Status.State == ramen.PrimaryState
}

// steppedDown reports whether the cluster's volumes are secondary.
func (s *ClusterState) steppedDown() bool {
	return s.knowsRole() && !s.isPrimary() && s.ObservedVRG.Status.State == ramen.SecondaryState
}

// secondary reports whether the cluster has stepped down, and has the destinations and classes that are in its work.
func (s *ClusterState) secondary() bool {
	return s.steppedDown() && s.appliedVRG() != nil
}

// hasNoVRG reports whether the cluster surely has no VRG. With a work, an Absent view is only behind.
func (s *ClusterState) hasNoVRG() bool {
	return s.DesiredVRG == nil && s.Presence == view.Absent
}

func (s *ClusterState) reports(conditionTypes ...string) bool {
	vrg := s.appliedVRG()

	return vrg != nil && !slices.ContainsFunc(conditionTypes, func(condition string) bool {
		return !wire.Met(vrg.Status.Conditions, condition, vrg.Generation)
	})
}

func (s *ClusterState) retired() bool {
	return s.DRCluster != nil && s.DRCluster.DeletionTimestamp != nil
}

// decommissioned reports whether the cluster will never answer: the administrator said so, or it never took part.
func (s *ClusterState) decommissioned() bool {
	return !s.Available && (s.retired() || s.DRCluster == nil && s.DesiredVRG == nil)
}

// MaybeFenced reports whether a fence may be keeping the cluster from its Metro storage.
func (s *ClusterState) MaybeFenced() bool {
	return s.Fence != conditions.Unfenced && s.DesiredVRG != nil && s.DesiredVRG.Spec.Async == nil
}

// waitingFor words a wait on the cluster, with its cause if one is known.
func (s *ClusterState) waitingFor(what string) string {
	wait := fmt.Sprintf("Waiting for %s on %s", what, s.Name)
	if cause := s.waitCause(); cause != "" {
		return wait + ": " + cause
	}

	return wait
}

func (s *ClusterState) waitCause() string {
	switch {
	case !s.Available:
		return "the cluster is not available"
	case s.ViewError != "":
		return "its view failed: " + s.ViewError
	case s.Presence == view.Unknown:
		return "its view has no answer"
	case s.ApplyError != "":
		return "the cluster refused a work, see the condition " + wire.ConditionWorksApplied
	case !s.updatable():
		return ""
	case s.unappliedField() != "":
		return "its VRG does not show the work's " + s.unappliedField()
	}

	causes := []string{wire.ConditionClusterDataReady, wire.ConditionDataReady, wire.ConditionClusterDataProtected}

	// A primary is not DataProtected for as long as it replicates, which is no fault.
	if !s.isPrimary() {
		causes = append(causes, wire.ConditionDataProtected)
	}

	for _, conditionType := range causes {
		if condition := currentCondition(s.ObservedVRG, conditionType); condition != nil && condition.Status == metav1.ConditionFalse {
			return fmt.Sprintf("its VRG is not %s: %s", conditionType, condition.Message)
		}
	}

	return ""
}

// currentCondition returns a VRG's condition, if it was evaluated at the VRG's generation.
func currentCondition(vrg *ramen.VolumeReplicationGroup, conditionType string) *metav1.Condition {
	condition := meta.FindStatusCondition(vrg.Status.Conditions, conditionType)
	if condition == nil || condition.ObservedGeneration != vrg.Generation {
		return nil
	}

	return condition
}

// sequence is zero for a VRG whose role has never changed, and for one that Ramen's own hub wrote.
func sequence(vrg *ramen.VolumeReplicationGroup) int64 {
	if vrg == nil {
		return 0
	}

	number, _ := strconv.ParseInt(vrg.Annotations[wire.AnnotationRoleSequence], 10, 64)

	return number
}

func (p *planner) cluster(name string) *ClusterState {
	return p.find(func(s *ClusterState) bool { return s.Name == name })
}

func (p *planner) peer(cluster *ClusterState) *ClusterState {
	return p.find(func(s *ClusterState) bool { return s != cluster })
}

func (p *planner) find(match func(*ClusterState) bool) *ClusterState {
	if i := slices.IndexFunc(p.clusters, match); i >= 0 {
		return p.clusters[i]
	}

	return nil
}

func (p *planner) deployed() bool {
	return p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil }) != nil
}
