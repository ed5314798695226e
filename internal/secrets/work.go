package secrets

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// workName gives each secret a work of its own, so that one that cannot be applied hides no other's confirmation.
func workName(target client.ObjectKey) string {
	return wire.WorkName(wire.WorkTypeSecret, target.Name, target.Namespace).Hashed
}

func (c *Distributor) findWork(ctx context.Context, cluster string, target client.ObjectKey) (*workv1.ManifestWork, error) {
	return kube.GetOrNil[workv1.ManifestWork](ctx, c.reader, cluster, workName(target))
}

func (c *Distributor) deliverByWork(ctx context.Context, payload Payload, clusters []string) (bool, error) {
	delivered := true

	for _, cluster := range clusters {
		want, err := newWork(payload, cluster)
		if err != nil {
			return false, err
		}

		work, err := ocm.EnsureWork(ctx, c.client, want)
		if err != nil {
			return false, err
		}

		if kube.Deleting(work) || !ocm.Applied(work) {
			delivered = false

			continue
		}

		// The work owns the secret now, and a Policy that leaves a cluster removes nothing from it.
		bound, err := c.findDelivery(ctx, payload.policy.Namespace, payload.Target)
		if err != nil {
			return false, err
		}

		if err := c.unplace(ctx, bound, cluster); err != nil {
			return false, err
		}
	}

	return delivered, nil
}

func newWork(payload Payload, cluster string) (*workv1.ManifestWork, error) {
	annotations := ocm.DRClusterAnnotations(cluster)
	if payload.owner != nil {
		annotations = ocm.DRPCAnnotations(payload.owner)
		annotations[wire.AnnotationDRPCUID] = string(payload.owner.GetUID())
	}

	annotations[wire.AnnotationSecret] = payload.Target.String()

	work, err := ocm.NewWork(cluster, workName(payload.Target), annotations, &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: payload.Target.Namespace, Name: payload.Target.Name},
		Type:       corev1.SecretTypeOpaque,
		Data:       payload.data,
	})
	if err != nil {
		return nil, err
	}
	// Spelt out, so that it undoes the orphaning of a move to the other transport that was called off.
	work.Spec.DeleteOption = &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeForeground}

	return work, nil
}

// releaseWork deletes a secret's work and leaves the secret. The agent gives up ownership only while applying, so
// deleting the work any sooner would take the secret with it.
func (c *Distributor) releaseWork(ctx context.Context, cluster string, payload Payload) error {
	if work, err := c.findWork(ctx, cluster, payload.Target); work == nil || kube.Deleting(work) {
		return err
	}
	// That last apply must not put back a key that has been rotated since.
	want, err := newWork(payload, cluster)
	if err != nil {
		return err
	}

	ocm.Orphan(want)

	work, err := ocm.EnsureWork(ctx, c.client, want)
	if err != nil || !ocm.Applied(work) {
		return err
	}

	return kube.Delete(ctx, c.client, work)
}
