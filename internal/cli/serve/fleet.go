package serve

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
)

func (o *options) setupFleet(context.Context, ctrl.Manager) error { return nil }
