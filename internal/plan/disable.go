package plan

import (
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// disable ends the protection and keeps the workload's data.
func (p *planner) disable() {
	held := p.unsafeToDisable()

	switch {
	case p.deletedOnArrival():
		held = fmt.Sprintf("This DRPC was deleted before it took over its VRGs, as happens to one that is restored with its old "+
			"ownerReferences, so the VRGs are kept. Let it go, and then create it again without ownerReferences: "+
			`kubectl patch drpc %s -n %s --type merge -p '{"metadata":{"finalizers":null}}'`, p.DRPC.Name, p.DRPC.Namespace)
	case held != "" && len(p.clusters) == 2:
		// The action goes on, since that is what ends the hold.
		p.protect()

		available := meta.FindStatusCondition(p.status.Conditions, ramen.ConditionAvailable)

		switch {
		case p.status.Phase == ramen.WaitForUser:
			held = "Disabling DR waits for an edit. " + available.Message
		case available != nil && available.Reason != wire.ReasonDeletionHeld:
			held += ". " + available.Message
		}
	case held == "":
		held = p.removeVRGs()
	}

	if held == "" {
		held = p.removeOtherWorks()
	}

	p.skipStatus = false
	p.status.Phase, p.status.Progression = ramen.Deleting, ramen.ProgressionDeleting
	p.status.ActionStartTime, p.status.ActionDuration = p.DRPC.DeletionTimestamp, nil

	if held != "" {
		p.condition(ramen.ConditionAvailable, false, wire.ReasonDeletionHeld, held)

		return
	}

	p.statusFirst = true
	p.wait("Removing the VolSync key, the finalizers and the views")
	p.removeKey()

	if p.VolSyncKey == NoKey {
		p.do(Step{Op: RemoveFinalizers})
	}
}

// unsafeToDisable says why removing the VRGs now could lose data. A secondary deletes its copy as it goes.
func (p *planner) unsafeToDisable() string {
	primary, begun := p.primaryCluster(), p.DRPC.Annotations[wire.AnnotationRemovedFrom] != ""
	if begun || p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil && !s.decommissioned() }) == nil {
		return ""
	}

	const harm = ", so disabling DR now could lose data. "

	// A source whose workload has been stopped for the final sync has lost its PVCs, and the data must reach the target.
	stopped := primary != nil && primary.finalSyncing() && p.Placement.Current != primary.Name

	switch target := p.target(); {
	case p.find((*ClusterState).isDryRunPrimary) != nil && !p.Placement.Gone:
		return "A dry run is in progress: end it, by setting spec.dryRun to false and spec.action to what it was"
	case primary == nil:
		return "No cluster is primary" + harm + "Let the relocation finish, or fail over"
	case primary.decommissioned():
		return "The primary was on " + primary.Name + harm + "Fail over first: " + p.failoverCommand(p.peer(primary))
	case p.Placement.Gone && !stopped &&
		(primary.ready() || !p.moved(primary) || p.DRPC.Annotations[wire.AnnotationLastCluster] == primary.Name):
		// There is nowhere left to move the workload to.
		return ""
	case primary.finalSyncing() && p.Placement.Current == primary.Name && p.peer(primary).decommissioned():
		// The workload was never stopped, and there is no cluster left to move it to.
		return ""
	case primary.finalSyncing():
		return "The workload is being moved from " + primary.Name + harm + "Let the relocation finish"
	case p.request().action != "" && !p.DRPC.Spec.DryRun && target != nil && target != primary && !target.decommissioned():
		return "The workload is being moved from " + primary.Name + harm + "Let the action finish, or call it off: " +
			p.patchCommand(request{cluster: primary.Name})
	case (p.moved(primary) || len(p.volumes) > 0) && p.Placement.Current != primary.Name:
		return "The primary on " + primary.Name + " is not ready yet" + harm + "Let the action finish"
	default:
		return ""
	}
}

