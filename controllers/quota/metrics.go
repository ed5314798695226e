package quota

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/usage"
)

var (
	snapshotBytes  = describe("snapshot_bytes", "Size of the snapshots charged to a StoragePolicyUsage.")
	driftBytes     = describe("drift_bytes", "What a snapshot StoragePolicyUsage records, less the sum of its volumes.")
	flagDrift      = describe("annotation_drift", "1 if a usage's missing-capacity annotation is wrong, else 0.")
	unknownVolumes = describe("unknown_size_volumes", "Volumes of unknown snapshot size charged to a StoragePolicyUsage.")
	missingUsage   = describe("missing_usage", "1 while snapshots are charged to a StoragePolicyUsage that does not exist.")

	limitBytes    = describe("limit_bytes", "The limit of a StoragePolicyQuota.")
	usedBytes     = describe("used_bytes", "What usages of every kind record as used against a StoragePolicyQuota.")
	reservedBytes = describe("reserved_bytes", "What usages of every kind record as reserved against a StoragePolicyQuota.")
)

func describe(name, help string) *prometheus.Desc {
	labels := []string{"obj_namespace", "obj_name", "storage_policy"}

	return prometheus.NewDesc("drlatch_quota_"+name, help, labels, nil)
}

// collector builds every series at scrape time, so that none outlives its object.
type collector struct {
	lastResults *lastResults
	// quotas is nil where StoragePolicyQuota is not served.
	quotas client.Reader
}

// Start exports the metrics while this replica leads. A standby would only repeat them.
func (c *collector) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(c); err != nil {
		return fmt.Errorf("registering quota metrics: %w", err)
	}

	<-ctx.Done()
	metrics.Registry.Unregister(c)

	return nil
}

// Describe implements prometheus.Collector.
func (*collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		snapshotBytes, driftBytes, flagDrift, unknownVolumes, missingUsage, limitBytes, usedBytes, reservedBytes,
	} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *collector) Collect(out chan<- prometheus.Metric) {
	// One repeated series would fail the whole scrape. It can arise for a moment when a usage changes account, and
	// for good when a StorageClass is named like the usage of a VolumeAttributesClass.
	type series struct {
		desc                    *prometheus.Desc
		namespace, name, policy string
	}

	seen := map[series]bool{}
	gauge := func(desc *prometheus.Desc, value int64, namespace, name, policy string) {
		if key := (series{desc, namespace, name, policy}); !seen[key] {
			seen[key] = true

			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), namespace, name, policy)
		}
	}

	for account, e := range c.lastResults.all() {
		if e.missing() {
			gauge(missingUsage, 1, account.Namespace, account.UsageName(), account.Policy)
		}

		for name, drift := range e.drift {
			gauge(snapshotBytes, e.total.Bytes, account.Namespace, name, account.Policy)
			gauge(unknownVolumes, int64(len(e.total.Unknown)), account.Namespace, name, account.Policy)
			gauge(driftBytes, drift.Bytes, account.Namespace, name, account.Policy)
			gauge(flagDrift, oneIf(drift.Flag), account.Namespace, name, account.Policy)
		}
	}

	for _, b := range c.budgets() {
		gauge(usedBytes, b.Used, b.Namespace, b.Quota, b.Policy)
		gauge(reservedBytes, b.Reserved, b.Namespace, b.Quota, b.Policy)

		if b.Limit != nil {
			gauge(limitBytes, *b.Limit, b.Namespace, b.Quota, b.Policy)
		}
	}
}

func (c *collector) budgets() []usage.Budget {
	if c.quotas == nil {
		return nil
	}
	// Collect is given no context. Reads of a synced cache do not block, so the deadline is only a backstop.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()

	var (
		quotas cns.StoragePolicyQuotaList
		usages cns.StoragePolicyUsageList
	)

	err := errors.Join(
		c.quotas.List(ctx, &quotas, client.UnsafeDisableDeepCopy),
		c.quotas.List(ctx, &usages, client.UnsafeDisableDeepCopy),
	)
	if err != nil {
		log.Log.Error(err, "Leaving quota limits out of this scrape")

		return nil
	}

	return usage.Budgets(quotas.Items, usages.Items)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}

	return 0
}
