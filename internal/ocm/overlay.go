package ocm

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/json"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// overlayVRG encodes want on top of a stored VRG, so that the fields of a newer Ramen survive. A merge patch would not
// do: it replaces lists whole, and with them the unknown fields of each peerClass.
func overlayVRG(stored []byte, want *ramen.VolumeReplicationGroup) (workv1.Manifest, error) {
	if stored == nil {
		return NewManifest(want)
	}

	var (
		whole map[string]any
		typed ramen.VolumeReplicationGroup
	)

	if err := errors.Join(json.Unmarshal(stored, &whole), wire.Decode(stored, &typed)); err != nil {
		return workv1.Manifest{}, fmt.Errorf("decoding a VRG: %w", err)
	}

	known, err := fieldsOf(&typed)
	if err != nil {
		return workv1.Manifest{}, err
	}

	wanted, err := fieldsOf(want)
	if err != nil {
		return workv1.Manifest{}, err
	}

	return manifestOf(delivered(overlayMap(whole, known, wanted)))
}

// overlay makes the change from known to wanted in whole, of which known is the part that our types can see.
func overlay(whole, known, wanted any) any {
	if reflect.DeepEqual(known, wanted) {
		return whole
	}

	switch wanted := wanted.(type) {
	case map[string]any:
		wholeMap, _ := whole.(map[string]any)
		knownMap, _ := known.(map[string]any)

		return overlayMap(wholeMap, knownMap, wanted)
	case []any:
		wholeList, _ := whole.([]any)
		knownList, _ := known.([]any)

		return overlayList(wholeList, knownList, wanted)
	default:
		return wanted
	}
}

func overlayMap(whole, known, wanted map[string]any) map[string]any {
	merged := make(map[string]any, len(whole))

	for key, value := range whole {
		if _, isKnown := known[key]; !isKnown {
			merged[key] = value
		}
	}

	for key, value := range wanted {
		if stored, isStored := whole[key]; isStored {
			value = overlay(stored, known[key], value)
		}

		merged[key] = value
	}

	return merged
}

func overlayList(whole, known, wanted []any) []any {
	merged := slices.Clone(wanted)

	for i, item := range wanted {
		at := slices.IndexFunc(known, func(old any) bool { return reflect.DeepEqual(old, item) })
		if id := identity(item); at < 0 && id != "" {
			at = slices.IndexFunc(known, func(old any) bool { return identity(old) == id })
		}

		if at >= 0 && at < len(whole) {
			merged[i] = overlay(whole[at], known[at], item)
		}
	}

	return merged
}

// identity tells apart the items of a VRG's lists: peerClasses by their class, the others by their PVC.
func identity(item any) string {
	fields, _ := item.(map[string]any)

	if pvc, ok := fields["protectedPVC"].(map[string]any); ok {
		return fmt.Sprint(pvc["namespace"], "/", pvc["name"])
	}

	if name, ok := fields["pvcName"].(string); ok {
		return fmt.Sprint(fields["pvcNamespace"], "/", name)
	}

	class, _ := fields["storageClassName"].(string)

	return class
}
