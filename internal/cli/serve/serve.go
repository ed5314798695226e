// Package serve is the command that runs the operator.
package serve

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/drlatch/drlatch/api/wire"
)

const (
	componentWebhooks = "webhooks"
	componentDR       = "dr"
	componentQuota    = "quota"
)

var components = []string{componentWebhooks, componentDR, componentQuota}

type options struct {
	enable         []string
	kubeconfig     string
	ramenNamespace string
	metricsAddress string
	probeAddress   string
	pprofAddress   string
	leaderElect    bool
	log            zap.Options

	webhooks webhookOptions
	dr       drOptions
	fanout   fanoutOptions
	quota    quotaOptions
}

// NewCommand returns `drlatch serve`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the webhooks and reconcilers",
		Example: "  drlatch serve --enable=webhooks,dr",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return o.run(command.Context()) },
	}

	flags := command.Flags()
	flags.StringSliceVar(&o.enable, "enable", []string{componentWebhooks},
		"components to run: "+strings.Join(components, ", "))
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config or the pod's account)")
	flags.StringVar(&o.ramenNamespace, "ramen-namespace", wire.DefaultRamenNamespace,
		"namespace of Ramen's ConfigMap, S3 secrets and leader lease")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8443", "where to serve authenticated metrics; 0 turns them off")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 turns them off")
	flags.StringVar(&o.pprofAddress, "pprof-bind-address", "0", "where to serve Go's profiles, unauthenticated; 0 turns them off")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "reconcile only while holding the lease (Ramen's own, with dr)")
	o.webhooks.addFlags(flags)
	o.dr.addFlags(flags)
	o.fanout.addFlags(flags)
	o.quota.addFlags(flags)

	logFlags := flag.NewFlagSet("", flag.ContinueOnError)
	o.log.BindFlags(logFlags)
	flags.AddGoFlagSet(logFlags)

	return command
}

func (o *options) enabled(component string) bool {
	return slices.Contains(o.enable, component)
}

func (o *options) validate() error {
	if len(o.enable) == 0 {
		return errors.New("--enable is empty: choose from " + strings.Join(components, ", "))
	}

	for _, component := range o.enable {
		if !slices.Contains(components, component) {
			return fmt.Errorf("--enable: unknown component %q: choose from %s", component, strings.Join(components, ", "))
		}
	}

	return nil
}

func (o *options) run(ctx context.Context) error {
	if err := o.validate(); err != nil {
		return err
	}

	log := zap.New(zap.UseFlagOptions(&o.log))
	ctrl.SetLogger(log)
	klog.SetLogger(log)

	mgr, err := o.newManager()
	if err != nil {
		return err
	}

	setups := map[string]func(context.Context, ctrl.Manager) error{
		componentWebhooks: o.setupWebhooks,
		componentDR:       o.setupDR,
		componentQuota:    o.setupQuota,
	}

	for _, component := range components {
		if !o.enabled(component) {
			continue
		}

		if err := setups[component](ctx, mgr); err != nil {
			return fmt.Errorf("%s: %w", component, err)
		}
	}

	return mgr.Start(ctx)
}
