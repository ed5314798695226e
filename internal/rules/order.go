package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/tiers"
)

var (
	orderMalformed   = define("order-malformed", Refused, "The hub skips what it cannot read, so applications would start out of order.")
	orderCycle       = defineContextual("order-cycle", Refused, "No member of a cycle can start first, so the hub starts them all at once.")
	orderNameMissing = defineContextual("order-name-missing", Warned, "Nothing waits for a DRPC that does not exist.")
)

func (val validator) orderFaults(drpc *ramen.DRPlacementControl) []Finding {
	var faults []Finding

	field, self := annotationField(wire.AnnotationAfter), tiers.KeyOf(drpc)

	named, err := tiers.After(drpc)
	if err != nil {
		faults = append(faults, orderMalformed.at(field, "%s", Plain(err.Error())).about(err.Error()))
	}

	if _, err := tiers.ReadyWhen(drpc); err != nil {
		faults = append(faults, orderMalformed.at(annotationField(wire.AnnotationReadyWhen), "%s", Plain(err.Error())).about(err.Error()))
	}

	stored := func(key tiers.Key) *entry { return val.inventory.entries[Key{KindDRPC, key.Namespace, key.Name}] }
	cycle := tiers.Graph(func(key tiers.Key) []tiers.Key {
		switch other := stored(key); {
		case key == self:
			return named
		case other != nil:
			return other.drpc.after
		default:
			return nil
		}
	}).Cycle(self)

	for _, key := range named {
		switch {
		case slices.Contains(cycle, key):
			faults = append(faults, orderCycle.at(field, "starting after %s makes a cycle of %s: remove one of its names",
				Quote(key.String()), listOf(cycle, tiers.Key.String)).about(key.String()))
		case stored(key) == nil:
			faults = append(faults, orderNameMissing.at(field, "there is no DRPC %s yet", Quote(key.String())).about(key.String()))
		}
	}

	// A backup holds what the old hub admitted while its guard was down, and a restore must not fail on that.
	if drpc.Labels[wire.LabelRestored] != "" && val.Old == nil {
		return downgradeToWarning(faults, "a backup is being restored")
	}

	return val.unlessRestored(faults)
}
