package drcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// retire removes what is left of a cluster that no policy lists, and then the DRCluster's finalizer. It also runs after
// someone has removed the finalizer by hand.
func (r *reconciler) retire(ctx context.Context, s *scope) error {
	next := s.Retire(kube.Pointers(s.works), kube.Pointers(s.views))
	views := slices.Concat(next.DeleteViews, kube.Pointers(s.info.Views))

	err := errors.Join(deleteAll(ctx, r.client, views), deleteAll(ctx, r.client, next.DeleteWorks), r.abandon(ctx, next.Awaited))
	if err != nil || s.DRCluster == nil {
		return err
	}

	if err := r.abandonWorksOfLostCluster(ctx, s); err != nil {
		return err
	}

	if next.Status != nil {
		return r.writeStatus(ctx, s.DRCluster, *next.Status)
	}

	err = kube.Patch(ctx, r.client, s.DRCluster, func() { controllerutil.RemoveFinalizer(s.DRCluster, wire.FinalizerDRCluster) })

	return client.IgnoreNotFound(err)
}

// abandonWorksOfLostCluster covers the works of DRPCs too, whose deletion would wait for them for ever.
func (r *reconciler) abandonWorksOfLostCluster(ctx context.Context, s *scope) error {
	var works workv1.ManifestWorkList
	if err := r.client.List(ctx, &works, client.MatchingFields{byAwaitedAgent: s.info.Name}); err != nil {
		return fmt.Errorf("listing the terminating works of cluster %s: %w", s.info.Name, err)
	}

	return r.abandon(ctx, kube.Pointers(works.Items))
}

// abandon removes OCM's finalizer from the works that no agent is left to delete.
func (r *reconciler) abandon(ctx context.Context, works []*workv1.ManifestWork) error {
	var errs []error

	for _, work := range works {
		available, err := ocm.ClusterAvailable(ctx, r.client, work.Namespace)
		if err == nil && clusterplan.Abandoned(work, available) {
			err = ocm.AbandonWork(ctx, r.client, work)
		}

		errs = append(errs, err)
	}

	return errors.Join(errs...)
}

// awaitedAgent returns the cluster whose agent a terminating work of Ramen's waits for.
func awaitedAgent(work *workv1.ManifestWork) []string {
	return onlyIf(kube.Deleting(work) && controllerutil.ContainsFinalizer(work, wire.FinalizerWork) && ocm.MadeByRamen(work), work.Namespace)
}
