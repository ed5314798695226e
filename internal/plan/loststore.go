package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

// StoreState is what the hub's last probe says of a cluster's S3 store. Neither field is set while that is unknown.
type StoreState struct {
	Answers, Lost bool
}

// StoreStateOf changes whenever a failover may start or stop skipping a store.
func StoreStateOf(cluster *ramen.DRCluster) StoreState {
	return StoreState{
		Answers: wire.Met(cluster.Status.Conditions, wire.ConditionS3Reachable, cluster.Generation),
		Lost:    meta.IsStatusConditionFalse(cluster.Status.Conditions, wire.ConditionS3Reachable),
	}
}

// withoutLostStore returns the VRG of a failover's target without the source's S3 store, while the hub cannot reach that
// store. The dr-cluster operator would wait 12 s on each call to it, for each PVC. The profile change puts the store back.
func (p *planner) withoutLostStore(target *ClusterState, vrg *ramen.VolumeReplicationGroup) *ramen.VolumeReplicationGroup {
	source := p.peer(target)
	if source.DRCluster == nil || target.DRCluster == nil || !target.updatable() || p.DRPC.Spec.DryRun || p.DRPC.DeletionTimestamp != nil ||
		!StoreStateOf(source.DRCluster).Lost {
		return vrg
	}

	vrg = vrg.DeepCopy()
	lost, own := source.DRCluster.Spec.S3ProfileName, target.DRCluster.Spec.S3ProfileName

	switch {
	case lost == own || !slices.Contains(vrg.Spec.S3Profiles, lost):
	case !slices.Contains(vrg.Spec.S3Profiles, own):
		// The last failover skipped the target's store, which has not been refilled. An outdated store is better than none.
		p.restoreSkippedStore(vrg)
	case p.storeIsComplete(target):
		p.plan.Annotations[wire.AnnotationS3Skipped] = lost
		vrg.Spec.S3Profiles = slices.DeleteFunc(vrg.Spec.S3Profiles, func(profile string) bool { return profile == lost })
	}

	return vrg
}

// storeIsComplete reports whether a cluster's own store answers, and was given all of the last primary's objects.
func (p *planner) storeIsComplete(cluster *ClusterState) bool {
	last, profile := p.lastReport(p.peer(cluster)), cluster.DRCluster.Spec.S3ProfileName

	return last != nil && profile != wire.NoS3 && slices.Contains(last.Spec.S3Profiles, profile) &&
		wire.Met(last.Status.Conditions, wire.ConditionClusterDataProtected, last.Generation) &&
		StoreStateOf(cluster.DRCluster).Answers && p.DRPC.Annotations[wire.AnnotationS3Filling] == ""
}

// forgetSkippedStore drops the record once the primary names the store again, or no cluster does.
func (p *planner) forgetSkippedStore() {
	skipped, primary := p.plan.Annotations[wire.AnnotationS3Skipped], p.primaryCluster()

	if p.storeOwner(skipped) == nil || primary != nil && slices.Contains(primary.DesiredVRG.Spec.S3Profiles, skipped) {
		delete(p.plan.Annotations, wire.AnnotationS3Skipped)
	}
}

// restoreSkippedStore names the skipped store in a VRG again, without waiting until that store is refilled.
func (p *planner) restoreSkippedStore(vrg *ramen.VolumeReplicationGroup) {
	if skipped := p.DRPC.Annotations[wire.AnnotationS3Skipped]; skipped != "" && !slices.Contains(vrg.Spec.S3Profiles, skipped) {
		vrg.Spec.S3Profiles = append(vrg.Spec.S3Profiles, skipped)
	}
}

// storeOwner returns the cluster whose DRCluster names a profile, or nil.
func (p *planner) storeOwner(profile string) *ClusterState {
	return p.find(func(s *ClusterState) bool { return s.DRCluster != nil && s.DRCluster.Spec.S3ProfileName == profile })
}
