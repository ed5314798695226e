// Package plan decides what a DRPlacementControl needs next: an observation in, writes and a status out.
//
// It does no I/O, and where an action stands is read from the works, the views and the placement. So a crash after
// any single write, or a takeover from another hub operator, only leads to the next write.
package plan

import (
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/semantic"
)

// planner holds the observation as it will be once the steps planned so far are done.
type planner struct {
	Observation

	plan     Plan
	clusters []*ClusterState
	// was is the stored status, and status the next one.
	was, status *ramen.DRPlacementControlStatus
	// statusFirst puts the status before the steps, so that a crash cannot leave the last action's result standing.
	statusFirst bool
	// skipStatus skips the status, while all there is to say is that a new view has not been answered yet.
	skipStatus bool
}

// Next plans one reconcile.
func Next(observation Observation) Plan {
	p := &planner{Observation: observation, was: &observation.DRPC.Status}
	p.plan.Labels, p.plan.Annotations = clone(p.DRPC.Labels), clone(p.DRPC.Annotations)
	p.plan.Status = *p.was.DeepCopy()
	p.status = &p.plan.Status

	for _, cluster := range p.Clusters {
		p.clusters = append(p.clusters, &cluster)
	}

	p.adopt()

	if p.DRPC.DeletionTimestamp != nil {
		p.disable()
	} else {
		p.protect()
	}

	p.describe()

	return p.finish()
}

// protect carries out the DRPC's action, or keeps up what the last one left.
func (p *planner) protect() {
	if p.BlockedReason != "" {
		p.fail(p.BlockedReason)

		return
	}

	p.forgetFinishedFailover()

	if !p.checkHubRecovery() {
		return
	}

	p.replaceLostPrimary()
	p.syncVRGs()

	switch problem := p.checkRequest(); {
	case problem != "":
		p.progress(ramen.Initiating, "")
		p.fail(problem)
	case !p.deployed() && !p.resumesFromCopy():
		p.deploy()
	case p.DRPC.Spec.Action == ramen.ActionFailover:
		p.failover()
	case p.DRPC.Spec.Action == ramen.ActionRelocate:
		p.relocate()
	default:
		p.stay()
	}
}

func (p *planner) finish() Plan {
	var before, after []Step

	if !maps.Equal(p.plan.Annotations, p.DRPC.Annotations) || !maps.Equal(p.plan.Labels, p.DRPC.Labels) {
		before = append(before, Step{Op: PatchMetadata})
	}

	if !p.skipStatus && !semantic.Equal(p.was, p.status) {
		p.status.LastUpdateTime = p.now()

		if p.statusFirst {
			before = append(before, Step{Op: PatchStatus})
		} else {
			after = append(after, Step{Op: PatchStatus})
		}
	}

	p.plan.Steps = slices.Concat(before, p.plan.Steps, after)

	return p.plan
}

func (p *planner) do(step Step) {
	p.plan.Steps = append(p.plan.Steps, step)
}

// write plans one of the latch's operations.
func (p *planner) write(op Op, cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	p.do(Step{Op: op, Cluster: cluster.Name, VRG: vrg})
	cluster.DesiredVRG = vrg
}

func (p *planner) place(decision Decision) {
	if !p.Placement.Retains {
		decision.Retained = ""
	}

	if decision != p.Placement.Decision && !p.Placement.Gone {
		p.do(Step{Op: SetPlacementDecision, Decision: decision})
		p.Placement.Decision = decision
	}
}

func (p *planner) discovered() bool {
	return Discovered(p.DRPC)
}

// Discovered reports whether the application is one that OCM does not deploy, so that its user must clean it up.
func Discovered(drpc *ramen.DRPlacementControl) bool {
	return drpc.Spec.ProtectedNamespaces != nil && len(*drpc.Spec.ProtectedNamespaces) > 0
}

func (p *planner) owns(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg != nil && vrg.Annotations[wire.AnnotationDRPCUID] == string(p.DRPC.UID)
}

func clone(values map[string]string) map[string]string {
	cloned := make(map[string]string, len(values))
	maps.Copy(cloned, values)

	return cloned
}
