package fanout

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// retire takes everything back from a cluster whose DRCluster is gone or going.
func (r *reconciler) retire(ctx context.Context, seen *clusterplan.Delivery) error {
	r.probes.Forget(client.ObjectKey{Name: seen.Name})
	r.progress.setUsable(seen.Name, nil)

	available, err := ocm.ClusterAvailable(ctx, r.client, seen.Name)
	if err := errors.Join(err, r.withdraw(ctx, seen.Name, seen.SecretsToRetire())); err != nil {
		return err
	}

	removing, err := r.distributor.ReconcileRemovals(ctx, seen.Name, !available)
	if err != nil || seen.Work.ManifestWork == nil {
		return err
	}

	var works workv1.ManifestWorkList
	if err := r.client.List(ctx, &works, client.InNamespace(seen.Name), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the works of cluster %s: %w", seen.Name, err)
	}

	spec, deletable, err := seen.RetireWork(clusterplan.Retirement{Available: available, RemovingSecrets: removing, Works: works.Items})
	if err == nil {
		err = r.writeWork(ctx, seen, spec)
	}

	if err != nil || !deletable {
		return err
	}

	return kube.Delete(ctx, r.client, seen.Work.ManifestWork)
}

// releaseSecret lets an S3 secret be deleted after a takeover. Ramen's hub is no longer there to remove its finalizers.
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
