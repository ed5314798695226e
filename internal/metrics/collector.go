// Package metrics exports the state of a hub's DR objects, under Ramen's metric names where Ramen has them. Every series
// is built from the cache at scrape time, so none outlives its object.
package metrics

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// readTimeout is a backstop: reads of a synced cache do not block.
const readTimeout = 5 * time.Second

// Collector is a prometheus.Collector and a manager's Runnable.
type Collector struct {
	Cache client.Reader
}

// Start exports the metrics while this replica leads. A standby's copies would break rules that join on a policy.
func (c *Collector) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(c); err != nil {
		return fmt.Errorf("registering the hub's metrics: %w", err)
	}

	<-ctx.Done()
	metrics.Registry.Unregister(c)

	return nil
}

// Describe implements prometheus.Collector.
func (*Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range descriptions {
		out <- desc
	}
}

// Collect implements prometheus.Collector. A failed read fails the scrape, since missing series would resolve alerts.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()

	var (
		clusters ramen.DRClusterList
		policies ramen.DRPolicyList
		drpcs    ramen.DRPlacementControlList
	)

	err := errors.Join(
		c.Cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy),
		c.Cache.List(ctx, &policies, client.UnsafeDisableDeepCopy),
		c.Cache.List(ctx, &drpcs, client.UnsafeDisableDeepCopy))
	if err != nil {
		out <- prometheus.NewInvalidMetric(protectedApps, err)

		return
	}

	s := scrape(out)
	for i := range clusters.Items {
		s.cluster(&clusters.Items[i])
	}

	byName := s.policies(policies.Items)
	for i := range drpcs.Items {
		drpc := &drpcs.Items[i]
		s.application(drpc)
		s.recovery(drpc)
		s.sync(drpc, byName[drpc.Spec.DRPolicyRef.Name])
	}

	s.totals(drpcs.Items)
}
