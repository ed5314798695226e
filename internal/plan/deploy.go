package plan

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

// deploy creates the first VRG, where the workload is if it has been placed already.
func (p *planner) deploy() {
	name := cmp.Or(p.Placement.Current, p.Placement.Retained)
	if name == "" && p.latched != nil {
		// Both VRGs were lost in the middle of a relocation.
		name = p.DRPC.Annotations[wire.AnnotationLastCluster]
	}

	name = cmp.Or(name, p.request().cluster)
	primary := p.cluster(name)

	switch problem := p.cannotDeploy(); {
	case problem != "":
		p.fail(problem)
	case primary == nil:
		p.fail(fmt.Sprintf("The workload is placed on %q, which DRPolicy %s does not list", name, p.Policy.Name))
	case !meta.IsStatusConditionTrue(p.Policy.Status.Conditions, wire.ConditionPeerClassesDiscovered):
		p.wait("Waiting for DRPolicy " + p.Policy.Name + " to discover its peerClasses")
	case !primary.hasNoVRG():
		p.wait(primary.waitingFor("confirmation that there is no VRG yet"))
	case p.latched != nil && p.Placement.Decision == Decision{} && !p.peer(primary).hasNoVRG():
		p.wait(p.peer(primary).waitingFor("confirmation that its VRG is lost too"))
	case p.peer(primary).LastSeenVRG() != nil && p.peer(primary).Available:
		p.wait(p.peer(primary).waitingFor("an earlier VRG to go"))
	default:
		vrg := p.firstVRG(primary)

		// A silent peer may come back as a primary from before the last failover, and must not outrank this one.
		if p.latched != nil && p.DRPC.Annotations[wire.AnnotationLastCluster] == primary.Name && !p.peer(primary).hasNoVRG() {
			p.setNextSequence(vrg)
		}

		p.write(Create, primary, vrg)
		p.completeAction(primary)
	}
}

func (p *planner) cannotDeploy() string {
	unlisted := p.find(func(s *ClusterState) bool { return s.DRCluster == nil || s.retired() })

	switch {
	case p.SpecError != "":
		return p.SpecError
	case p.Policy.DeletionTimestamp != nil:
		return "DRPolicy " + p.Policy.Name + " is being deleted"
	case !meta.IsStatusConditionTrue(p.Policy.Status.Conditions, ramen.DRPolicyValidated):
		return "DRPolicy " + p.Policy.Name + " is not validated"
	case unlisted != nil:
		return "DRCluster " + unlisted.Name + " is missing or being deleted"
	default:
		return p.operatorTooOldToDeploy()
	}
}

// stay keeps the workload where it is. With no action, a new preferredCluster moves nothing.
func (p *planner) stay() {
	primary := p.primaryCluster()
	if primary == nil {
		p.progress(ramen.Initiating, "")
		p.fail("No cluster is known to be primary: set spec.action to Relocate or Failover")

		return
	}

	// A later failover with an empty failoverCluster must move the workload, and not be taken for the last failover.
	if primary.DesiredVRG.Spec.Action == ramen.VRGActionFailover {
		p.plan.Annotations[wire.AnnotationSurvivor] = p.peer(primary).Name
	}

	p.completeAction(primary)
}

// replaceLostPrimary creates a primary again where the workload runs without a VRG. A secondary there would be given
// destinations, and the peer's older data would be synced over the workload's volumes.
func (p *planner) replaceLostPrimary() {
	for _, cluster := range p.clusters {
		peer := p.peer(cluster)
		current := p.Placement.Current == cluster.Name

		// The annotation dry-run outlasts a test that is made real, until the old site has been cleaned up.
		testCopy := current && p.Placement.Retained == peer.Name && p.DRPC.Annotations[wire.AnnotationDryRun] == wire.True &&
			p.DRPC.Annotations[wire.AnnotationLastCluster] != cluster.Name

		if !cluster.hasNoVRG() || peer.DesiredVRG == nil || testCopy || !current && p.Placement.Retained != cluster.Name {
			continue
		}

		vrg := p.counterpart(cluster, peer.DesiredVRG, ramen.Primary)
		if current {
			p.setNextSequence(vrg)
		}

		p.write(Create, cluster, vrg)
	}
}

// createSecondary gives a cluster that has no VRG one like the model.
func (p *planner) createSecondary(cluster *ClusterState, model *ramen.VolumeReplicationGroup) {
	if cluster.hasNoVRG() && !cluster.retired() && model != nil {
		p.write(Create, cluster, p.counterpart(cluster, model, ramen.Secondary))
	}
}
