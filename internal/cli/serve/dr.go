package serve

import (
	"context"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/controllers/drpc"
	"github.com/drlatch/drlatch/internal/hub"
)

type drOptions struct {
	refreshPeerClassIDs bool
}

func (o *drOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.refreshPeerClassIDs, "refresh-peer-class-ids", false,
		"let the identifiers in a VRG's peerClasses follow its DRPolicy, within one scheme")
}

func (o *options) setupDR(ctx context.Context, mgr ctrl.Manager) error {
	tuneCollector()

	if err := hub.RequireKinds(mgr.GetClient()); err != nil {
		return err
	}

	if err := hub.AddIndexes(ctx, mgr, hub.OwnerIndexes()...); err != nil {
		return err
	}

	if err := o.setupFleet(ctx, mgr); err != nil {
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
	})
}
