// Package drpc reconciles DRPlacementControls: it gathers an observation, asks package plan, and makes the writes.
package drpc

import (
	"context"
	"errors"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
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
	// OrderTimeout ends each wait that the start order causes.
	OrderTimeout time.Duration
}

type reconciler struct {
	Options

	client   client.Client
	observer hub.Observer
	routers  hub.Routers
	events   recorder.EventRecorder
	s3VRGs   *s3VRGJobs
	views    *viewLoads
}

// scope is one reconcile of one DRPC.
type scope struct {
	*reconciler
	*hub.Application

	next plan.Plan
	// failures are reported and retried, but not all stop the reconcile: one cluster's trouble must not hold up a
	// failover to the other.
	failures []error
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	drpc, err := kube.GetOrNil[ramen.DRPlacementControl](ctx, r.client, request.Namespace, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}

	if drpc == nil || kube.Deleting(drpc) && !controllerutil.ContainsFinalizer(drpc, wire.FinalizerDRPC) {
		r.s3VRGs.Forget(request.NamespacedName)

		return reconcile.Result{}, r.deleteViews(ctx, request.NamespacedName, everyView)
	}

	s := &scope{reconciler: r}

	s.Application, err = r.observer.Observe(ctx, drpc, time.Now())
	if err != nil {
		s.Application = &hub.Application{Observation: plan.Observation{DRPC: drpc}}
	} else {
		err = s.run(ctx)
	}

	s.recordError(err)

	if err := s.reportErrors(ctx); err != nil {
		return kube.Retry(err)
	}

	return s.result(), nil
}

func (s *scope) run(ctx context.Context) error {
	switch {
	case s.FollowsPlacement():
		return s.followPlacement(ctx)
	case s.BlockedReason != "" && !controllerutil.ContainsFinalizer(s.DRPC, wire.FinalizerDRPC):
		// Until the DRPC has a finalizer it touches no cluster, so that it can be deleted at once.
		s.Clusters = nil
		s.recordError(s.readNeighbours(ctx))
	default:
		err := s.gather(ctx)
		if _, taken := errors.AsType[*hub.TakenError](err); taken && kube.Deleting(s.DRPC) {
			// The DRPC never had a VRG of its own, so it has nothing to remove.
			return s.removeFinalizers(ctx)
		}

		if err != nil {
			return err
		}
	}

	s.next = plan.Next(s.Observation)
	s.act(ctx)

	return nil
}

// result asks for the reconciles that no event will bring.
func (s *scope) result() reconcile.Result {
	switch {
	case s.next.Requeue:
		return reconcile.Result{RequeueAfter: time.Millisecond}
	case slices.ContainsFunc(s.Clusters, func(cluster plan.ClusterState) bool { return cluster.ViewPending }):
		return reconcile.Result{RequeueAfter: hub.FirstAnswerWithin, Priority: new(handler.LowPriority)}
	default:
		return reconcile.Result{RequeueAfter: s.next.RecheckAfter, Priority: new(handler.LowPriority)}
	}
}

func (s *scope) recordError(err error) {
	if err != nil {
		s.failures = append(s.failures, err)
	}
}
