// Package managed reads managed clusters directly, through the user's own contexts. The hub sees no PVC that is not protected.
package managed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/kube"
)

// Cluster is a managed cluster, and how to reach it.
type Cluster struct {
	*console.Session

	// Name is the hub's name for the cluster, and Context the kubeconfig's.
	Name, Context string
}

// Read calls read for each context's cluster, all at once, and returns the results in the contexts' order. It fails if
// any cluster does: what that one holds is unknown, not absent.
func Read[T any](
	ctx context.Context, s *console.Session, contexts []string, read func(context.Context, Cluster) (T, error),
) ([]T, error) {
	clusters := make([]Cluster, len(contexts))

	for i, name := range contexts {
		// The empty name would mean the current context, which is the hub's.
		if name == "" || slices.Index(contexts, name) != i {
			return nil, fmt.Errorf("--contexts has an empty or repeated name: %q", contexts)
		}

		session, err := s.Open(name)
		if err != nil {
			return nil, err
		}

		clusters[i] = Cluster{Session: session, Name: name, Context: name}
	}

	var group sync.WaitGroup

	results, errs := make([]T, len(clusters)), make([]error, len(clusters))

	for i, cluster := range clusters {
		group.Go(func() {
			err := cluster.findName(ctx)
			if err == nil {
				results[i], err = read(ctx, cluster)
			}

			// As text, or the hub's session would explain it again, with the hub's address.
			if err != nil {
				errs[i] = fmt.Errorf("context %s: %s", cluster.Context, cluster.Explain(err).Error())
			}
		})
	}

	group.Wait()

	return results, errors.Join(errs...)
}

// findName takes the name of the DRClusterConfig that the hub has sent. Without one, the context's name stands.
func (c *Cluster) findName(ctx context.Context) error {
	var configs ramen.DRClusterConfigList

	err := c.Client.List(ctx, &configs)
	if len(configs.Items) == 1 {
		c.Name = configs.Items[0].Name
	}

	if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil
	}

	return err
}

// PVCs returns the claims of a namespace, or of all, that a VRG could select and that are there to stay.
func (c *Cluster) PVCs(ctx context.Context, namespace string) ([]corev1.PersistentVolumeClaim, error) {
	var list corev1.PersistentVolumeClaimList

	err := c.Client.List(ctx, &list, client.InNamespace(namespace))

	return slices.DeleteFunc(list.Items, func(pvc corev1.PersistentVolumeClaim) bool {
		return kube.Deleting(&pvc) || pvc.Labels[wire.LabelCreatedByRamen] == wire.True ||
			pvc.Labels[wire.LabelCreatedBy] == wire.CreatedByVolSync
	}), err
}

// SizeOf returns a claim's capacity, or what it asks for until it is bound.
func SizeOf(pvc *corev1.PersistentVolumeClaim) string {
	if capacity := pvc.Status.Capacity.Storage(); !capacity.IsZero() {
		return capacity.String()
	}

	return pvc.Spec.Resources.Requests.Storage().String()
}

// Selects reports whether a DRPC's selector matches a claim. One that is malformed matches none.
func Selects(drpc *ramen.DRPlacementControl, pvc *corev1.PersistentVolumeClaim) bool {
	selector, err := metav1.LabelSelectorAsSelector(&drpc.Spec.PVCSelector)

	return err == nil && selector.Matches(labels.Set(pvc.Labels))
}
