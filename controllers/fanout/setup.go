package fanout

import (
	"cmp"
	"errors"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/secrets"
)

const workers = 4

// Options configure the fan-out.
type Options struct {
	RamenNamespace string
	Courier        *secrets.Distributor
	// Config is the cache to share with other controllers, if any.
	Config *hub.ConfigCache
	// ProbeInterval is the time between two probes of a store that works.
	ProbeInterval time.Duration
}

// Setup adds the fan-out's controllers to the manager.
func Setup(mgr ctrl.Manager, options Options) error {
	if err := addonv1alpha1.Install(mgr.GetScheme()); err != nil {
		return err
	}

	addOns, err := kube.Serves(mgr.GetClient(), &addonv1alpha1.ManagedClusterAddOn{})
	if err != nil {
		return err
	}

	subscriptions, err := addSubscriptionCache(mgr, options.RamenNamespace)
	if err != nil {
		return err
	}

	progress := newProgress()
	options.Config = cmp.Or(options.Config, &hub.ConfigCache{Reader: mgr.GetCache(), Namespace: options.RamenNamespace})
	opener := objectstore.Opener{Config: options.Config}
	events := mgr.GetEventRecorder("drlatch")

	r := &reconciler{
		client: mgr.GetClient(), events: events, servesAddOns: addOns, subscriptions: subscriptions,
		distributor: options.Courier, opener: opener,
		profileIndex: newProfileIndex(), probes: newProbeJobs(options.ProbeInterval, probeTimeout), progress: progress,
	}
	m := &migrationReconciler{client: mgr.GetClient(), events: events, progress: progress, copies: newCopyJobs(opener), config: options.Config}
	w := &watcher{cache: mgr.GetCache(), profileIndex: r.profileIndex, progress: progress}

	return errors.Join(
		setupClusters(mgr, r, w),
		setupMigrations(mgr, m, w),
		ctrl.NewControllerManagedBy(mgr).Named("s3-secret-finalizers").
			For(&corev1.Secret{}, builder.WithPredicates(predicate.NewPredicateFuncs(isDeleting))).
			Complete(reconcile.Func(r.releaseSecret)),
	)
}

func setupClusters(mgr ctrl.Manager, r *reconciler, w *watcher) error {
	onSpec := kube.IgnoreUpdatesWhere(sameSpec)

	b := ctrl.NewControllerManagedBy(mgr).Named("fanout").
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&ramen.DRCluster{}).
		Watches(&ramen.DRCluster{}, kube.RouteByName(w.peers), onSpec).
		Watches(&ramen.DRPolicy{}, kube.RouteByName(members), onSpec).
		Watches(&corev1.ConfigMap{}, kube.RouteByName(w.all), builder.WithPredicates(predicate.NewPredicateFuncs(isHubConfig))).
		Watches(&corev1.Secret{}, kube.RouteByName(w.all), builder.WithPredicates(predicate.NewPredicateFuncs(mayHoldS3Keys))).
		Watches(&clusterv1.ManagedCluster{}, kube.RouteByName(w.managedCluster), kube.IgnoreUpdatesWhere(hub.SameManagedCluster)).
		Watches(&workv1.ManifestWork{}, kube.RouteByName(w.workOwner)).
		Watches(&workv1.ManifestWork{}, w.indexHandler(), onSpec).
		Watches(&view.ManagedClusterView{}, w.indexHandler()).
		Watches(&view.ManagedClusterView{}, kube.RouteByName(olmViewCluster)).
		WatchesRawSource(&w.progress.clusters).
		WatchesRawSource(r.probes)
	for _, kind := range r.distributor.Kinds() {
		b = b.Watches(kind, kube.RouteByName(r.distributor.ClustersFor))
	}

	if r.subscriptions != nil {
		b = b.WatchesRawSource(ctrlsource.Kind(r.subscriptions, client.Object(kube.NewUnstructured(subscriptionKind)), kube.RouteByName(w.all)))
	}

	if r.servesAddOns {
		b = b.Watches(&addonv1alpha1.ManagedClusterAddOn{}, kube.RouteByName(addOnCluster), onSpec)
	}

	return b.Complete(r)
}

func setupMigrations(mgr ctrl.Manager, m *migrationReconciler, w *watcher) error {
	drpcs, onSpec := hub.Routers{Cache: mgr.GetCache()}, kube.IgnoreUpdatesWhere(sameSpec)

	return ctrl.NewControllerManagedBy(mgr).Named("s3-profile-change").
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&ramen.DRPlacementControl{}, builder.WithPredicates(predicate.NewPredicateFuncs(w.mayBeMigrating))).
		Watches(&ramen.DRCluster{}, kube.Route(drpcs.OnCluster), onSpec).
		Watches(&ramen.DRPolicy{}, kube.Route(drpcs.UsingPolicy), onSpec).
		Watches(&workv1.ManifestWork{}, kube.Route(drpcs.Marked), kube.IgnoreUpdatesWhere(w.sameProfiles)).
		Watches(&view.ManagedClusterView{}, kube.Route(drpcs.Marked), builder.WithPredicates(predicate.NewPredicateFuncs(w.ownerIsMigrating))).
		WatchesRawSource(&w.progress.drpcs).
		WatchesRawSource(m.copies).
		Complete(m)
}
