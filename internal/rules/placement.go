package rules

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

var (
	placementMissing = defineContextual("placement-missing", Warned, "Nothing is protected until the placement exists.")
	placementTaken   = defineContextual("placement-taken", Refused,
		"Two DRPCs would overwrite each other's decision, and send the workload away from its data.")
	schedulingOn = defineContextual("scheduling-on", Warned, "OCM's scheduler could move the workload away from its data.")
)

// placement is the part of a Placement or a PlacementRule that rules read.
type placement struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		SchedulerName string `json:"schedulerName"`
	} `json:"spec"`
}

// scheduled reports whether OCM's scheduler, rather than the hub, makes the placement's decisions.
func (p *placement) scheduled(kind string) bool {
	if kind == KindPlacementRule {
		return p.Spec.SchedulerName != wire.SchedulerRamen
	}

	return p.Metadata.Annotations[wire.AnnotationSchedulingDisabled] != wire.True
}

// placementsOf returns the objects that a DRPC's placementRef can mean. Its kind is optional.
func placementsOf(drpc *ramen.DRPlacementControl) []Key {
	ref := drpc.Spec.PlacementRef
	if ref.Kind == KindPlacement || ref.Kind == KindPlacementRule {
		return []Key{{ref.Kind, drpc.Namespace, ref.Name}}
	}

	return []Key{{KindPlacement, drpc.Namespace, ref.Name}, {KindPlacementRule, drpc.Namespace, ref.Name}}
}

func (j validator) placementFaults(drpc *ramen.DRPlacementControl) []Finding {
	candidates := placementsOf(drpc)

	for _, key := range candidates {
		switch placement := j.inventory.entries[key]; {
		case placement == nil:
		case !placement.scheduled:
			return nil
		case key.Kind == KindPlacementRule:
			return []Finding{schedulingOn.at(placementField, `OCM still schedules %s: set its spec.schedulerName to "ramen"`, key)}
		default:
			return []Finding{schedulingOn.at(placementField, "OCM still schedules %s: annotate it %s=true",
				key, wire.AnnotationSchedulingDisabled)}
		}
	}

	return []Finding{placementMissing.at(placementField, "%s is not there yet", candidates[0])}
}

func (j validator) sharedPlacement(drpc *ramen.DRPlacementControl) []Finding {
	isOther := func(other *entry) bool { return other.Key != keyOfDRPC(drpc) }

	for _, key := range placementsOf(drpc) {
		if other := j.inventory.firstPreferringLive([]link{{usesPlacement, key.path()}}, isOther); other != nil {
			return []Finding{takenBy(other, placementTaken, placementField, key.String()+" already belongs to").about(key.path())}
		}
	}

	return nil
}