func (p *planner) moved(primary *ClusterState) bool {
	return primary.DesiredVRG.Spec.Action != "" || sequence(primary.DesiredVRG) > 0
}

// removeVRGs removes the primary last, and says what it is waiting for.
func (p *planner) removeVRGs() string {
	silent := p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown && !s.decommissioned() })
	if silent != nil {
		return silent.waitingFor("an answer") + ". If that cluster is lost for good, revoke its S3 keys and then run: " +
			"kubectl delete drcluster " + silent.Name + " --wait=false"
	}

	var waits []string

	for _, cluster := range p.clusters {
		if !p.prepareRemoval(cluster) {
			waits = append(waits, cluster.waitingFor("the VRG to show do-not-delete-pvc and its S3 profiles"))
		}
	}

	if len(waits) > 0 {
		return waits[0]
	}

	clusters := slices.Clone(p.clusters)

	if primary := p.primaryCluster(); primary != nil {
		clusters = append(slices.DeleteFunc(clusters, func(s *ClusterState) bool { return s == primary }), primary)

		if p.BlockedReason == "" && p.Placement.Current == primary.Name {
			p.place(Decision{Current: primary.Name})
		}
	}

	for _, cluster := range clusters {
		if !p.remove(cluster) {
			return cluster.waitingFor("the VRG to be deleted")
		}
	}

	return ""
}

// prepareRemoval tells the VRG to keep its PVCs, and takes a retired cluster's store out of it, on which its deletion would
// hang. It reports whether the VRG shows both.
func (p *planner) prepareRemoval(cluster *ClusterState) bool {
	if cluster.DesiredVRG == nil || cluster.WorkDeleting || cluster.decommissioned() {
		return true
	}

	keep, asked := p.DRPC.Annotations[wire.AnnotationDoNotDeletePVC]
	vrg := cluster.DesiredVRG.DeepCopy()

	// A VRG that is deleted purges only the stores that it names.
	p.restoreSkippedStore(vrg)
	p.restoreFillingStores(vrg)
	p.followRetention(vrg)

	if cluster.Presence == view.Absent {
		// The view may be behind a VRG that was just delivered, unless the cluster refused it.
		return cluster.ApplyError != "" || !asked && slices.Equal(vrg.Spec.S3Profiles, cluster.DesiredVRG.Spec.S3Profiles)
	}

	if !cluster.updatable() {
		return true
	}

	p.ensure(cluster, vrg)

	return (!asked || cluster.ObservedVRG.Annotations[wire.AnnotationDoNotDeletePVC] == keep) &&
		slices.Equal(cluster.ObservedVRG.Spec.S3Profiles, vrg.Spec.S3Profiles)
}

// remove reports whether the cluster's VRG is gone, or will never be heard of again.
func (p *planner) remove(cluster *ClusterState) bool {
	if cluster.DesiredVRG != nil && !wire.Removed(p.plan.Annotations, cluster.Name) {
		removed := p.plan.Annotations[wire.AnnotationRemovedFrom] + "," + cluster.Name
		p.plan.Annotations[wire.AnnotationRemovedFrom] = strings.TrimPrefix(removed, ",")
	}

	if cluster.DesiredVRG != nil && !cluster.WorkDeleting {
		p.do(Step{Op: Remove, Cluster: cluster.Name})
	}

	return cluster.hasNoVRG() || cluster.decommissioned() && cluster.DesiredVRG == nil
}

// removeOtherWorks deletes the works of the namespaces and the recipe, and says what it is waiting for.
func (p *planner) removeOtherWorks() string {
	var wait string

	for _, cluster := range p.clusters {
		p.plan.Steps = append(p.plan.Steps, cluster.removeAuxiliaryWorks(nil)...)

		if len(cluster.AuxiliaryWorks) > 0 {
			wait = cluster.waitingFor("ManifestWork " + cluster.AuxiliaryWorks[0].Name + " to be orphaned and deleted")
		}
	}

	return wait
}
