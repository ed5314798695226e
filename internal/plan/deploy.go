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
	name := cmp.Or(p.Placement.Current, p.request().cluster)
	primary := p.cluster(name)

	switch problem := p.cannotDeploy(); {
	case problem != "":
		p.fail(problem)
	case primary == nil:
		p.fail(fmt.Sprintf("The workload is placed on %q, which DRPolicy %s does not list", name, p.Policy.Name))
	case !meta.IsStatusConditionTrue(p.Policy.Status.Conditions, wire.ConditionPeerClassesDiscovered):
		p.wait("Waiting for DRPolicy " + p.Policy.Name + " to discover its peerClasses")
	case !primary.hasNoVRG():
		p.wait(primary.waitingFor("word that there is no VRG yet"))
	case p.peer(primary).ObservedVRG != nil:
		p.wait(p.peer(primary).waitingFor("an earlier VRG to go"))
	default:
		p.create(primary, p.firstVRG(primary))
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
		return ""
	}
}

// stay keeps the workload where it is. With no action, a new preferredCluster moves nothing.
func (p *planner) stay() {
	if primary := p.primaryCluster(); primary != nil {
		// Else the next failover that names no cluster could not be told from the last one with its field cleared.
		if primary.DesiredVRG.Spec.Action == ramen.VRGActionFailover {
			p.plan.Annotations[wire.AnnotationSurvivor] = p.peer(primary).Name
		}

		p.completeAction(primary)

		return
	}

	p.progress(ramen.Initiating, "")
	p.fail("No cluster is known to be primary: set spec.action to Relocate or Failover")
}

// replaceLostPrimary orders a primary that was deleted again, with the classes that its secondary kept.
func (p *planner) replaceLostPrimary() {
	placed := p.cluster(p.Placement.Current)
	if placed == nil || !placed.hasNoVRG() || !p.peer(placed).secondary() ||
		p.DRPC.Spec.Action == ramen.ActionFailover && p.destination() != placed {
		return
	}

	p.create(placed, p.counterpart(placed, p.peer(placed).DesiredVRG, ramen.Primary))
}

func (p *planner) create(cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	p.write(Create, cluster, vrg)
	p.ensureNamespaces(cluster)
}
