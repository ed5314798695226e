package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drlatch/drlatch/internal/plan"
)

var pvcsShared = defineContextual("pvcs-shared", Warned,
	"Two VRGs would manage one PVC, and a failover of either application would take it from the other.")

// maxNeighbours bounds the DRPCs of one namespace that a DRPC is compared with, so that `drlatch check` stays linear.
const maxNeighbours = 200

// sharedPVCs is for managed applications. A discovered one has its namespaces to itself.
func (val validator) sharedPVCs(drpc *ramen.DRPlacementControl) []Finding {
	selector := parseSelector(&drpc.Spec.PVCSelector)
	if selector == nil || plan.Discovered(drpc) {
		return nil
	}

	namespace, competes := appNamespace(drpc), val.competesWith(drpc)
	neighbours := val.inventory.find(deploysIn, namespace)

	for _, other := range neighbours[:min(len(neighbours), maxNeighbours)] {
		if !other.terminating && other.drpc.selector != nil && selector.overlaps(other.drpc.selector) && competes(other) {
			return []Finding{pvcsShared.at("spec.pvcSelector", "it selects PVCs in namespace %s that %s selects too",
				Quote(namespace), other).about(namespace)}
		}
	}

	return nil
}

type pvcSelector struct {
	matchLabels labels.Set
	// requirements include the matchLabels.
	requirements labels.Requirements
}

// parseSelector returns nil for an invalid selector.
func parseSelector(selector *metav1.LabelSelector) *pvcSelector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}

	requirements, _ := parsed.Requirements()

	return &pvcSelector{selector.MatchLabels, requirements}
}

// overlaps reports whether a PVC that is labelled for one selector can match the other with no further label. The hub
// does not see the PVCs, so selectors on unrelated labels count as apart.
func (s *pvcSelector) overlaps(other *pvcSelector) bool {
	// Most pairs are told apart here, with no allocation.
	if labels.Conflicts(s.matchLabels, other.matchLabels) {
		return false
	}

	a, b := s.requirements, other.requirements
	if !keysWithin(a, b) && !keysWithin(b, a) {
		return false
	}

	both := slices.Concat(a, b)

	return !slices.ContainsFunc(both, func(r labels.Requirement) bool { return !satisfiable(both, r.Key()) })
}

func keysWithin(some, all labels.Requirements) bool {
	return !slices.ContainsFunc(some, func(r labels.Requirement) bool {
		return !slices.ContainsFunc(all, func(other labels.Requirement) bool { return other.Key() == r.Key() })
	})
}

// satisfiable reports whether some value of a label, or its absence, meets every requirement on it.
func satisfiable(requirements labels.Requirements, key string) bool {
	const unmentioned = "a value that no valid selector holds"

	onKey := slices.DeleteFunc(slices.Clone(requirements), func(r labels.Requirement) bool { return r.Key() != key })
	meetsAll := func(set labels.Set) bool {
		return !slices.ContainsFunc(onKey, func(r labels.Requirement) bool { return !r.Matches(set) })
	}

	for _, requirement := range onKey {
		if slices.ContainsFunc(requirement.ValuesUnsorted(), func(value string) bool { return meetsAll(labels.Set{key: value}) }) {
			return true
		}
	}

	return meetsAll(nil) || meetsAll(labels.Set{key: unmentioned})
}
