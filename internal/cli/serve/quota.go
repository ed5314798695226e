package serve

import (
	"context"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"
)

type quotaOptions struct{}

func (o *quotaOptions) addFlags(*pflag.FlagSet) {}

func (o *options) setupQuota(context.Context, ctrl.Manager) error { return nil }
