package fanout

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/kube"
)

var subscriptionKind = schema.GroupVersionKind{Group: "operators.coreos.com", Version: "v1alpha1", Kind: "Subscription"}

// addSubscriptionCache returns nil on a hub without OLM. The manager's own cache would watch Subscriptions in every
// namespace, and cannot be told to limit a kind that may not exist.
func addSubscriptionCache(mgr ctrl.Manager, ramenNamespace string) (cache.Cache, error) {
	if served, err := kube.Serves(mgr.GetClient(), kube.NewUnstructured(subscriptionKind)); !served {
		return nil, err
	}

	hub, err := cluster.New(mgr.GetConfig(), func(options *cluster.Options) {
		options.Scheme, options.HTTPClient = mgr.GetScheme(), mgr.GetHTTPClient()
		options.Cache.DefaultNamespaces = map[string]cache.Config{ramenNamespace: {}}
	})
	if err != nil {
		return nil, fmt.Errorf("watching the hub's Subscriptions: %w", err)
	}

	return hub.GetCache(), mgr.Add(hub)
}

func (r *reconciler) hubSubscriptions(ctx context.Context) ([]clusterplan.Subscription, error) {
	if r.subscriptions == nil {
		return nil, nil
	}

	stored := kube.NewUnstructuredList(subscriptionKind)
	if err := r.subscriptions.List(ctx, stored); err != nil {
		return nil, fmt.Errorf("listing the hub's Subscriptions: %w", err)
	}

	subscriptions := make([]clusterplan.Subscription, len(stored.Items))
	for i, item := range stored.Items {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &subscriptions[i]); err != nil {
			return nil, fmt.Errorf("reading Subscription %s: %w", client.ObjectKeyFromObject(&item), err)
		}
	}

	return subscriptions, nil
}
