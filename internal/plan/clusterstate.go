package plan

import (
	"fmt"
	"slices"
	"strconv"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/semantic"
)

// appliedVRG returns the viewed VRG, unless the view is Unknown or shows a result from before the work's last change.
func (s *ClusterState) appliedVRG() *ramen.VolumeReplicationGroup {
	if !s.updatable() || sequence(s.ObservedVRG) < sequence(s.DesiredVRG) ||
		!semantic.Equal(&s.ObservedVRG.Spec, &s.DesiredVRG.Spec) {
		return nil
	}

	return s.ObservedVRG
}

// reconciledVRG is current, once the dr-cluster operator has acted on that spec.
func (s *ClusterState) reconciledVRG() *ramen.VolumeReplicationGroup {
	if vrg := s.appliedVRG(); vrg != nil && vrg.Status.ObservedGeneration == vrg.Generation {
		return vrg
	}

	return nil
}

// updatable reports whether the VRG is delivered and is not on its way out.
func (s *ClusterState) updatable() bool {
	return s.DesiredVRG != nil && !s.WorkDeleting && s.Presence == view.Present && s.ObservedVRG.DeletionTimestamp == nil
}

// isPrimary reports whether the cluster is ordered to be primary, whatever it has done about that.
func (s *ClusterState) isPrimary() bool {
	return s.DesiredVRG != nil && s.DesiredVRG.Spec.ReplicationState == ramen.Primary
}

func (s *ClusterState) isDryRunPrimary() bool {
	return s.isPrimary() && s.DesiredVRG.Spec.DryRun
}

func (s *ClusterState) finalSyncing() bool {
	return s.isPrimary() && (s.DesiredVRG.Spec.PrepareForFinalSync || s.DesiredVRG.Spec.RunFinalSync)
}

// ready reports whether the workload can start on the cluster.
func (s *ClusterState) ready() bool {
	return s.isPrimary() && s.reports(wire.ConditionDataReady, wire.ConditionClusterDataReady) &&
		s.ObservedVRG.Status.State == ramen.PrimaryState
}

func (s *ClusterState) secondary() bool {
	vrg := s.reconciledVRG()

	return vrg != nil && !s.isPrimary() && vrg.Status.State == ramen.SecondaryState
}

// steppedDown is secondary, less the wait for an update that changed no role.
func (s *ClusterState) steppedDown() bool {
	return s.updatable() && !s.isPrimary() && sequence(s.ObservedVRG) >= sequence(s.DesiredVRG) &&
		roleOf(s.ObservedVRG) == roleOf(s.DesiredVRG) && s.ObservedVRG.Status.State == ramen.SecondaryState
}

// hasNoVRG reports whether the cluster surely has no VRG. With a work, an Absent view is only behind.
func (s *ClusterState) hasNoVRG() bool {
	return s.DesiredVRG == nil && s.Presence == view.Absent
}

func (s *ClusterState) demoted() bool {
	return s.secondary() || s.hasNoVRG()
}

func (s *ClusterState) reports(conditions ...string) bool {
	vrg := s.appliedVRG()

	return vrg != nil && !slices.ContainsFunc(conditions, func(condition string) bool {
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

// maybeFenced reports whether a fence may be keeping the cluster from its Metro storage.
func (s *ClusterState) maybeFenced() bool {
	return !s.Unfenced && s.DesiredVRG != nil && s.DesiredVRG.Spec.Async == nil
}

// waitingFor words a wait on the cluster, naming the obstacle if it lies before the VRG's own work.
func (s *ClusterState) waitingFor(what string) string {
	wait := fmt.Sprintf("Waiting for %s on %s", what, s.Name)

	switch {
	case !s.Available:
		return wait + ": the cluster is not available"
	case s.ViewError != "":
		return wait + ": its view failed: " + s.ViewError
	case s.Presence == view.Unknown:
		return wait + ": its view has no answer"
	case s.ApplyError != "":
		return wait + ": the cluster refused a work, see the condition " + wire.ConditionWorksApplied
	default:
		return wait
	}
}

func sequence(vrg *ramen.VolumeReplicationGroup) int64 {
	if vrg == nil {
		return 0
	}

	// One that does not parse counts as none, as on a VRG that upstream's hub wrote.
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
