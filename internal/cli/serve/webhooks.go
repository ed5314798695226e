package serve

import (
	"context"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

type webhookOptions struct{}

func (o *webhookOptions) addFlags(*pflag.FlagSet) {}

func (o *webhookOptions) newServer() (webhook.Server, error) { return nil, nil }

func (o *options) setupWebhooks(context.Context, ctrl.Manager) error { return nil }
