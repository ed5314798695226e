package plan

import (
	"encoding/json"
	"maps"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// adopt rebuilds each missing work from the VRG that is running, before anything else is decided: OCM deletes a VRG
// that has had no work for an hour. The VRG keeps its old DRPC's UID until this DRPC is found to agree with it.
func (p *planner) adopt() {
	if p.DRPC.DeletionTimestamp == nil {
		// The annotation came with a backup that was taken during a deletion.
		delete(p.plan.Annotations, wire.AnnotationRemovedFrom)
	}

	outdated := map[string]types.UID{}

	// Without the annotation, no view is known to be outdated.
	_ = json.Unmarshal([]byte(p.DRPC.Annotations[wire.AnnotationOutdatedViews]), &outdated)

	for _, cluster := range p.clusters {
		switch {
		case cluster.DesiredVRG != nil:
			delete(outdated, cluster.Name)
		case cluster.Presence != view.Present || cluster.ObservedVRG.DeletionTimestamp != nil || wire.Removed(p.plan.Annotations, cluster.Name):
		case p.latched != nil && (outdated[cluster.Name] == "" || outdated[cluster.Name] == cluster.ViewUID):
			// The VRG may have gone with its work. Built again from an old answer, it would pass for the one that had the data.
			outdated[cluster.Name] = cluster.ViewUID
			cluster.Presence, cluster.StaleVRG, cluster.ObservedVRG = view.Unknown, cluster.ObservedVRG, nil
			p.do(Step{Op: ReopenView, Cluster: cluster.Name})
		default:
			p.write(Adopt, cluster, p.manifestFrom(cluster.ObservedVRG))
		}
	}

	setJSON(p.plan.Annotations, wire.AnnotationOutdatedViews, outdated, len(outdated) > 0)
}

// manifestFrom keeps the parts of a running VRG that a hub had given it.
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
