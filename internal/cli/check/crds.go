package check

import (
	"context"
	"errors"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/crdschema"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// readCRDs adds the CRDs in files and folders to a set.
func (r *reader) readCRDs(paths []string, crds crdschema.Set) error {
	if len(paths) == 0 {
		return nil
	}

	found := false

	err := r.eachDocument(paths, func(o *object) error {
		var definition apiextensionsv1.CustomResourceDefinition

		err := json.Unmarshal(o.json, &definition)
		if definition.GroupVersionKind() != crdKind {
			return nil
		}

		found = true

		if err == nil {
			err = crds.Add(&definition)
		}

		if err != nil {
			return o.fault("", "%.300s", err)
		}

		return nil
	})
	if err == nil && !found {
		return errors.New("--crds: there is no CustomResourceDefinition in " + strings.Join(paths, ", "))
	}

	return err
}

// readLiveCRDs adds a cluster's CRDs of Ramen's group to a set. It lists their names alone: all the CRDs of an
// OpenShift cluster are tens of megabytes.
func readLiveCRDs(ctx context.Context, c client.Reader, crds crdschema.Set) error {
	var names metav1.PartialObjectMetadataList

	names.SetGroupVersionKind(crdKind)

	if err := c.List(ctx, &names); err != nil {
		return fmt.Errorf("listing CRDs: %w", err)
	}

	for _, item := range names.Items {
		if !strings.HasSuffix(item.Name, "."+ramen.GroupVersion.Group) {
			continue
		}

		var (
			live       unstructured.Unstructured
			definition apiextensionsv1.CustomResourceDefinition
		)

		live.SetGroupVersionKind(crdKind)

		if err := c.Get(ctx, client.ObjectKey{Name: item.Name}, &live); err != nil {
			return fmt.Errorf("reading CRD %s: %w", item.Name, err)
		}

		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &definition); err != nil {
			return fmt.Errorf("reading CRD %s: %w", item.Name, err)
		}

		if err := crds.Add(&definition); err != nil {
			return err
		}
	}

	return nil
}
