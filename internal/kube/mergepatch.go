package kube

import (
	"bytes"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

// lockedPatch is client.MergeFrom with an optimistic lock. That one decodes both objects whole to compare them, which
// is a third of the cost of a write; this one looks only into the members that differ. It owns before.
type lockedPatch struct{ before client.Object }

func (lockedPatch) Type() types.PatchType { return types.MergePatchType }

func (p lockedPatch) Data(after client.Object) ([]byte, error) {
	if after.GetResourceVersion() == "" {
		return nil, fmt.Errorf("%T %s has no resourceVersion to lock a patch with", after, client.ObjectKeyFromObject(after))
	}

	// The version then counts as changed, and a patch that holds one is refused if it is not the stored one.
	p.before.SetResourceVersion("")

	old, err := json.Marshal(p.before)
	if err != nil {
		return nil, err
	}

	updated, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}

	return json.Marshal(mergePatch(old, updated))
}

// mergePatch returns the RFC 7386 patch from one JSON value to another, both as one encoder spells them.
func mergePatch(old, updated json.RawMessage) any {
	before, after := members(old), members(updated)
	if before == nil || after == nil {
		return updated
	}

	patch := map[string]any{}

	for name := range before {
		if after[name] == nil {
			patch[name] = nil
		}
	}

	for name, value := range after {
		if !bytes.Equal(before[name], value) {
			patch[name] = mergePatch(before[name], value)
		}
	}

	return patch
}

// members returns nil for anything but an object.
func members(value json.RawMessage) map[string]json.RawMessage {
	var found map[string]json.RawMessage
	if !bytes.HasPrefix(value, []byte("{")) || wire.Decode(value, &found) != nil {
		return nil
	}

	return found
}
