package drrecord

import (
	"errors"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/record"
)

var (
	recoveryTime  = histogram("drlatch_recovery_time_seconds", "From an action's order until its application was up.")
	recoveryPoint = histogram("drlatch_recovery_point_seconds", "From the last sync before an action until its order.")
)

func histogram(name, help string) *prometheus.HistogramVec {
	buckets := []float64{5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 4 * 3600, 24 * 3600}

	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"action"})
}

func registerMetrics() error {
	// Prometheus sees no increase in a series that begins at 1, and actions are rare.
	for _, action := range []v1alpha1.Action{v1alpha1.Failover, v1alpha1.Relocate, v1alpha1.Drill} {
		recoveryTime.WithLabelValues(strings.ToLower(string(action)))
		recoveryPoint.WithLabelValues(strings.ToLower(string(action)))
	}

	return errors.Join(metrics.Registry.Register(recoveryTime), metrics.Registry.Register(recoveryPoint))
}

// announce leaves an action's events and samples, which do not depend on its record being stored.
func (r *reconciler) announce(object drpc, change record.Change) {
	spec := &change.Record.Spec
	action := fmt.Sprintf("%s from %s to %s, ordered by %q", spec.Action, spec.From, spec.To, spec.OrderedBy)

	if change.CameUp {
		label, data := strings.ToLower(string(spec.Action)), "data of unknown age"
		recoveryTime.WithLabelValues(label).Observe(spec.RecoveryTime.Seconds())

		if point := spec.RecoveryPoint; point != nil {
			data = "data " + point.Duration.String() + " old"
			recoveryPoint.WithLabelValues(label).Observe(point.Seconds())
		}

		note := fmt.Sprintf("%s: up after %s, with %s", action, spec.RecoveryTime.Duration, data)
		r.events.Eventf(object, nil, corev1.EventTypeNormal, wire.ReasonApplicationUp, "Record", "%s", bounded.Text(bounded.EventNote, note))
	}

	if change.Ended && spec.Outcome != v1alpha1.Completed {
		note := fmt.Sprintf("%s, ended as %s", action, spec.Outcome)
		r.events.Eventf(object, nil, corev1.EventTypeNormal, wire.ReasonActionEnded, "Record", "%s", bounded.Text(bounded.EventNote, note))
	}
}
