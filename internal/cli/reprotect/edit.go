package reprotect

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/rules"
)

// edit is what the user wants changed in a DRPC. Each field may be nil.
type edit struct {
	manifest    *unstructured.Unstructured
	pvcSelector *metav1.LabelSelector
}

func (e edit) applyTo(old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	edited := cmp.Or(e.manifest, old).DeepCopy()

	// The hub writes this one, so a manifest lacks it, and the new VRG must be where the PVCs are.
	if namespace := old.GetAnnotations()[wire.AnnotationAppNamespace]; namespace != "" {
		edited.SetAnnotations(labels.Merge(labels.Set{wire.AnnotationAppNamespace: namespace}, edited.GetAnnotations()))
	}

	if e.pvcSelector == nil {
		return edited, nil
	}

	selector, err := runtime.DefaultUnstructuredConverter.ToUnstructured(e.pvcSelector)
	if err != nil {
		return nil, err
	}

	return edited, unstructured.SetNestedMap(edited.Object, selector, "spec", "pvcSelector")
}

// readManifest returns the one DRPC in a file that the user's name and namespace allow. Other kinds, such as its
// Placement, are passed over.
func readManifest(path string, key client.ObjectKey, namespaceGiven bool) (*unstructured.Unstructured, error) {
	objects, err := readObjects(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}

	selection := readiness.Selection{Name: key.Name}
	if namespaceGiven {
		selection.Namespace = key.Namespace
	}

	var found []*unstructured.Unstructured

	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), key.Namespace))

		if object.GetKind() == rules.KindDRPC && object.GetName() != "" && selection.Matches(object) {
			found = append(found, object)
		}
	}

	if len(found) != 1 {
		return nil, fmt.Errorf("%s must hold one DRPlacementControl, or one of the name and namespace that you give, and holds %d",
			path, len(found))
	}

	// The successor is built from these, and whatever is not a string would be dropped without a word.
	for _, field := range []string{"labels", "annotations"} {
		if _, _, err := unstructured.NestedNullCoercingStringMap(found[0].Object, "metadata", field); err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
	}

	return found[0], nil
}

func specField(drpc *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(drpc.Object, append([]string{"spec"}, path...)...)

	return value
}

// selectorText leaves a selector that is malformed for the API server to refuse.
func selectorText(drpc *unstructured.Unstructured) string {
	var selector metav1.LabelSelector

	fields, _, _ := unstructured.NestedMap(drpc.Object, "spec", "pvcSelector")
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)

	return readiness.SelectorText(&selector)
}
