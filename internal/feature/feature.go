// Package feature says what a cluster's dr-cluster operator can do.
//
// The evidence is the operator's CRD for VolumeReplicationGroups. An API server drops the fields that a CRD does not
// have, and reports success, so the hub has to know before it writes.
package feature

import (
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

// Feature is something that the hub may ask of an operator, and that an older one cannot do.
type Feature string

// The features. Their names are stored in a DRCluster's condition.
const (
	DryRun       Feature = "DryRun"
	GlobalGroups Feature = "GlobalGroups"
	NoSubmariner Feature = "VolSyncWithoutSubmariner"
	Groups       Feature = "Groups"
	PeerClasses  Feature = "PeerClasses"
)

// all is in the order of the messages: the latest feature first.
var all = []Feature{DryRun, GlobalGroups, NoSubmariner, Groups, PeerClasses}

var details = map[Feature]struct {
	// field is the VRG's, and since is the release of OpenShift Data Foundation that brought it.
	field, since, words string
}{
	DryRun:       {"spec.dryRun", "4.22", "test failovers"},
	GlobalGroups: {"spec.async.peerClasses.global", "4.22", "global replication groups"},
	NoSubmariner: {"spec.volSync.rsSpec", "4.21", "VolSync without Submariner"},
	Groups:       {"spec.async.peerClasses.grouping", "4.20", "grouped and offloaded peerClasses"},
	PeerClasses:  {"spec.async.peerClasses", "4.18", "peerClasses"},
}

// NeededBy returns the features without which an operator would take a peerClass for another scheme.
func NeededBy(entry ramen.PeerClass) []Feature {
	var needed []Feature

	if entry.Global {
		needed = append(needed, GlobalGroups)
	}

	if entry.Grouping || entry.Offloaded {
		needed = append(needed, Groups)
	}

	return needed
}

// Support is what is known of one operator. The zero value knows nothing.
type Support struct {
	Known   bool      `json:"known"`
	Missing []Feature `json:"missing,omitempty"`
}

// InCRD reads an operator's CRD for VolumeReplicationGroups.
func InCRD(crd *apiextensionsv1.CustomResourceDefinition) Support {
	return Support{Known: true, Missing: slices.DeleteFunc(slices.Clone(all), func(feature Feature) bool {
		return HasField(crd, details[feature].field)
	})}
}

// Of reads what Condition stored on a DRCluster, which may be nil.
func Of(cluster *ramen.DRCluster) Support {
	if cluster == nil {
		return Support{}
	}

	condition := meta.FindStatusCondition(cluster.Status.Conditions, wire.ConditionOperatorDiscovered)
	if condition == nil || condition.Status != metav1.ConditionTrue {
		return Support{}
	}

	reasons := strings.Split(condition.Reason, ",")

	return Support{Known: true, Missing: slices.DeleteFunc(slices.Clone(all), func(feature Feature) bool {
		return !slices.Contains(reasons, wire.PrefixLacks+string(feature))
	})}
}

// Condition describes an operator that is Known. It is True for an older one too: that cluster is sound, and ramenctl
// takes any other status for a fault.
func (s Support) Condition() metav1.Condition {
	reasons := []string{wire.ReasonAllFeatures}
	if len(s.Missing) > 0 {
		reasons = nil
	}

	for _, feature := range s.Missing {
		reasons = append(reasons, wire.PrefixLacks+string(feature))
	}

	return conditions.True(wire.ConditionOperatorDiscovered, strings.Join(reasons, ","), "The dr-cluster operator "+s.String())
}

// Lacks reports whether the operator is known not to have the feature. False is no proof that it has.
func (s Support) Lacks(feature Feature) bool {
	return slices.Contains(s.Missing, feature)
}

// String completes "The operator".
func (s Support) String() string {
	if !s.Known {
		return "has not been discovered"
	}

	if len(s.Missing) == 0 {
		return "has every feature that drlatch uses"
	}

	words := make([]string, len(s.Missing))
	for i, feature := range s.Missing {
		words[i] = fmt.Sprintf("%s (from %s)", details[feature].words, details[feature].since)
	}

	return "lacks " + strings.Join(words, ", ")
}

// MissingOn says that a cluster's operator lacks the feature, and which release has it.
func (f Feature) MissingOn(cluster string) string {
	return fmt.Sprintf("the dr-cluster operator on %s does not support %s, which came with release %s (its VRG has no %s)",
		cluster, details[f].words, details[f].since, details[f].field)
}

// UnknownOn says that it is not known whether a cluster's operator has the feature.
func (f Feature) UnknownOn(cluster string) string {
	return fmt.Sprintf("it is not known whether the dr-cluster operator on %s supports %s (see the condition %s of its DRCluster)",
		cluster, details[f].words, wire.ConditionOperatorDiscovered)
}

// HasField reports whether one of Ramen's CRDs has a field, such as "spec.dryRun". The path goes through lists.
func HasField(crd *apiextensionsv1.CustomResourceDefinition, path string) bool {
	version, err := apihelpers.GetSchemaForVersion(crd, ramen.GroupVersion.Version)
	if err != nil || version == nil || version.OpenAPIV3Schema == nil {
		return false
	}

	schema := version.OpenAPIV3Schema

	for name := range strings.SplitSeq(path, ".") {
		if schema.Items != nil && schema.Items.Schema != nil {
			schema = schema.Items.Schema
		}

		property, found := schema.Properties[name]
		if !found {
			return false
		}

		schema = &property
	}

	return true
}
