package serve

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/controllers/fanout"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/secrets"
)

type fanoutOptions struct {
	transport     secrets.Transport
	probeInterval time.Duration
}

func (o *fanoutOptions) addFlags(flags *pflag.FlagSet) {
	o.transport = secrets.Auto
	flags.Var(&o.transport, "secret-transport",
		"how secrets reach managed clusters; auto is policy where OCM's governance CRDs are installed")
	flags.DurationVar(&o.probeInterval, "s3-probe-interval", time.Minute, "time between two checks of a cluster's S3 store")
}

// setupFanout returns the distributor, which the DRPC's reconciler shares for VolSync's keys.
func (o *options) setupFanout(ctx context.Context, mgr ctrl.Manager, config *hub.ConfigCache) (*secrets.Distributor, error) {
	if o.fanout.probeInterval < time.Second {
		return nil, errors.New("--s3-probe-interval must be at least 1s")
	}

	distributor, err := secrets.NewDistributor(ctx, mgr, o.ramenNamespace, o.fanout.transport)
	if err != nil {
		return nil, err
	}

	mgr.GetLogger().Info("Delivering secrets", "transport", distributor.Transport())

	return distributor, fanout.Setup(mgr, fanout.Options{
		RamenNamespace: o.ramenNamespace, Courier: distributor, Config: config, ProbeInterval: o.fanout.probeInterval,
	})
}
