package plan

import (
	"cmp"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/semantic"
)

// syncVRGs brings the mutable fields of each delivered VRG up to date, in the middle of an action too. Ended are the
// PVCs whose protection is known to have ended.
func (p *planner) syncVRGs(ended sets.Set[string]) {
	primary := p.primaryCluster()
	clusters := p.clusters

	if primary != nil {
		clusters = []*ClusterState{primary, p.peer(primary)}

		if vrg := primary.ObservedVRG; vrg != nil && vrg.Labels[wire.LabelGlobalGroup] != "" {
			p.plan.Labels[wire.LabelGlobalGroup] = vrg.Labels[wire.LabelGlobalGroup]
		}
	}

	// An update to the primary must not hide its report from the secondary's update.
	var report *ramen.VolumeReplicationGroup
	if primary != nil && primary.knowsRole() {
		report = primary.ObservedVRG
	}

	for _, cluster := range clusters {
		if !cluster.updatable() {
			continue
		}

		vrg := cluster.DesiredVRG.DeepCopy()

		if cluster == primary {
			p.followOverride(vrg)
			p.setSources(primary, vrg, ended)
		} else if primary != nil && !cluster.isPrimary() {
			mirror(vrg, primary.DesiredVRG)
			p.setDestinations(cluster, vrg, report, ended)
		}

		if cluster.isPrimary() && p.needsFillingStores(cluster) {
			p.restoreFillingStores(vrg)
		}

		p.extendClasses(cluster, vrg)
		p.followDRPC(cluster, vrg)

		if !semantic.Equal(cluster.DesiredVRG, vrg) {
			p.do(Step{Op: Ensure, Cluster: cluster.Name, VRG: vrg, BestEffort: true})
			cluster.DesiredVRG = vrg
		}
	}

	p.syncKey(primary)
}

// ensure plans an update that the action depends on, if the VRG needs one.
func (p *planner) ensure(cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) {
	if !semantic.Equal(cluster.DesiredVRG, vrg) {
		p.write(Ensure, cluster, vrg)
	}
}

// inheritedVRG returns the VRG of a target that is about to be promoted, with the classes that the last primary used.
func (p *planner) inheritedVRG(target, source *ClusterState) *ramen.VolumeReplicationGroup {
	vrg := target.DesiredVRG.DeepCopy()

	switch last := cmp.Or(source.DesiredVRG, p.S3VRG.VRG); {
	case source.isPrimary():
		mirror(vrg, last)
		p.followRetention(vrg)
	case last != nil:
		peerclass.OfVRG(&vrg.Spec).Union(peerclass.OfVRG(&last.Spec)).StoreIn(&vrg.Spec)
	}

	// A target that is still primary goes on with its own volumes, which the source's identifiers may not describe.
	if own := peerclass.OfVRG(&target.DesiredVRG.Spec); target.isPrimary() {
		peerclass.OfVRG(&vrg.Spec).FollowIdentifiers(own, own.Classes()).StoreIn(&vrg.Spec)
	}

	p.refreshIdentifiers(vrg)

	return p.withoutFillingStores(vrg)
}

// mirror gives a VRG all that decides how the primary protects its volumes.
func mirror(vrg, primary *ramen.VolumeReplicationGroup) {
	own, theirs := peerclass.OfVRG(&vrg.Spec), peerclass.OfVRG(&primary.Spec)
	if own.Sync != theirs.Sync {
		vrg.Spec.Sync, vrg.Spec.Async = primary.Spec.Sync.DeepCopy(), primary.Spec.Async.DeepCopy()
	}

	// An empty list is a scheme of its own. Any other keeps the classes that only this VRG has met so far.
	if len(theirs.Entries) > 0 {
		theirs = theirs.Union(own)
	}

	theirs.StoreIn(&vrg.Spec)
	vrg.Spec.S3Profiles = primary.Spec.S3Profiles
	vrg.Spec.VolSync.Disabled = primary.Spec.VolSync.Disabled

	for _, key := range []string{wire.AnnotationUseVolSync, wire.AnnotationOverride} {
		if value := primary.Annotations[key]; value != vrg.Annotations[key] {
			metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, key, value)
		}
	}
}

// followOverride passes on the DRPC's use-volsync annotation only if that changes no mechanism, or with a new override.
func (p *planner) followOverride(vrg *ramen.VolumeReplicationGroup) {
	override := p.DRPC.Annotations[wire.AnnotationOverride]
	overridden := override != "" && override != vrg.Annotations[wire.AnnotationOverride]

	if overridden || override == "" && p.overrideSpent(vrg) {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationOverride, override)
	}

	if overridden || !p.switchesMechanism(vrg) {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationUseVolSync, p.DRPC.Annotations[wire.AnnotationUseVolSync])
	}
}

// overrideSpent reports whether both clusters have taken the write that carried the primary's override. If it stayed on
// the VRGs after that, it would overrule the guard's refusal to delete them.
func (p *planner) overrideSpent(primary *ramen.VolumeReplicationGroup) bool {
	override := primary.Annotations[wire.AnnotationOverride]

	return override != "" && p.find(func(s *ClusterState) bool {
		return !s.updatable() || s.ObservedVRG.Annotations[wire.AnnotationOverride] != override
	}) == nil
}

func (p *planner) switchesMechanism(vrg *ramen.VolumeReplicationGroup) bool {
	return peerclass.OfVRG(&vrg.Spec).SwitchesMechanism(peerclass.ForcesVolSync(vrg.Annotations), peerclass.ForcesVolSync(p.DRPC.Annotations))
}
