package fanout

import (
	"context"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// watcher turns events into the keys that they concern.
type watcher struct {
	cache        client.Reader
	profileIndex *profileIndex
	progress     *progress
}

func (w *watcher) all(ctx context.Context, _ client.Object) ([]string, error) {
	var clusters ramen.DRClusterList

	err := w.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy)

	names := make([]string, len(clusters.Items))
	for i := range clusters.Items {
		names[i] = clusters.Items[i].Name
	}

	return names, err
}

func (w *watcher) peers(ctx context.Context, cluster client.Object) ([]string, error) {
	policies, err := hub.PoliciesOf(ctx, w.cache, cluster.GetName())

	return hub.MembersOf(policies), err
}

func members(_ context.Context, object client.Object) ([]string, error) {
	policy, _ := object.(*ramen.DRPolicy)

	return policy.Spec.DRClusters, nil
}

// managedCluster also wakes the migrations on the cluster, which wait for it only while it is available.
func (w *watcher) managedCluster(_ context.Context, cluster client.Object) ([]string, error) {
	w.progress.wakeMigrationsOn(cluster.GetName())

	return []string{cluster.GetName()}, nil
}

func addOnCluster(_ context.Context, addOn client.Object) ([]string, error) {
	if addOn.GetName() != volSyncAddOn {
		return nil, nil
	}

	return []string{addOn.GetNamespace()}, nil
}

func olmViewCluster(_ context.Context, object client.Object) ([]string, error) {
	if v, _ := object.(*view.ManagedClusterView); hub.IsOLMView(v) {
		return []string{v.Namespace}, nil
	}

	return nil, nil
}

// workOwner wakes a cluster for its own works, and for any other while it is being retired.
func (w *watcher) workOwner(ctx context.Context, work client.Object) ([]string, error) {
	cluster := work.GetNamespace()
	if work.GetName() == wire.ClusterWork || work.GetAnnotations()[wire.AnnotationDRClusterName] == cluster {
		return []string{cluster}, nil
	}

	if work.GetLabels()[wire.LabelCreatedByRamen] != wire.True && work.GetName() != wire.ClusterConfigWork {
		return nil, nil
	}

	drCluster, err := kube.GetOrNil[ramen.DRCluster](ctx, w.cache, "", cluster, client.UnsafeDisableDeepCopy)
	if err != nil || drCluster != nil && !kube.Deleting(drCluster) {
		return nil, err
	}

	return []string{cluster}, nil
}

// indexHandler keeps the profile index up to date with works or with views.
func (w *watcher) indexHandler() handler.EventHandler {
	record := func(q kube.Queue, object client.Object, vrgs []ramenconfig.VRGProfiles) {
		if w.profileIndex.record(object.GetNamespace(), sourceOf(object), vrgs) {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: object.GetNamespace()}})
		}
	}

	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q kube.Queue) { record(q, e.Object, vrgsOf(e.Object)) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q kube.Queue) {
			record(q, e.ObjectNew, vrgsOf(e.ObjectNew))
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q kube.Queue) { record(q, e.Object, nil) },
	}
}

func isDeleting(object client.Object) bool { return kube.Deleting(object) }

func isHubConfig(configMap client.Object) bool { return configMap.GetName() == wire.HubConfigMap }

// mayHoldS3Keys skips the tokens and certificates that share Ramen's namespace.
func mayHoldS3Keys(object client.Object) bool {
	secret, _ := object.(*corev1.Secret)

	return secret.Type == corev1.SecretTypeOpaque || len(secret.Data[wire.KeyAccessKeyID]) > 0
}

func (w *watcher) mayBeMigrating(drpc client.Object) bool {
	return drpc.GetAnnotations()[wire.AnnotationS3Filling] != "" || w.progress.isMigrating(client.ObjectKeyFromObject(drpc))
}

func (w *watcher) ownerIsMigrating(object client.Object) bool {
	drpc, ok := ocm.DRPCOf(object)

	return ok && w.progress.isMigrating(drpc)
}

func sameSpec(old, updated client.Object) bool { return old.GetGeneration() == updated.GetGeneration() }

// sameProfiles reports whether a work names the profiles that it did, and its application is not migrating.
func (w *watcher) sameProfiles(old, updated client.Object) bool {
	return !w.ownerIsMigrating(updated) && (sameSpec(old, updated) || slices.Equal(profilesIn(vrgsOf(old)), profilesIn(vrgsOf(updated))))
}
