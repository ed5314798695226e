package kube

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Serves reports whether the cluster has the object's kind.
func Serves(c client.Client, object client.Object) (bool, error) {
	gvk, err := c.GroupVersionKindFor(object)
	if err != nil {
		return false, err
	}

	_, err = c.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if meta.IsNoMatchError(err) {
		return false, nil
	}

	if err != nil {
		return false, fmt.Errorf("asking whether the cluster serves %s: %w", gvk.GroupKind(), err)
	}

	return true, nil
}

// Require fails with one line that names the first missing kind and the remedy.
func Require(c client.Client, remedy string, objects ...client.Object) error {
	for _, object := range objects {
		served, err := Serves(c, object)
		if err != nil {
			return err
		}

		if !served {
			gvk, _ := c.GroupVersionKindFor(object)

			return fmt.Errorf("the cluster does not serve %s (%s): %s", gvk.Kind, gvk.GroupVersion(), remedy)
		}
	}

	return nil
}
