package plan

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/semantic"
)

// syncVRGs brings the mutable fields of each delivered VRG up to date, in the middle of an action too.
func (p *planner) syncVRGs() {
	primary := p.primaryCluster()
	clusters := p.clusters

	if primary != nil {
		p.plan.Primary = primary.Name
		clusters = []*ClusterState{primary, p.peer(primary)}

		if vrg := primary.ObservedVRG; vrg != nil && vrg.Labels[wire.LabelGlobalGroup] != "" {
			p.plan.Labels[wire.LabelGlobalGroup] = vrg.Labels[wire.LabelGlobalGroup]
		}
	}

	for _, cluster := range clusters {
		if cluster.DesiredVRG != nil && !cluster.WorkDeleting {
			p.ensureNamespaces(cluster)
		}

		if !cluster.updatable() {
			continue
		}

		vrg := cluster.DesiredVRG.DeepCopy()

		if cluster == primary {
			p.followOverride(vrg)
			p.setSources(primary, vrg)
		} else if primary != nil && !cluster.isPrimary() {
			mirror(vrg, primary.DesiredVRG)
			p.setDestinations(primary, cluster, vrg)
		}

		p.extendClasses(cluster, vrg)
		p.followDRPC(cluster, vrg)

		if p.ensure(cluster, vrg) {
			p.plan.Steps[len(p.plan.Steps)-1].BestEffort = true
		}
	}

	p.decideKey(primary)
}

// ensure plans an update of a VRG, and reports whether it needed one.
func (p *planner) ensure(cluster *ClusterState, vrg *ramen.VolumeReplicationGroup) bool {
	if semantic.Equal(cluster.DesiredVRG, vrg) {
		return false
	}

	p.write(Ensure, cluster, vrg)

	return true
}

// inherit gives a VRG that is about to be promoted the classes that the last primary used.
func (p *planner) inherit(target, source *ClusterState) {
	last := source.DesiredVRG
	if last == nil {
		last = p.S3VRG.VRG
	}

	if last == nil {
		return
	}

	vrg := target.DesiredVRG.DeepCopy()

	if theirs := peerclass.OfVRG(&last.Spec); source.isPrimary() {
		mirror(vrg, last)
		p.followRetention(vrg)
	} else {
		peerclass.OfVRG(&vrg.Spec).Extend(theirs, theirs.Classes()).StoreIn(&vrg.Spec)
	}

	p.ensure(target, vrg)

	// The promotion must not go ahead of an update that carries these classes.
	for i := range p.plan.Steps {
		if step := &p.plan.Steps[i]; step.Cluster == target.Name {
			step.BestEffort = false
		}
	}
}

// mirror gives a VRG all that decides how the primary protects its volumes.
func mirror(vrg, primary *ramen.VolumeReplicationGroup) {
	own, theirs := peerclass.OfVRG(&vrg.Spec), peerclass.OfVRG(&primary.Spec)
	if own.Sync != theirs.Sync {
		vrg.Spec.Sync, vrg.Spec.Async = primary.Spec.Sync.DeepCopy(), primary.Spec.Async.DeepCopy()
	}

	// An empty list is a scheme of its own. Any other keeps the classes that only this VRG has met so far.
	if len(theirs.Entries) > 0 {
		theirs = theirs.Extend(own, own.Classes())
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

	if overridden {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationOverride, override)
	}

	if overridden || !p.switchesMechanism(vrg) {
		metav1.SetMetaDataAnnotation(&vrg.ObjectMeta, wire.AnnotationUseVolSync, p.DRPC.Annotations[wire.AnnotationUseVolSync])
	}
}

func (p *planner) switchesMechanism(vrg *ramen.VolumeReplicationGroup) bool {
	now, asked := peerclass.ForcesVolSync(vrg.Annotations), peerclass.ForcesVolSync(p.DRPC.Annotations)
	classes := peerclass.OfVRG(&vrg.Spec)

	if len(classes.Entries) == 0 {
		return now != asked && !classes.Sync
	}

	return slices.ContainsFunc(classes.Entries, func(entry ramen.PeerClass) bool {
		return classes.Scheme(entry).Mechanism(now) != classes.Scheme(entry).Mechanism(asked)
	})
}

func (p *planner) ensureNamespaces(cluster *ClusterState) {
	if !cluster.decommissioned() && p.DRPC.DeletionTimestamp == nil && !slices.Contains(p.plan.EnsureNamespaces, cluster.Name) {
		p.plan.EnsureNamespaces = append(p.plan.EnsureNamespaces, cluster.Name)
	}
}
