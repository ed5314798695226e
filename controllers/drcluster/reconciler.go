// Package drcluster validates DRClusters, ships their DRClusterConfig, keeps views of their classes open, fences them,
// puts their storage into maintenance modes, and retires them.
package drcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
)

type reconciler struct {
	client client.Client
}

// scope is what every step of a reconcile starts from.
type scope struct {
	// cluster is as it was read. It is nil once the DRCluster is gone.
	cluster  *ramen.DRCluster
	site     *hub.ManagedClusterInfo
	policies []ramen.DRPolicy
	// works and views are those with the DRCluster's annotation.
	works []workv1.ManifestWork
	views []view.ManagedClusterView
	// status is the next status, which each step adds its part to.
	status *ramen.DRClusterStatus
}

// Reconcile brings one cluster's works, views and status up to date.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s, err := r.gather(ctx, request.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	leaving := s.cluster == nil || kube.Deleting(s.cluster)
	switch {
	case leaving && len(s.policies) == 0:
		err = r.retire(ctx, s)
	case s.cluster != nil:
		err = r.maintain(ctx, s)
	}
	return kube.Retry(err)
}

func (r *reconciler) gather(ctx context.Context, name string) (*scope, error) {
	cluster, err := kube.GetOrNil[ramen.DRCluster](ctx, r.client, "", name)
	if err != nil {
		return nil, fmt.Errorf("reading DRCluster %s: %w", name, err)
	}
	s := &scope{cluster: cluster}
	if cluster != nil {
		s.status = cluster.Status.DeepCopy()
	}
	if s.policies, err = hub.PoliciesOf(ctx, r.client, name); err != nil {
		return nil, err
	}
	if s.works, s.views, err = owned(ctx, r.client, name); err != nil {
		return nil, err
	}
	s.site, err = hub.ReadClusterInfo(ctx, r.client, name)
	return s, err
}

// maintain runs every step whatever became of the one before: a site that is dead, misconfigured or being deleted must
// still be fenced.
func (r *reconciler) maintain(ctx context.Context, s *scope) error {
	if !kube.Deleting(s.cluster) {
		if err := hub.EnsureFinalizer(ctx, r.client, s.cluster, wire.FinalizerDRCluster); err != nil {
			return err
		}
	}
	var errs []error
	for _, step := range []func(context.Context, *scope) error{
		r.fence, r.maintenanceModes, r.shipConfig, r.openViews, r.validate, r.holdDeletion, r.writeStatus,
	} {
		errs = append(errs, step(ctx, s))
	}
	return errors.Join(errs...)
}

func (r *reconciler) writeStatus(ctx context.Context, s *scope) error {
	return client.IgnoreNotFound(kube.PatchStatus(ctx, r.client, s.cluster, func() { s.cluster.Status = *s.status }))
}

// report sets a condition. A settled one that Ramen's hub worded differently is not rewritten.
func (s *scope) report(conditionType string, report kube.Report) {
	old := meta.FindStatusCondition(s.status.Conditions, conditionType)
	settled := slices.Contains([]string{wire.ReasonSucceeded, wire.ReasonClean, wire.ReasonFenced}, report.Reason)
	if settled && old != nil && old.Reason == report.Reason && old.ObservedGeneration == s.cluster.Generation {
		report.Message = old.Message
	}
	report.Set(&s.status.Conditions, conditionType, s.cluster.Generation)
}

func says(status metav1.ConditionStatus, reason, message string) kube.Report {
	return kube.Report{Status: status, Reason: reason, Message: message}
}
