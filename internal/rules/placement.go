package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

var (
	placementMissing = defineContextual("placement-missing", Warned, "Nothing is protected until the placement exists.")
	placementTaken   = defineContextual("placement-taken", Refused,
		"Two DRPCs would overwrite each other's decision, and send the workload away from its data.")
	schedulingOn      = defineContextual("scheduling-on", Warned, "OCM's scheduler could move the workload away from its data.")
	schedulingResumed = defineContextual("scheduling-resumed", Refused,
		"OCM's scheduler could move the workload away from its data, and the hub could no longer fail it over.")
	placementDeleted = defineContextual("placement-deleted", Warned, drpcDeleted.Harm)
)

// placement is the part of a Placement or a PlacementRule that rules read.
type placement struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		SchedulerName string `json:"schedulerName"`
	} `json:"spec"`
}

func (p *placement) scheduled(kind string) bool {
	return ScheduledByOCM(kind, p.Metadata.Annotations, p.Spec.SchedulerName)
}

// ScheduledByOCM reports whether OCM's scheduler, rather than the hub, decides for a Placement or a PlacementRule.
func ScheduledByOCM(kind string, annotations map[string]string, schedulerName string) bool {
	if kind == KindPlacementRule {
		return schedulerName != wire.SchedulerRamen
	}

	// Ramen's hub takes any value but "false", while OCM's scheduler stops for "true" alone.
	return annotations[wire.AnnotationSchedulingDisabled] != wire.True
}

// PlacementsOf returns the objects that a DRPC's placementRef can mean, of which the hub takes the first that exists.
// Ramen's own hub never reads the kind, so it may be missing or misspelt.
func PlacementsOf(drpc *ramen.DRPlacementControl) []Key {
	ref := drpc.Spec.PlacementRef
	if ref.Kind == KindPlacement || ref.Kind == KindPlacementRule {
		return []Key{{ref.Kind, drpc.Namespace, ref.Name}}
	}

	return []Key{{KindPlacementRule, drpc.Namespace, ref.Name}, {KindPlacement, drpc.Namespace, ref.Name}}
}

func (val validator) placementFaults(drpc *ramen.DRPlacementControl) []Finding {
	candidates := PlacementsOf(drpc)

	for _, key := range candidates {
		switch placement := val.inventory.entries[key]; {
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

	return []Finding{placementMissing.at(placementField, "%s is not there yet", candidates[len(candidates)-1])}
}

func (val validator) sharedPlacement(drpc *ramen.DRPlacementControl) []Finding {
	isOther := func(other *entry) bool { return other.Key != keyOfDRPC(drpc) }

	// Backwards, so that the message names a Placement where the kind is missing.
	for _, key := range slices.Backward(PlacementsOf(drpc)) {
		if other := val.inventory.firstPreferringLive([]link{{usesPlacement, key.path()}}, isOther); other != nil {
			return []Finding{takenBy(other, placementTaken, placementField, key.String()+" already belongs to").about(key.path())}
		}
	}

	return nil
}

// placement judges a change to a Placement or a PlacementRule that a DRPC uses.
func (val validator) placement() []Finding {
	if val.Old == nil {
		return nil
	}

	before := decodeLenient[placement](val.Old)
	key := Key{val.Kind, before.Metadata.Namespace, before.Metadata.Name}

	var findings []Finding

	for _, user := range val.inventory.live(usesPlacement, key.path()) {
		switch {
		case val.New == nil && !val.routineDeletion(before.Metadata):
			findings = append(findings, placementDeleted.at("", "this deletes %s too, and so disables DR: %s", user, placementGoes))
		case val.New != nil && !before.scheduled(val.Kind) && decodeLenient[placement](val.New).scheduled(val.Kind):
			findings = append(findings, schedulingResumed.at(schedulingField(val.Kind), "OCM would schedule it again, while %s uses it", user).
				withRemedy(remedy{drpc: user.Key}.disable()+"\nThen make this edit again."))
		}
	}

	return val.unlessRestored(findings)
}

// placementGoes differs from disablingDR: whatever deployed the workload through the placement may now remove it.
const placementGoes = "the peer's copy and the objects in S3 go; the workload and its PVCs stay only if their deployer keeps them"

func schedulingField(kind string) string {
	if kind == KindPlacementRule {
		return "spec.schedulerName"
	}

	return annotationField(wire.AnnotationSchedulingDisabled)
}
