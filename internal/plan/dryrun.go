package plan

import (
	"errors"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// CheckDryRun returns an error if a DRPC's spec asks for a dry run that the hub will never start.
func CheckDryRun(drpc *ramen.DRPlacementControl, metro bool) error {
	switch {
	case !drpc.Spec.DryRun:
		return nil
	case drpc.Spec.Action != ramen.ActionFailover:
		return errors.New("spec.dryRun is for the action Failover alone")
	case metro:
		return errors.New("both clusters of a Metro policy write to the same volumes")
	default:
		return nil
	}
}

// dryRun starts the workload on the target too, and never demotes the primary. Any other request ends the test: a
// failover to the same target makes it real, and otherwise completeAction takes the test copy down.
func (p *planner) dryRun(target *ClusterState) {
	primary := p.primaryCluster()

	// An earlier hub may have ordered a test that the target's operator took for a real promotion. That copy writes to the
	// primary's objects in S3, so it is taken down as soon as the primary is seen to be sound.
	promotedForReal := target.operator().Lacks(feature.DryRun) && primary != nil && primary.ready()

	if !target.isDryRunPrimary() || promotedForReal {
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

	if p.was.Progression != ramen.ProgressionTestingFailover && !p.awaitTestCopy(target) {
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

// awaitTestCopy holds a test's workload until its volumes are ready and the earlier tiers are up, and reports whether they are.
func (p *planner) awaitTestCopy(target *ClusterState) bool {
	switch wait := p.finishRestore(target); {
	case wait != "":
		p.awaitStart(ramen.FailingOver, target, wait)
	case target.receiving():
		// The restore paused the destinations, and Ramen never resumes one. Without Submariner, only a primary's empty
		// rdSpec deletes them. Left alone, they would take no sync after the test.
		p.clearDestinations(target)
		p.awaitStart(ramen.FailingOver, target, target.waitingFor("its VolSync destinations to be removed"))
	case p.discovered() && target.restoringObjects():
		// A test that was ended now would leave Velero's Restore behind.
		p.awaitStart(ramen.FailingOver, target, target.waitingFor("Velero to restore the application's objects"))
	case p.Placement.Current == target.Name:
		return true
	case p.discovered() || p.awaitStartOrder(ramen.FailingOver, target):
		p.recordMove(target)

		return true
	}

	return false
}

func (p *planner) cannotDryRun(primary, target *ClusterState) string {
	switch {
	case primary == nil:
		return "no cluster is primary"
	case primary == target:
		return "the workload runs on " + target.Name + " already"
	case target.operator().Lacks(feature.DryRun):
		return feature.DryRun.MissingOn(target.Name) + ", and would take the test for a real failover. " + p.howToWithdrawTest(primary)
	case !target.operator().Known:
		return feature.DryRun.UnknownOn(target.Name) + ". An older one would take the test for a real failover"
	case target.isPrimary() || primary.finalSyncing() || p.Placement.Current != primary.Name && p.Placement.Retained != primary.Name:
		return "the last action has not finished"
	}

	if err := CheckDryRun(p.DRPC, peerclass.OfVRG(&primary.DesiredVRG.Spec).Sync); err != nil {
		return err.Error()
	}

	if protected := p.protection(primary); protected.Status != metav1.ConditionTrue {
		return "the workload is not protected. " + protected.Message
	}

	return ""
}

// howToWithdrawTest keeps the user from the obvious edit, dropping dryRun, which orders a real failover.
func (p *planner) howToWithdrawTest(primary *ClusterState) string {
	return "To withdraw the test: " + p.patchCommand(request{action: ramen.DRAction(primary.DesiredVRG.Spec.Action), cluster: primary.Name})
}
