package drpc

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// openView returns the DRPC's view of an object, which it creates on first use. Do not change it.
func (p *scope) openView(
	ctx context.Context, cluster string, name wire.Name, kind schema.GroupVersionKind, object client.ObjectKey,
) (*view.ManagedClusterView, error) {
	want := ocm.NewView(cluster, "", ocm.DRPCAnnotations(p.drpc), kind, object)
	same := func(stored *view.ManagedClusterView) bool { return ocm.SameScope(stored, want) }

	free, stored, err := findOwn(ctx, p, cluster, name, same)
	if err != nil {
		return nil, err
	}

	if stored != nil && same(stored) {
		if _, marked := ocm.DRPCOf(stored); marked {
			return stored, nil
		}
	}

	want.Name = free

	return ocm.EnsureView(ctx, p.client, want)
}

func everyView(*view.ManagedClusterView) bool { return true }

// deleteViews deletes those of a DRPC's views that match. One that the cache has yet to show brings another reconcile.
func (r *reconciler) deleteViews(ctx context.Context, drpc client.ObjectKey, match func(*view.ManagedClusterView) bool) error {
	var views view.ManagedClusterViewList

	err := r.client.List(ctx, &views, client.MatchingFields{hub.ByDRPC: drpc.String()},
		client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err != nil {
		return fmt.Errorf("listing the DRPC's views: %w", err)
	}

	for i := range views.Items {
		if v := &views.Items[i]; match(v) {
			if err := kube.Delete(ctx, r.client, v.DeepCopy()); err != nil {
				return fmt.Errorf("deleting ManagedClusterView %s/%s: %w", v.Namespace, v.Name, err)
			}
		}
	}

	return nil
}
