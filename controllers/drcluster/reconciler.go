// Package drcluster reconciles DRClusters: it gathers an observation, asks package clusterplan about fences, maintenance
// modes and validation, and makes the writes. It also keeps the views of each cluster's classes open, and retires clusters.
package drcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

type reconciler struct {
	client client.Client
}

// Reconcile brings one cluster's works, views and status up to date.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s, err := r.gather(ctx, request.Name)
	if err != nil {
		return ctrl.Result{}, err
	}

	switch {
	case s.Retiring():
		err = r.retire(ctx, s)
	case s.DRCluster != nil:
		err = r.update(ctx, s)
	}

	if err != nil {
		return kube.Retry(err)
	}

	_, recheckAfter := s.ConfigPace()

	return ctrl.Result{RequeueAfter: recheckAfter}, nil
}

// update goes on after a write that fails, so that no other fault can hold up a fence.
func (r *reconciler) update(ctx context.Context, s *scope) error {
	if !kube.Deleting(s.DRCluster) {
		if err := hub.EnsureFinalizer(ctx, r.client, s.DRCluster, wire.FinalizerDRCluster); err != nil {
			return err
		}
	}

	viewErr := r.gatherViewedWorks(ctx, s)
	if err := errors.Join(r.gatherPeer(ctx, s), r.gatherFailovers(ctx, s)); err != nil {
		return err
	}

	next := s.Next()
	errs := []error{viewErr, deleteAll(ctx, r.client, next.Delete)}

	for _, work := range next.Send {
		err := r.send(ctx, work)
		errs = append(errs, err)

		if err != nil && !kube.IsStaleWrite(err) {
			s.WriteErrors[work.Key] = err
		}
	}

	if len(s.WriteErrors) > 0 {
		next = s.Next()
	}

	if kube.Deleting(s.DRCluster) {
		errs = append(errs, r.abandonWorksOfLostCluster(ctx, s))
	}

	return errors.Join(append(errs, r.openClassViews(ctx, s), r.writeStatus(ctx, s.DRCluster, next.Status))...)
}

func (r *reconciler) send(ctx context.Context, desired clusterplan.DesiredWork) error {
	work, err := ocm.NewWork(desired.Key.Namespace, desired.Key.Name, desired.Annotations, desired.Object)
	if err != nil {
		return err
	}

	maps.Copy(work.Labels, desired.Labels)
	_, err = ocm.EnsureWork(ctx, r.client, work)

	return err
}

// openClassViews is the only writer of these views, so that the policies that share a cluster never race over them.
func (r *reconciler) openClassViews(ctx context.Context, s *scope) error {
	// A cluster that has not joined the hub has no namespace to write to.
	if s.ID == "" {
		return nil
	}

	open, prune := s.info.ViewChanges(s.NeedsOLMView())
	errs := []error{deleteAll(ctx, r.client, prune)}

	if config := s.info.ConfigView(); config != nil {
		pace, _ := s.ConfigPace()
		errs = append(errs, ocm.WritePace(ctx, r.client, config, pace))
	}

	for _, v := range open {
		_, err := ocm.EnsureView(ctx, r.client, v)
		errs = append(errs, err)
	}

	return errors.Join(errs...)
}

func (r *reconciler) writeStatus(ctx context.Context, cluster *ramen.DRCluster, status ramen.DRClusterStatus) error {
	return client.IgnoreNotFound(kube.PatchStatus(ctx, r.client, cluster, func() { cluster.Status = status }))
}

func deleteAll[T client.Object](ctx context.Context, c client.Client, objects []T) error {
	var errs []error

	for _, object := range objects {
		if err := kube.Delete(ctx, c, object); err != nil {
			errs = append(errs, fmt.Errorf("deleting %s: %w", client.ObjectKeyFromObject(object), err))
		}
	}

	return errors.Join(errs...)
}
