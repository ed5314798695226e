package fanout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// retire takes everything back from a cluster whose DRCluster is gone or going. The work wire.ClusterWork goes last:
// it holds the DRCluster's finalizer in place, and its roles let the agent delete what the other works delivered.
func (r *reconciler) retire(ctx context.Context, s *scope) error {
	r.prober.forget(s.key())
	r.progress.setDelivered(s.name, nil)

	available, err := ocm.ClusterAvailable(ctx, r.client, s.name)
	if err != nil {
		return err
	}
	// With neither a DRCluster nor a work, this may be a hub being restored, with its policies back first.
	if s.drCluster != nil || s.work != nil {
		held, err := r.distributor.Held(ctx, s.name)
		if err != nil {
			return err
		}
		if err := r.withdraw(ctx, s.name, held); err != nil {
			return err
		}
	}
	// Deleting the DRCluster of a cluster that does not answer is the administrator's word that it never will.
	removing, err := r.distributor.ReconcileRemovals(ctx, s.name, !available)
	if err != nil || s.work == nil || kube.Deleting(s.work) {
		return err
	}

	if err := r.prepareToOrphan(ctx, s); err != nil {
		return err
	}
	if available {
		busy, err := r.agentIsBusy(ctx, s.name)
		if err != nil || busy || removing || !orphaned(s.work) {
			return err
		}
	}
	return kube.Delete(ctx, r.client, s.work)
}

// prepareToOrphan marks what is to stay on the cluster. The config is among it, and must name no store any more.
func (r *reconciler) prepareToOrphan(ctx context.Context, s *scope) error {
	if s.config != nil && len(s.shipped.ProfileNames()) > 0 {
		return r.shipConfig(ctx, s, nil)
	}
	return kube.Patch(ctx, r.client, s.work, func() { s.work.Spec = mergeSpec(s.work, nil) })
}

// agentIsBusy reports whether another of the hub's works is being deleted, or will be with the DRCluster.
func (r *reconciler) agentIsBusy(ctx context.Context, cluster string) (bool, error) {
	var works workv1.ManifestWorkList
	if err := r.client.List(ctx, &works, client.InNamespace(cluster), client.UnsafeDisableDeepCopy); err != nil {
		return false, fmt.Errorf("listing the works of cluster %s: %w", cluster, err)
	}
	return slices.ContainsFunc(works.Items, func(work workv1.ManifestWork) bool {
		goesWithCluster := work.Name == wire.ClusterConfigWork || work.Annotations[wire.AnnotationDRClusterName] == cluster
		leaving := kube.Deleting(&work) && work.Labels[wire.LabelCreatedByRamen] == wire.True
		return work.Name != wire.ClusterWork && (goesWithCluster || leaving)
	}), nil
}

// releaseSecret lets an S3 secret be deleted after a takeover. Nobody else is left to remove upstream's finalizers.
func (r *reconciler) releaseSecret(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret, err := kube.GetOrNil[corev1.Secret](ctx, r.client, request.Namespace, request.Name)
	if secret == nil || !kube.Deleting(secret) {
		return reconcile.Result{}, err
	}
	return kube.Retry(client.IgnoreNotFound(kube.Patch(ctx, r.client, secret, func() {
		controllerutil.RemoveFinalizer(secret, wire.FinalizerSecret)
		controllerutil.RemoveFinalizer(secret, wire.FinalizerVeleroSecret)
	})))
}
