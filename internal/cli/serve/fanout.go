package serve

import (
	"context"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"
)

type fanoutOptions struct{}

func (o *fanoutOptions) addFlags(*pflag.FlagSet) {}

func (o *options) setupFanout(context.Context, ctrl.Manager) (any, error) { return nil, nil }
