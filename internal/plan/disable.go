package plan

import (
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

	if held != "" && len(p.sites) == 2 {
		// The action goes on, since that is what ends the hold.
		p.protect()

		if p.status.Phase == ramen.WaitForUser {
			held = "Disabling DR waits for an edit. " +
				meta.FindStatusCondition(p.status.Conditions, ramen.ConditionAvailable).Message
		}
	} else if held == "" {
		held = p.removeVRGs()
	}

	if held == "" {
		held = p.removeCompanions()
	}

	p.skipStatus = false
	p.status.Phase, p.status.Progression = ramen.Deleting, ramen.ProgressionDeleting

	if held != "" {
		p.condition(ramen.ConditionAvailable, false, wire.ReasonDeletionHeld, held)

		return
	}

	p.statusFirst, p.plan.Key = true, KeyUnwanted
	p.wait("Removing the VolSync key, the finalizers and the views")
	p.do(Step{Op: RemoveFinalizers})
}

// unsafeToDisable says why removing the VRGs now could lose data. A secondary deletes its copy as it goes.
func (p *planner) unsafeToDisable() string {
	home, begun := p.primaryCluster(), p.DRPC.Annotations[wire.AnnotationRemovedFrom] != ""
	if begun || p.find(func(s *ClusterState) bool { return s.DesiredVRG != nil && !s.decommissioned() }) == nil {
		return ""
	}

	const harm = ", so disabling DR now could lose data. "

	switch destination := p.destination(); {
	case p.find((*ClusterState).isDryRunPrimary) != nil && !p.Placement.Gone:
		return "A dry run is in progress: end it, by setting spec.dryRun to false and spec.action to what it was"
	case home == nil:
		return "No cluster is primary" + harm + "Let the relocation finish, or fail over"
	case home.decommissioned():
		return "The primary was on " + home.Name + harm + "Fail over first: " + p.failoverCommand(p.peer(home))
	case p.Placement.Gone && (home.ready() || !p.moved(home) || p.DRPC.Annotations[wire.AnnotationLastCluster] == home.Name):
		// There is nowhere left to move the workload to.
		return ""
	case home.finalSyncing(), p.DRPC.Spec.Action != "" && !p.DRPC.Spec.DryRun && destination != nil &&
		destination != home && !destination.decommissioned():
		return "The workload is being moved from " + home.Name + harm + "Let the action finish, or call it off: " +
			p.command(request{cluster: home.Name})
	case p.moved(home) && p.Placement.Current != home.Name:
		return "The primary on " + home.Name + " is not ready yet" + harm + "Let the action finish"
	default:
		return ""
	}
}

func (p *planner) moved(home *ClusterState) bool {
	return home.DesiredVRG.Spec.Action != "" || sequence(home.DesiredVRG) > 0
}

// removeVRGs removes the primary last, and says what it is waiting for.
func (p *planner) removeVRGs() string {
	silent := p.find(func(s *ClusterState) bool { return s.Presence == view.Unknown && !s.decommissioned() })
	if silent != nil {
		return silent.waitingFor("an answer") + ". If that site is lost for good, revoke its S3 keys and then run: " +
			"kubectl delete drcluster " + silent.Name + " --wait=false"
	}

	var waits []string

	for _, site := range p.sites {
		if !p.safeToRemove(site) {
			waits = append(waits, site.waitingFor("the VRG to show do-not-delete-pvc and its S3 profiles"))
		}
	}

	if len(waits) > 0 {
		return waits[0]
	}

	sites := slices.Clone(p.sites)

	if home := p.primaryCluster(); home != nil {
		sites = append(slices.DeleteFunc(sites, func(s *ClusterState) bool { return s == home }), home)

		if p.BlockedReason == "" && p.Placement.Current == home.Name {
			p.place(Decision{Current: home.Name})
		}
	}

	for _, site := range sites {
		if !p.remove(site) {
			return site.waitingFor("the VRG to be deleted")
		}
	}

	return ""
}

// safeToRemove makes sure that the VRG has been told to keep its PVCs, and will not hang on a retired site's store.
func (p *planner) safeToRemove(site *ClusterState) bool {
	if site.DesiredVRG == nil || site.WorkDeleting || site.decommissioned() {
		return true
	}

	keep, asked := p.DRPC.Annotations[wire.AnnotationDoNotDeletePVC]
	vrg := site.DesiredVRG.DeepCopy()
	p.followRetention(vrg)

	if site.Presence == view.Absent {
		// The view may be behind a VRG that was just delivered, unless the cluster refused it.
		return site.ApplyError != "" || !asked && slices.Equal(vrg.Spec.S3Profiles, site.DesiredVRG.Spec.S3Profiles)
	}

	if !site.updatable() {
		return true
	}

	p.ensure(site, vrg)

	return (!asked || site.ObservedVRG.Annotations[wire.AnnotationDoNotDeletePVC] == keep) &&
		slices.Equal(site.ObservedVRG.Spec.S3Profiles, vrg.Spec.S3Profiles)
}

// remove reports whether the site's VRG is gone, or will never be heard of again.
func (p *planner) remove(site *ClusterState) bool {
	if site.DesiredVRG != nil && !wire.Removed(p.plan.Annotations, site.Name) {
		removed := p.plan.Annotations[wire.AnnotationRemovedFrom] + "," + site.Name
		p.plan.Annotations[wire.AnnotationRemovedFrom] = strings.TrimPrefix(removed, ",")
	}

	if site.DesiredVRG != nil && !site.WorkDeleting {
		p.do(Step{Op: Remove, Cluster: site.Name})
	}

	return site.hasNoVRG() || site.decommissioned() && site.DesiredVRG == nil
}

// removeCompanions deletes the other works. Until Orphan is applied, deleting a namespace's work deletes the namespace.
func (p *planner) removeCompanions() string {
	var wait string

	for _, site := range p.sites {
		for _, work := range site.AuxiliaryWorks {
			wait = site.waitingFor("ManifestWork " + work.Name + " to be orphaned and deleted")

			switch {
			case work.Deleting:
			case !work.Orphans:
				p.do(Step{Op: Orphan, Cluster: site.Name, AuxiliaryWork: work.Name})
			case work.Applied || site.decommissioned():
				p.do(Step{Op: RemoveCompanion, Cluster: site.Name, AuxiliaryWork: work.Name})
			}
		}
	}

	return wait
}
