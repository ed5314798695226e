package webhooks

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/drlatch/drlatch/internal/rules"
)

var admissions = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "drlatch_admission_total",
	Help: "Writes in which an admission rule found something, by what became of the finding. Dry runs are not counted.",
}, []string{"rule", "outcome"})

// registerMetrics starts each series at zero, so that increase() sees the first refusal too.
func registerMetrics(registry prometheus.Registerer) error {
	for _, rule := range rules.All() {
		outcomes := []rules.Outcome{rule.Outcome}
		if rule.Outcome == rules.Refused {
			outcomes = append(outcomes, rules.Warned, rules.Overridden, rules.Unenforced)
		}

		for _, outcome := range outcomes {
			admissions.WithLabelValues(rule.ID, string(outcome))
		}
	}

	return registry.Register(admissions)
}

// count adds one for each rule and outcome in a write, however many classes it concerns.
func count(findings []rules.Finding) {
	seen := map[[2]string]bool{}

	for _, finding := range findings {
		if labels := [2]string{finding.Rule.ID, string(finding.Outcome)}; !seen[labels] {
			seen[labels] = true
			admissions.WithLabelValues(labels[:]...).Inc()
		}
	}
}
