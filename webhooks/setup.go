package webhooks

import (
	"context"
	"errors"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/drlatch/drlatch/internal/rules"
)

// Options are the administrator's choices.
type Options struct {
	RamenNamespace string
	Orchestrators  []string
	WarnOnly       bool
}

// Setup serves the hooks from a manager's webhook server, at the paths that config/webhook names.
func Setup(ctx context.Context, mgr manager.Manager, options Options) error {
	syncer := newInventorySyncer(mgr, options.RamenNamespace)
	if err := syncer.watchServedKinds(ctx); err != nil {
		return err
	}

	guard := &Guard{
		Orchestrators: options.Orchestrators,
		WarnOnly:      options.WarnOnly,
		Inventory:     syncer.inventoryFor,
		Patience:      cacheLag,
		Client:        mgr.GetClient(),
		Recorder:      mgr.GetEventRecorder("drlatch"),
	}

	server := mgr.GetWebhookServer()
	server.Register("/validate", Serve(guard.Validate))
	server.Register("/default", Serve(guard.Default))

	return errors.Join(
		registerMetrics(metrics.Registry),
		mgr.Add(syncer),
		mgr.AddReadyzCheck("webhook-server", server.StartedChecker()),
		mgr.AddReadyzCheck("webhook-context", func(*http.Request) error {
			if syncer.inventoryFor(rules.KindConfigMap) == nil {
				return errors.New("the rules' context has not synced")
			}

			return nil
		}),
	)
}
