package drcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// holdDeletion is the first half of retiring a cluster, while policies still list it. Its DRPCs can go now.
func (r *reconciler) holdDeletion(ctx context.Context, s *scope) error {
	if !kube.Deleting(s.cluster) {
		return nil
	}
	var names []string
	for i := range s.policies {
		names = append(names, s.policies[i].Name)
	}
	slices.Sort(names)
	s.report(wire.ConditionDeletionHeld, says(yes, wire.ReasonInUse, "Delete the DRPolicies that list it: "+strings.Join(names, ", ")))
	return r.releaseSite(ctx, s)
}

// retire removes what is left of a cluster that no policy lists, and then its finalizer. It also runs after someone
// has removed the finalizer by hand.
func (r *reconciler) retire(ctx context.Context, s *scope) error {
	works, views, err := r.remains(ctx, s)
	if err != nil {
		return err
	}
	// The fan-out deletes its own works, in its own order.
	ours := slices.DeleteFunc(slices.Clone(works), func(w *workv1.ManifestWork) bool {
		return w.Name != wire.ClusterConfigWork && !fenceOrders.matches(w) && !modeOrders.matches(w)
	})
	err = errors.Join(deleteAll(ctx, r.client, views), deleteAll(ctx, r.client, ours), r.release(ctx, works))
	if err != nil || s.cluster == nil {
		return err
	}
	if err := r.releaseSite(ctx, s); err != nil {
		return err
	}
	if len(works) > 0 {
		s.report(wire.ConditionDeletionHeld, says(yes, wire.ReasonWorksRemain,
			fmt.Sprintf("Waiting for ManifestWork %s to go", client.ObjectKeyFromObject(works[0]))))
		return r.writeStatus(ctx, s)
	}
	err = kube.Patch(ctx, r.client, s.cluster, func() { controllerutil.RemoveFinalizer(s.cluster, wire.FinalizerDRCluster) })
	return client.IgnoreNotFound(err)
}

func (r *reconciler) remains(ctx context.Context, s *scope) ([]*workv1.ManifestWork, []*view.ManagedClusterView, error) {
	works := pointers(s.works)
	config, err := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, s.site.Name, wire.ClusterConfigWork)
	if config != nil {
		works = slices.Insert(works, 0, config)
	}
	views := slices.DeleteFunc(pointers(s.views), func(v *view.ManagedClusterView) bool {
		return v.Spec.Scope.Kind != fenceOrders.Kind && v.Spec.Scope.Kind != modeOrders.Kind
	})
	return works, append(views, pointers(s.site.Views)...), err
}

// releaseSite takes the deletion of a DRCluster as the administrator's word that a cluster that does not answer never
// will, and so that no agent is left to finish deleting its works.
func (r *reconciler) releaseSite(ctx context.Context, s *scope) error {
	if ocm.Available(s.site.Cluster) {
		return nil
	}
	var works workv1.ManifestWorkList
	if err := r.client.List(ctx, &works, client.MatchingFields{byAwaitedAgent: s.site.Name}); err != nil {
		return fmt.Errorf("listing the terminating works of cluster %s: %w", s.site.Name, err)
	}
	return r.release(ctx, pointers(works.Items))
}

// release removes OCM's finalizer from those of the works that are terminating on a cluster that is not available.
func (r *reconciler) release(ctx context.Context, works []*workv1.ManifestWork) error {
	var errs []error
	for _, work := range works {
		available, err := ocm.ClusterAvailable(ctx, r.client, work.Namespace)
		if err == nil && !available && kube.Deleting(work) {
			err = kube.Patch(ctx, r.client, work, func() { controllerutil.RemoveFinalizer(work, wire.FinalizerWork) })
		}
		if err = client.IgnoreNotFound(err); err != nil {
			errs = append(errs, fmt.Errorf("releasing ManifestWork %s: %w", client.ObjectKeyFromObject(work), err))
		}
	}
	return errors.Join(errs...)
}

// awaitedAgent returns the cluster whose agent a terminating work of Ramen's waits for. Older releases set no label.
func awaitedAgent(work *workv1.ManifestWork) []string {
	if !kube.Deleting(work) || !controllerutil.ContainsFinalizer(work, wire.FinalizerWork) {
		return nil
	}
	_, ofDRPC := ocm.DRPCOf(work)
	if ofDRPC || work.Labels[wire.LabelCreatedByRamen] == wire.True || work.Annotations[wire.AnnotationDRClusterName] != "" {
		return []string{work.Namespace}
	}
	return nil
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
