package plan

import (
	"maps"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// adopt rebuilds each missing work from the VRG that is running, before anything else is decided: OCM deletes a VRG
// that has had no work for an hour. The VRG keeps its old DRPC's UID until this one is found to agree with it.
func (p *planner) adopt() {
	if p.DRPC.DeletionTimestamp == nil {
		// It came with a backup that was taken during a deletion.
		delete(p.plan.Annotations, wire.AnnotationRemovedFrom)
	}

	for _, cluster := range p.clusters {
		if cluster.DesiredVRG != nil || cluster.Presence != view.Present || cluster.ObservedVRG.DeletionTimestamp != nil ||
			wire.Removed(p.plan.Annotations, cluster.Name) {
			continue
		}

		p.write(Adopt, cluster, p.manifestFrom(cluster.ObservedVRG))
		p.ensureNamespaces(cluster)
	}
}

// manifestFrom keeps of a running VRG what a hub had given it.
func (p *planner) manifestFrom(running *ramen.VolumeReplicationGroup) *ramen.VolumeReplicationGroup {
	vrg := p.blankVRG()
	vrg.Spec = *running.Spec.DeepCopy()
	vrg.Annotations = clone(running.Annotations)
	maps.DeleteFunc(vrg.Annotations, func(key, _ string) bool { return !wire.SetByHub(key) })

	if group, ok := running.Labels[wire.LabelGlobalGroup]; ok {
		vrg.Labels[wire.LabelGlobalGroup] = group
	}

	return vrg
}
