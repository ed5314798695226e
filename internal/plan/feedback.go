package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// maxFeedbackVolumes bounds the feedback rules in a work, of which each volume needs its own.
const maxFeedbackVolumes = 100

// feedbackVolumes returns the volumes that status feedback must show on a VRG that takes a role, or nil for no feedback.
func (p *planner) feedbackVolumes(role role) []string {
	if role.state != ramen.Primary || role.dryRun || role.prepareFinalSync || role.runFinalSync || len(p.volumes) > maxFeedbackVolumes {
		return nil
	}

	return p.volumes.keys(func(string) bool { return true })
}

// readyByFeedback reports whether the work's status feedback proves that the workload can start, with every volume.
// A cluster answers ten times as many works as views. Feedback only ever ends a wait: it gives up no volume.
func (p *planner) readyByFeedback(primary *ClusterState) bool {
	report := primary.FeedbackVRG
	if report == nil || !primary.updatable() || p.unreportedLoss || len(p.volumes) == 0 {
		return false
	}

	viewed := primary.ObservedVRG
	showsDesiredRole := report.UID == viewed.UID && report.DeletionTimestamp == nil && report.Generation >= viewed.Generation &&
		sequence(report) == sequence(primary.DesiredVRG) && roleOf(report) == roleOf(primary.DesiredVRG)
	ready := report.Status.ObservedGeneration == report.Generation && report.Status.State == ramen.PrimaryState &&
		wire.Met(report.Status.Conditions, wire.ConditionClusterDataReady, report.Generation) &&
		wire.Met(report.Status.Conditions, wire.ConditionDataReady, report.Generation)

	return showsDesiredRole && ready && p.listsEveryVolume(primary, report)
}

// listsEveryVolume is false too if the application has a PVC that has never synced, since its loss must be reported.
func (p *planner) listsEveryVolume(primary *ClusterState, report *ramen.VolumeReplicationGroup) bool {
	needed := slices.Concat(p.volumes.keys(func(string) bool { return true }), destinationKeys(primary.DesiredVRG))

	if primary.DesiredVRG.Spec.Action == ramen.VRGActionFailover {
		last := p.lastReport(p.peer(primary))
		if last == nil {
			return false
		}

		needed = append(needed, listedPVCs(last).UnsortedList()...)
	}

	listed := listedPVCs(report)

	return !slices.ContainsFunc(needed, func(key string) bool { return p.volumes[key] == "" || !listed.Has(key) })
}

// endFeedback withdraws the request once the view has caught up, since an agent has only a few watches to give.
func (p *planner) endFeedback() {
	for _, cluster := range p.clusters {
		if cluster.AsksFeedback && p.Placement.Current == cluster.Name && cluster.knowsRole() && cluster.isPrimary() {
			p.do(Step{Op: EndFeedback, Cluster: cluster.Name, BestEffort: true})
		}
	}
}
