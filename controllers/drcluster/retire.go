package drcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// retire removes what is left of a cluster that no policy lists, and then the DRCluster's finalizer. It also runs after
// someone has removed the finalizer by hand.
func (r *reconciler) retire(ctx context.Context, s *scope) error {
	works := kube.Pointers(s.works)
	if s.ConfigWork.ManifestWork != nil {
		works = slices.Insert(works, 0, s.ConfigWork.ManifestWork)
	}

	// The fan-out deletes its own works, in its own order.
	ours := slices.DeleteFunc(slices.Clone(works), func(work *workv1.ManifestWork) bool {
		return work != s.ConfigWork.ManifestWork && !clusterplan.FenceKind.Matches(work) && !clusterplan.ModeKind.Matches(work)
	})
	views := slices.DeleteFunc(kube.Pointers(s.views), func(v *view.ManagedClusterView) bool {
		return v.Spec.Scope.Kind != clusterplan.FenceKind.Kind && v.Spec.Scope.Kind != clusterplan.ModeKind.Kind
	})
	views = append(views, kube.Pointers(s.info.Views)...)

	err := errors.Join(deleteAll(ctx, r.client, views), deleteAll(ctx, r.client, ours), r.abandon(ctx, works))
	if err != nil || s.DRCluster == nil {
		return err
	}

	if err := r.abandonWorksOfLostCluster(ctx, s); err != nil {
		return err
	}

	if len(works) > 0 {
		status := *s.DRCluster.Status.DeepCopy()
		conditions.Set(&status.Conditions, s.DRCluster.Generation, s.Now, conditions.True(wire.ConditionDeletionHeld, wire.ReasonWorksRemain,
			fmt.Sprintf("Waiting for ManifestWork %s to go", client.ObjectKeyFromObject(works[0]))))

		return r.writeStatus(ctx, s.DRCluster, status)
	}

	err = kube.Patch(ctx, r.client, s.DRCluster, func() { controllerutil.RemoveFinalizer(s.DRCluster, wire.FinalizerDRCluster) })

	return client.IgnoreNotFound(err)
}

// abandonWorksOfLostCluster takes the deletion of a DRCluster as the administrator's word that a cluster that does not
// answer never will. No agent is left to finish deleting its works, and the DRPCs that own them would wait for ever.
func (r *reconciler) abandonWorksOfLostCluster(ctx context.Context, s *scope) error {
	if s.Available {
		return nil
	}

	var works workv1.ManifestWorkList
	if err := r.client.List(ctx, &works, client.MatchingFields{byAwaitedAgent: s.info.Name}); err != nil {
		return fmt.Errorf("listing the terminating works of cluster %s: %w", s.info.Name, err)
	}

	return r.abandon(ctx, kube.Pointers(works.Items))
}

// abandon removes OCM's finalizer from those of the works that are terminating on a cluster that is not available.
func (r *reconciler) abandon(ctx context.Context, works []*workv1.ManifestWork) error {
	var errs []error

	for _, work := range works {
		available, err := ocm.ClusterAvailable(ctx, r.client, work.Namespace)
		if err == nil && !available && kube.Deleting(work) {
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
