package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/readiness"
)

// Kinds are those that Store needs served.
var Kinds = []string{"DRCluster", "DRPolicy", "DRPlacementControl", "ManagedCluster", "ManifestWork", "ManagedClusterView"}

const parallelWrites = 16

// Store writes a hub's objects, with their status, to an API server on which no operator runs.
func Store(ctx context.Context, c client.Client, hub *readiness.Hub) error {
	objects := slices.Concat(objectsOf(hub.Policies), objectsOf(hub.DRClusters), objectsOf(hub.ManagedClusters),
		objectsOf(hub.DRPCs), objectsOf(hub.Works), objectsOf(hub.Views))

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)

	made := map[string]bool{"": true}
	for _, object := range objects {
		if name := object.GetNamespace(); !made[name] {
			made[name] = true
			if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreAlreadyExists(err) != nil {
				return errors.Join(err, group.Wait())
			}
		}

		group.Go(func() error { return store(ctx, c, object) })
	}

	return group.Wait()
}

func store(ctx context.Context, c client.Client, object client.Object) error {
	created, _ := object.DeepCopyObject().(client.Object)

	err := c.Create(ctx, created)
	if err == nil {
		object.SetUID(created.GetUID())
		object.SetResourceVersion(created.GetResourceVersion())
		err = c.Status().Update(ctx, object)
	}

	if err != nil {
		return fmt.Errorf("storing %T %s: %w", object, object.GetName(), err)
	}

	return nil
}

func objectsOf[T any, P interface {
	*T
	client.Object
}](items []T) []client.Object {
	objects := make([]client.Object, len(items))
	for i := range items {
		objects[i] = P(&items[i])
	}

	return objects
}
