package plan

import (
	"strconv"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// role is the part of a VRG that an action changes.
type role struct {
	state                          ramen.ReplicationState
	action                         ramen.VRGAction
	dryRun                         bool
	prepareFinalSync, runFinalSync bool
}

// differsFrom names a field in which two roles differ, or returns "".
func (r role) differsFrom(other role) string {
	switch {
	case r.state != other.state:
		return "spec.replicationState"
	case r.action != other.action:
		return "spec.action"
	case r.dryRun != other.dryRun:
		return "spec.dryRun"
	case r.prepareFinalSync != other.prepareFinalSync:
		return "spec.prepareForFinalSync"
	case r.runFinalSync != other.runFinalSync:
		return "spec.runFinalSync"
	default:
		return ""
	}
}

func roleOf(vrg *ramen.VolumeReplicationGroup) role {
	spec := &vrg.Spec

	return role{spec.ReplicationState, spec.Action, spec.DryRun, spec.PrepareForFinalSync, spec.RunFinalSync}
}

func (r role) storeIn(spec *ramen.VolumeReplicationGroupSpec) {
	spec.ReplicationState, spec.Action, spec.DryRun = r.state, r.action, r.dryRun
	spec.PrepareForFinalSync, spec.RunFinalSync = r.prepareFinalSync, r.runFinalSync
}

func (p *planner) setRole(cluster *ClusterState, role role) {
	vrg := cluster.DesiredVRG.DeepCopy()

	if role.dryRun || vrg.Spec.DryRun {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationDryRun, strconv.FormatBool(role.dryRun))
	}

	if role.prepareFinalSync {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationFinalSyncUID, string(cluster.ObservedVRG.UID))
	} else if role.state == ramen.Primary && !role.runFinalSync && beganFinalSync(vrg) {
		vrg.Annotations[wire.AnnotationFinalSyncUID] = ""
	}

	if role.state == ramen.Secondary && cluster.isPrimary() && len(vrg.Spec.VolSync.RDSpec) > 0 {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationRestoreInterrupted, wire.True)
	} else if role.state == ramen.Primary && vrg.Annotations[wire.AnnotationRestoreInterrupted] != "" {
		vrg.Annotations[wire.AnnotationRestoreInterrupted] = ""
	}

	role.storeIn(&vrg.Spec)
	p.setNextSequence(vrg)

	step := Step{Op: SetRole, Cluster: cluster.Name, VRG: vrg}
	if p.Placement.Current != cluster.Name {
		step.FeedbackVolumes = p.feedbackVolumes(role)
	}

	p.do(step)

	cluster.DesiredVRG, cluster.AsksFeedback = vrg, false
}

// beganFinalSync holds from a relocation's first step until the VRG is promoted again.
func beganFinalSync(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg.Annotations[wire.AnnotationFinalSyncUID] != ""
}

func (p *planner) setNextSequence(vrg *ramen.VolumeReplicationGroup) {
	// The clock keeps the sequence ahead of a VRG that a recovered hub has not seen yet.
	next := p.Now.Unix()
	for _, s := range p.clusters {
		next = max(next, sequence(s.DesiredVRG)+1, sequence(s.LastSeenVRG())+1)
	}

	metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationRoleSequence, strconv.FormatInt(next, 10))
}

// primaryCluster returns the cluster whose work makes it the primary, or nil. Of two it is the one promoted last, but
// never the target of a dry run.
func (p *planner) primaryCluster() *ClusterState {
	first := p.find(func(s *ClusterState) bool { return s.isPrimary() && !s.isDryRunPrimary() })
	second := p.find(func(s *ClusterState) bool { return s != first && s.isPrimary() && !s.isDryRunPrimary() })

	switch {
	case second == nil:
		return first
	case sequence(second.DesiredVRG) > sequence(first.DesiredVRG):
		return second
	case sequence(second.DesiredVRG) == sequence(first.DesiredVRG) && p.precedence(second) > p.precedence(first):
		return second
	default:
		return first
	}
}

// precedence ranks two primaries that Ramen's own hub left, which carry no sequence.
func (p *planner) precedence(cluster *ClusterState) int {
	signs := []bool{
		cluster.DesiredVRG.Spec.Action == ramen.VRGActionFailover,
		p.DRPC.Spec.Action == ramen.ActionFailover && p.DRPC.Spec.FailoverCluster == cluster.Name,
		p.Placement.Retained != cluster.Name,
		p.Placement.Current == cluster.Name,
	}

	rank := 0

	for _, sign := range signs {
		rank *= 2

		if sign {
			rank++
		}
	}

	return rank
}
