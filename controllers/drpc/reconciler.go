// Package drpc reconciles DRPlacementControls: it gathers an observation, asks package plan, and makes the writes.
package drpc

import (
	"context"
	"errors"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/secrets"
)

// Options configure the reconciler.
type Options struct {
	RamenNamespace     string
	RefreshIdentifiers bool
	Courier            *secrets.Distributor
	// Config is the cache to share with other controllers, if any.
	Config *hub.ConfigCache
}

type reconciler struct {
	Options

	client client.Client
	events recorder.EventRecorder
	s3VRGs *s3VRGJobs

	servesRules, servesApplicationSets bool
}

// scope is one reconcile of one DRPC.
type scope struct {
	*reconciler

	drpc   *ramen.DRPlacementControl
	seen   plan.Observation
	next   plan.Plan
	placer ocm.Placer
	slots  map[string]*ocm.Slot
	// setbacks are failures that are reported and retried, but do not stop the pass: one cluster's trouble must not
	// hold up a failover to the other.
	setbacks []error
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	drpc, err := kube.GetOrNil[ramen.DRPlacementControl](ctx, r.client, request.Namespace, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}

	if drpc == nil {
		r.s3VRGs.Forget(request.NamespacedName)

		return reconcile.Result{}, r.deleteViews(ctx, request.NamespacedName, everyView)
	}

	p := &scope{reconciler: r, drpc: drpc, slots: map[string]*ocm.Slot{}}

	if err := p.run(ctx); err != nil {
		return kube.Retry(err)
	}

	if p.next.Requeue {
		return reconcile.Result{RequeueAfter: time.Millisecond}, nil
	}

	// No event says that a new view's time to answer has run out.
	if slices.ContainsFunc(p.seen.Clusters, func(site plan.ClusterState) bool { return site.ViewPending }) {
		return reconcile.Result{RequeueAfter: firstAnswerWithin, Priority: new(handler.LowPriority)}, nil
	}

	return reconcile.Result{RequeueAfter: p.next.RecheckAfter, Priority: new(handler.LowPriority)}, nil
}

func (p *scope) run(ctx context.Context) error {
	proceed, err := p.gather(ctx)
	if _, taken := errors.AsType[*takenError](err); taken && kube.Deleting(p.drpc) {
		// It never had a VRG of its own, so it has nothing to remove.
		return p.release(ctx)
	}

	if p.recordError(err); err != nil || !proceed {
		return p.reportErrors(ctx)
	}

	p.next = plan.Next(p.seen)
	if p.next.NeedsS3VRG {
		p.s3VRGs.Ensure(ctx, p.key(), s3VRGQuery{client.ObjectKey{Namespace: p.seen.Namespace, Name: p.drpc.Name}, p.profiles()})
	} else {
		p.s3VRGs.Forget(p.key())
	}

	return p.act(ctx, &p.next)
}

func (p *scope) key() client.ObjectKey {
	return client.ObjectKeyFromObject(p.drpc)
}

func (p *scope) recordError(err error) {
	if err != nil {
		p.setbacks = append(p.setbacks, err)
	}
}
