package serve

import (
	"context"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/controllers/quota"
	"github.com/drlatch/drlatch/internal/kube"
)

type quotaOptions struct {
	mode           quota.Mode
	leaseNamespace string
}

func (o *quotaOptions) addFlags(flags *pflag.FlagSet) {
	o.mode = quota.Enforce
	flags.Var(&o.mode, "quota-mode", "enforce corrects snapshot usages; report only shows their drift, by event and metric")
	flags.StringVar(&o.leaseNamespace, "quota-lease-namespace", wire.Namespace, "namespace of the leader lease, where quota runs without dr")
}

func (o *options) setupQuota(ctx context.Context, mgr ctrl.Manager) error {
	versions, err := kube.RegisterCNS(mgr.GetConfig(), mgr.GetScheme())
	if err != nil {
		return err
	}

	mgr.GetLogger().Info("Following snapshot usage", "version", versions.Usage, "mode", o.quota.mode)

	return quota.Setup(ctx, mgr, versions, o.quota.mode)
}
