package serve

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/controllers/drcluster"
	"github.com/drlatch/drlatch/controllers/drpc"
	"github.com/drlatch/drlatch/controllers/drpolicy"
	"github.com/drlatch/drlatch/controllers/drrecord"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/metrics"
	"github.com/drlatch/drlatch/internal/record"
	"github.com/drlatch/drlatch/internal/tiers"
)

type drOptions struct {
	refreshPeerClassIDs bool
	orderTimeout        time.Duration
	retention           record.Retention
}

func (o *drOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.refreshPeerClassIDs, "refresh-peer-class-ids", false,
		"let the identifiers in a VRG's peerClasses follow its DRPolicy, within one scheme")
	flags.DurationVar(&o.orderTimeout, "order-timeout", tiers.DefaultTimeout, "longest wait of one application for its turn to start or stop")
	flags.DurationVar(&o.retention.MaxAge, "record-max-age", 400*24*time.Hour, "age at which a DRRecord is deleted; 0 is never")
	flags.IntVar(&o.retention.PerDRPC, "records-per-drpc", 50, "most DRRecords that are kept of one DRPC; 0 is all")
}

func (o *options) setupDR(ctx context.Context, mgr ctrl.Manager) error {
	tuneCollector()

	if err := hub.RequireKinds(mgr.GetClient()); err != nil {
		return err
	}

	if err := hub.AddIndexes(ctx, mgr, hub.ReconcilerIndexes()...); err != nil {
		return err
	}

	err := errors.Join(
		drcluster.Setup(ctx, mgr),
		drpolicy.Setup(mgr),
		drrecord.Setup(mgr, o.dr.retention),
		mgr.Add(&metrics.Collector{Cache: mgr.GetCache()}))
	if err != nil {
		return err
	}

	config := &hub.ConfigCache{Reader: mgr.GetCache(), Namespace: o.ramenNamespace}

	distributor, err := o.setupFanout(ctx, mgr, config)
	if err != nil {
		return err
	}

	return drpc.Setup(ctx, mgr, drpc.Options{
		RamenNamespace:     o.ramenNamespace,
		Config:             config,
		RefreshIdentifiers: o.dr.refreshPeerClassIDs,
		Courier:            distributor,
		OrderTimeout:       o.dr.orderTimeout,
	})
}
