package fanout

import (
	"context"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const probeTimeout = 10 * time.Second

// probeTarget is everything that a verdict depends on, so a change to any of it is probed at once.
type probeTarget struct {
	profile ramen.S3StoreProfile
	keys    ramenconfig.Keys
}

// newProber keeps checking each cluster's store. One that fails is checked sooner, so that a repair shows quickly.
func newProber(interval, timeout time.Duration, wake func(cluster client.ObjectKey)) *jobs[probeTarget] {
	return &jobs[probeTarget]{
		wake: wake, repeat: interval, longestRetry: interval,
		attempt: func(ctx context.Context, target probeTarget) error {
			// A new connection each time notices a certificate that has changed or expired.
			store, err := objectstore.New(target.profile, target.keys)
			if err != nil {
				return err
			}
			defer store.Close()

			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			return store.Probe(ctx)
		},
	}
}
