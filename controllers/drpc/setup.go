package drpc

import (
	"cmp"
	"context"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
)

const (
	workers = 16

	// The usual backoff grows to a quarter of an hour, which a failover cannot wait once the fault has passed.
	firstRetry   = 20 * time.Millisecond
	longestRetry = 30 * time.Second
)

// Setup adds the reconciler to a manager that has package hub's indexes.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	options.Config = cmp.Or(options.Config, &hub.ConfigCache{Reader: mgr.GetCache(), Namespace: options.RamenNamespace})
	r := &reconciler{
		Options:  options,
		client:   mgr.GetClient(),
		observer: hub.Observer{Reader: mgr.GetClient()},
		routers:  hub.Routers{Cache: mgr.GetCache()},
		events:   mgr.GetEventRecorder("drlatch"),
		s3VRGs:   newS3VRGJobs(objectstore.Opener{Config: options.Config}),
	}

	var err error

	r.views, err = newViewLoads(ctx, mgr.GetCache())
	if err != nil {
		return err
	}

	r.observer.ServesRules, err = kube.Serves(r.client, &governance.PlacementRule{})
	if err != nil {
		return err
	}

	r.observer.ServesApplicationSets, err = kube.Serves(r.client, &argocd.ApplicationSet{})
	if err != nil {
		return err
	}

	if err := hub.AddIndexes(ctx, mgr, hub.DRPCIndexes()...); err != nil {
		return err
	}

	return r.watch(ctrl.NewControllerManagedBy(mgr)).
		Named("drplacementcontrol").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, longestRetry),
			EnableWarmup:            new(true),
		}).
		Complete(r)
}

func (r *reconciler) watch(b *builder.Builder) *builder.Builder {
	b = b.WatchesRawSource(r.s3VRGs).
		Watches(&ramen.DRPlacementControl{}, r.route(r.itselfAndNeighbours), kube.IgnoreUpdatesWhere(sameDRPC)).
		Watches(&workv1.ManifestWork{}, r.route(r.routers.Marked), kube.IgnoreUpdatesWhere(sameWork)).
		Watches(&view.ManagedClusterView{}, r.route(r.routers.Marked)).
		Watches(&clusterv1beta1.Placement{}, r.route(r.placedBy(client.Object.GetName))).
		Watches(&clusterv1beta1.PlacementDecision{}, r.route(r.placedBy(placementOfDecision))).
		Watches(&ramen.DRPolicy{}, r.route(r.routers.UsingPolicy)).
		Watches(&ramen.DRCluster{}, r.route(r.routers.OnCluster), kube.IgnoreUpdatesWhere(sameDRCluster)).
		Watches(&clusterv1.ManagedCluster{}, r.route(r.routers.OnCluster), kube.IgnoreUpdatesWhere(hub.SameManagedCluster)).
		Watches(&corev1.ConfigMap{}, r.route(r.configuredBy))

	for _, kind := range r.Courier.Kinds() {
		b = b.Watches(kind, r.route(r.routers.Marked))
	}

	if r.observer.ServesRules {
		b = b.Watches(&governance.PlacementRule{}, r.route(r.placedBy(client.Object.GetName)))
	}

	if r.observer.ServesApplicationSets {
		b = b.Watches(&argocd.ApplicationSet{}, r.route(r.placedBy(placementOfSet)))
	}

	return b
}
