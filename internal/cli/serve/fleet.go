package serve

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/controllers/drcluster"
	"github.com/drlatch/drlatch/controllers/drpolicy"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/metrics"
)

func (*options) setupFleet(ctx context.Context, mgr ctrl.Manager) error {
	return errors.Join(
		hub.AddIndexes(ctx, mgr, hub.ClusterInfoIndex()),
		drcluster.Setup(ctx, mgr),
		drpolicy.Setup(mgr),
		mgr.Add(&metrics.Collector{Cache: mgr.GetCache()}))
}
