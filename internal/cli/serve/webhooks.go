package serve

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/webhooks"
)

const (
	enforcementDeny = "deny"
	enforcementWarn = "warn"
)

type webhookOptions struct {
	address       string
	certDir       string
	enforcement   string
	orchestrators []string
}

func (o *webhookOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.address, "webhook-bind-address", ":9443", "HOST:PORT at which to serve the webhooks")
	flags.StringVar(&o.certDir, "webhook-cert-dir", filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs"),
		"folder with the webhooks' tls.crt and tls.key")
	flags.StringVar(&o.enforcement, "enforcement", enforcementDeny, "deny, or warn to turn each refusal into a warning")
	flags.StringSliceVar(&o.orchestrators, "orchestrators", rules.DefaultOrchestrators(),
		"exact usernames of the programs that carry out failovers; the webhook configuration needs the same list")
}

func (o *webhookOptions) newServer() (webhook.Server, error) {
	if o.enforcement != enforcementDeny && o.enforcement != enforcementWarn {
		return nil, fmt.Errorf("--enforcement: unknown mode %q: choose %s or %s", o.enforcement, enforcementDeny, enforcementWarn)
	}

	return webhooks.NewServer(o.address, o.certDir)
}

func (o *options) setupWebhooks(ctx context.Context, mgr ctrl.Manager) error {
	return webhooks.Setup(ctx, mgr, webhooks.Options{
		RamenNamespace: o.ramenNamespace,
		Orchestrators:  o.webhooks.orchestrators,
		WarnOnly:       o.webhooks.enforcement == enforcementWarn,
	})
}
