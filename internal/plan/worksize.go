package plan

import (
	"encoding/json"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
)

const (
	// maxWork is the size of manifests past which OCM refuses a ManifestWork.
	maxWork = 512_000
	// fullWork leaves room for a change of role and for new peerClasses, so that a full VRG can still be promoted.
	fullWork = maxWork - 16<<10
	// fewVolumes cannot fill a work, which spares most applications the encoding.
	fewVolumes = 20
)

func encodedSize[T any](value T) int {
	// A VRG that was decoded from JSON always encodes.
	encoded, _ := json.Marshal(value)

	return len(encoded)
}

func workSize(vrg *ramen.VolumeReplicationGroup) int {
	if vrg == nil || len(vrg.Spec.VolSync.RDSpec)+len(vrg.Spec.VolSync.RSSpec) <= fewVolumes {
		return 0
	}

	return encodedSize(vrg)
}

// fitDestinations leaves out the new destinations that the work has no room for, so that the others are still delivered.
func (p *planner) fitDestinations(vrg *ramen.VolumeReplicationGroup, kept int) {
	specs := &vrg.Spec.VolSync.RDSpec

	for size := workSize(vrg); size > fullWork && len(*specs) > kept; {
		last := len(*specs) - 1
		size -= encodedSize((*specs)[last])
		*specs, p.workFull = (*specs)[:last], true
	}
}

// describeWorkSize warns from four fifths of the limit on.
func (p *planner) describeWorkSize() {
	const advice = "Split the application's PVCs between two DRPCs"

	large := p.find(func(s *ClusterState) bool { return workSize(s.DesiredVRG) > maxWork*4/5 })

	switch {
	case large == nil:
		meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionWorkHasRoom)
	case p.workFull:
		p.condition(wire.ConditionWorkHasRoom, false, wire.ReasonAtLimit, fmt.Sprintf("The VRG's work for %s has reached "+
			"OCM's limit of 500 KiB with %d VolSync PVCs, and the others are not replicated. %s",
			large.Name, len(large.DesiredVRG.Spec.VolSync.RDSpec), advice))
	default:
		p.condition(wire.ConditionWorkHasRoom, false, wire.ReasonNearLimit, fmt.Sprintf("The VRG's work for %s is at %d%% of "+
			"OCM's limit of 500 KiB. %s", large.Name, 100*workSize(large.DesiredVRG)/maxWork, advice))
	}
}
