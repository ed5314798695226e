package kube

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/seeded"
)

// values draws from few names and few leaves, so that two objects often agree in part.
func values(depth int) *rapid.Generator[any] {
	leaves := rapid.SampledFrom([]any{nil, true, int64(1), "", "{", "<é>"})
	if depth == 0 {
		return leaves
	}

	inner := values(depth - 1)
	objects := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", `c/"<`}), inner, 0, 3).AsAny()

	return rapid.OneOf(objects, objects, leaves, rapid.SliceOfN(inner, 0, 2).AsAny())
}

func objectWith(spec any, version string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetName("a")
	object.SetResourceVersion(version)

	return object
}

func TestLockedPatchIsControllerRuntimes(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		before, after := objectWith(values(3).Draw(t, "before"), "7"), objectWith(values(3).Draw(t, "after"), "7")

		decoded := func(patch client.Patch) (fields any) {
			data, err := patch.Data(after)
			if err != nil || json.Unmarshal(data, &fields) != nil {
				t.Fatalf("got %s, %v", data, err)
			}

			return fields
		}

		want := decoded(client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		if diff := cmp.Diff(want, decoded(lockedPatch{before})); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestLockedPatchIsNeverSentUnlocked(t *testing.T) {
	if data, err := (lockedPatch{objectWith("a", "")}).Data(objectWith("b", "")); err == nil {
		t.Errorf("got %s for an object that was never read", data)
	}
}
