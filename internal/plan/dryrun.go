package plan

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// dryRun starts the workload on the target too, and never demotes its primary. Any other order ends it: a failover to
// the same target makes it real, and settle takes it down for the rest.
func (p *planner) dryRun(target *ClusterState) {
	primary := p.primaryCluster()

	if !target.isDryRunPrimary() {
		if problem := p.cannotDryRun(primary, target); problem != "" {
			if primary != nil {
				p.completeAction(primary)
			}

			p.progress(ramen.Initiating, "")
			p.fail("Cannot test a failover: " + problem)

			return
		}

		p.plan.Annotations[wire.AnnotationDryRun] = wire.True
		p.promote(target)

		return
	}

	p.peerReady(false, ramen.ReasonNotStarted, "Testing a failover to "+target.Name)

	if p.was.Progression != ramen.ProgressionTestingFailover && !target.ready() {
		p.awaitReadiness(ramen.FailingOver, target)

		return
	}

	// A PlacementRule holds one cluster, and moving it would take down the real workload.
	if p.Placement.Retains {
		p.place(Decision{Current: target.Name, Retained: p.peer(target).Name})
	}

	delete(p.plan.Annotations, wire.AnnotationMaintenanceModes)
	p.progress(ramen.FailingOver, ramen.ProgressionTestingFailover)
	p.available(true, "A test copy is ready on "+target.Name)
}

func (p *planner) cannotDryRun(primary, target *ClusterState) string {
	switch {
	case primary == nil:
		return "no cluster is primary"
	case primary == target:
		return "the workload runs on " + target.Name + " already"
	case target.isPrimary() || primary.finalSyncing() || p.Placement.Current != primary.Name && p.Placement.Retained != primary.Name:
		return "the last action has not finished"
	case peerclass.OfVRG(&primary.DesiredVRG.Spec).Sync:
		return "both clusters of a Metro policy write to the same volumes"
	case p.protection(primary).Status != metav1.ConditionTrue:
		return "the workload is not protected"
	case p.lagging(primary.ObservedVRG):
		return "the last sync is more than three intervals old"
	default:
		return ""
	}
}

func (p *planner) lagging(vrg *ramen.VolumeReplicationGroup) bool {
	last := vrg.Status.LastGroupSyncTime

	return last != nil && peerclass.Lagging(p.Now.Sub(last.Time), vrg.Spec.Async.SchedulingInterval)
}
