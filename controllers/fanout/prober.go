package fanout

import (
	"context"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/background"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const probeTimeout = 10 * time.Second

// probeTarget is everything that a probe's verdict depends on, so a change to any of it is probed at once.
type probeTarget struct {
	profile ramen.S3StoreProfile
	keys    ramenconfig.Keys
}

type probeJobs = background.Jobs[probeTarget, struct{}]

// newProbeJobs keeps checking each cluster's store. A store that fails is checked sooner, so that a repair shows quickly.
func newProbeJobs(interval, timeout time.Duration) *probeJobs {
	return &probeJobs{
		Repeat: interval, LongestRetry: interval,
		Attempt: func(ctx context.Context, target probeTarget) (struct{}, error) {
			// A new connection each time notices a certificate that has changed or expired.
			store, err := objectstore.New(target.profile, target.keys)
			if err != nil {
				return struct{}{}, err
			}
			defer store.Close()

			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()

			return struct{}{}, store.Probe(ctx)
		},
	}
}

// probe has the cluster's store checked from now on, and returns the latest verdict.
func (r *reconciler) probe(ctx context.Context, seen *clusterplan.Delivery) clusterplan.Probe {
	key := client.ObjectKey{Name: seen.Name}

	profile, exists := seen.ProfileToProbe()
	if !exists {
		r.probes.Forget(key)

		return clusterplan.Probe{}
	}

	_, keys, err := r.opener.Secret(ctx, profile)
	if err != nil {
		r.probes.Forget(key)

		return clusterplan.Probe{Fault: faultOf(err)}
	}

	result := r.probes.Ensure(ctx, key, probeTarget{profile: profile, keys: keys})

	return clusterplan.Probe{Passed: result.Known && result.Err == nil, Fault: faultOf(result.Err)}
}
