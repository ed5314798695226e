// Package plan decides what a DRPlacementControl needs next: an observation in, writes and a status out.
//
// It does no I/O, and where an action stands is read from the works, the views and the placement. So a crash after
// any single write, or a takeover from another hub operator, only leads to the next write.
package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"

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
	// latched is as stored, and nil until this DRPC has taken charge of a VRG.
	latched *Latched
	volumes volumes

	// statusFirst puts the status before the other steps, so that a crash cannot leave the last action's result standing.
	statusFirst bool
	// skipStatus is set while all there is to say is that a new view has not been answered yet.
	skipStatus bool
	// unreportedLoss is set if volumes are to be given up, and the stored status does not say so yet.
	unreportedLoss bool
	// workFull is set if a VRG's work has no room for all its destinations.
	workFull bool
}

func newPlanner(observation Observation) *planner {
	drpc := observation.DRPC
	p := &planner{
		Observation: observation, was: &drpc.Status, latched: LatchedOf(drpc), volumes: volumesOf(drpc),
		plan: Plan{
			Labels: clone(drpc.Labels), Annotations: clone(drpc.Annotations), Status: *drpc.Status.DeepCopy(),
			Views: map[string][]Ref{}, Urgency: map[View]Urgency{},
		},
	}
	p.status = &p.plan.Status

	for _, cluster := range p.Clusters {
		p.clusters = append(p.clusters, &cluster)
	}

	return p
}

// Next plans one reconcile.
func Next(observation Observation) Plan {
	p := newPlanner(observation)
	p.viewVRGs()
	p.adopt()

	if p.DRPC.DeletionTimestamp != nil {
		p.disable()
	} else {
		p.protect()
	}

	p.describe()
	p.viewRestores()
	p.viewDestinations()
	p.rankViews()

	return p.finish()
}

func (p *planner) viewVRGs() {
	for _, cluster := range p.clusters {
		// The namespace of a cluster that has left the hub may be gone, and no view can be created in it.
		if cluster.Available || cluster.DRCluster != nil && !cluster.retired() {
			p.view(cluster, p.VRGRef())
		}
	}
}

// protect carries out the DRPC's action, and then brings the VRGs up to date. In that order, a routine update that
// keeps failing holds up no action.
func (p *planner) protect() {
	if p.BlockedReason != "" {
		p.fail(p.BlockedReason)
		p.recordNewVolumes()

		return
	}

	p.forgetFinishedFailover()
	p.forgetSkippedStore()
	p.forgetDrill()

	if !p.checkHubRecovery() {
		return
	}

	p.replaceLostPrimary()
	p.recordReturn()

	var ended sets.Set[string]
	if primary := p.primaryCluster(); primary != nil && !p.leftBehind(primary) {
		ended = p.recordVolumes(primary)
	}

	p.act()
	p.syncVRGs(ended)
	p.endFeedback()
	p.recordLatched()
	p.volumes.storeIn(p.plan.Annotations)
	p.describeRelocation()
}

func (p *planner) act() {
	placed, request := p.cluster(p.Placement.Current), p.request()
	p.plan.NeedsS3VRG = p.plan.NeedsS3VRG || !p.deployed() && p.resumesFromS3()

	switch problem := p.checkRequest(); {
	case problem != "":
		p.progress(ramen.Initiating, "")
		p.fail(problem)
	case !p.deployed() && !p.resumesFromS3():
		p.deploy()
	case placed != nil && placed.DesiredVRG == nil && !placed.hasNoVRG() &&
		(request.action != ramen.ActionFailover || request.dryRun || request.cluster == placed.Name):
		// Its work is lost. Until that is rebuilt, the other cluster must not be taken for the primary.
		p.wait(placed.waitingFor("an answer, to rebuild the VRG's work"))
	case p.calledOff() != nil:
		p.callOff(p.calledOff())
	case request.action == ramen.ActionFailover:
		p.failover()
	case request.action == ramen.ActionRelocate:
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

	p.plan.Steps = slices.Concat(before, p.deliverAuxiliaries(), p.plan.Steps, after)

	return p.plan
}

func (p *planner) do(step Step) {
	p.plan.Steps = append(p.plan.Steps, step)
}

func (p *planner) recheckAfter(delay time.Duration) {
	p.plan.RecheckAfter = min(cmp.Or(p.plan.RecheckAfter, delay), delay)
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

	if (decision != p.Placement.Decision || p.Placement.Undecided) && !p.Placement.Gone {
		p.do(Step{Op: SetPlacementDecision, Decision: decision})
		p.Placement.Decision, p.Placement.Undecided = decision, false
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
