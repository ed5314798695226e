package sandbox

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReplaceCRD gives an installed CRD another schema, as an upgrade does.
func (c *Cluster) ReplaceCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var stored apiextensionsv1.CustomResourceDefinition
		if err := c.Get(ctx, client.ObjectKeyFromObject(crd), &stored); err != nil {
			return err
		}

		stored.Spec.Versions = crd.Spec.Versions

		return c.Update(ctx, &stored)
	})
}
