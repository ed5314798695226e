// Package tiers reads the order in which applications start from their DRPCs, and finds its waves and its cycles.
package tiers

import (
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
)

const (
	// MaxNames is the most that either annotation may list.
	MaxNames = 50

	maxQuoted = 100
)

// Key names a DRPC.
type Key = types.NamespacedName

// KeyOf names the DRPC.
func KeyOf(drpc *ramen.DRPlacementControl) Key {
	return Key{Namespace: drpc.Namespace, Name: drpc.Name}
}

// After returns the DRPCs that start before this one. With an error, it returns those that could be read.
func After(drpc *ramen.DRPlacementControl) ([]Key, error) {
	return parse(drpc, wire.AnnotationAfter, "NAMESPACE/NAME", func(item string) (Key, bool) { return parseKey(item, drpc.Namespace) })
}

// Workload is an object whose readiness tells that an application is up. Its namespace is empty unless the user gave one.
type Workload struct {
	Kind schema.GroupVersionKind
	types.NamespacedName
}

var workloadKinds = map[schema.GroupVersionKind][]string{
	{Group: "apps", Version: "v1", Kind: "Deployment"}:            {"deployment", "deployments", "deploy"},
	{Group: "apps", Version: "v1", Kind: "StatefulSet"}:           {"statefulset", "statefulsets", "sts"},
	{Group: "kubevirt.io", Version: "v1", Kind: "VirtualMachine"}: {"virtualmachine", "virtualmachines", "vm"},
}

// IsWorkloadKind reports whether ReadyWhen can return the kind.
func IsWorkloadKind(kind schema.GroupVersionKind) bool {
	return workloadKinds[kind] != nil
}

// ReadyWhen returns the objects that must be ready for the application to be up. It takes kinds as kubectl spells them.
// With an error, it returns those that could be read.
func ReadyWhen(drpc *ramen.DRPlacementControl) ([]Workload, error) {
	const form = "KIND/NAME, of the kind Deployment, StatefulSet or VirtualMachine"

	return parse(drpc, wire.AnnotationReadyWhen, form, func(item string) (Workload, bool) {
		spelling, name, _ := strings.Cut(item, "/")
		key, valid := parseKey(name, "")

		for kind, spellings := range workloadKinds {
			if slices.Contains(spellings, strings.TrimSuffix(strings.ToLower(spelling), "."+kind.Group)) {
				return Workload{kind, key}, valid
			}
		}

		return Workload{}, false
	})
}

func parse[T comparable](drpc *ramen.DRPlacementControl, annotation, form string, read func(string) (T, bool)) ([]T, error) {
	var (
		items []T
		err   error
	)

	for text := range strings.SplitSeq(drpc.Annotations[annotation], ",") {
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}

		switch item, valid := read(text); {
		case !valid:
			err = fmt.Errorf("%s has %q, which is not %s", annotation, bounded.Text(maxQuoted, text), form)
		case slices.Contains(items, item):
		case len(items) == MaxNames:
			return items, fmt.Errorf("%s has more than %d names", annotation, MaxNames)
		default:
			items = append(items, item)
		}
	}

	return items, err
}

// parseKey reads NAMESPACE/NAME, or NAME in the given namespace.
func parseKey(text, namespace string) (Key, bool) {
	first, name, qualified := strings.Cut(text, "/")
	if !qualified {
		return Key{Namespace: namespace, Name: text}, len(validation.IsDNS1123Subdomain(text)) == 0
	}

	return Key{Namespace: first, Name: name}, len(validation.IsDNS1123Label(first))+len(validation.IsDNS1123Subdomain(name)) == 0
}
