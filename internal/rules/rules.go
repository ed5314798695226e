// Package rules holds every admission rule: the old and the new object in, findings out. It does no I/O, so that the
// webhooks and `drlatch check` give the same verdict from the same code.
package rules

import "slices"

// docs is where the manual is published.
const docs = "https://github.com/drlatch/drlatch/blob/main/docs/"

// Rule is one kind of fault.
type Rule struct {
	// ID is stable. It is a heading in docs/rules.md and a label of the metric.
	ID string
	// Outcome is the most severe that the rule gives.
	Outcome Outcome
	// Harm says what the fault would cost.
	Harm string
	// Contextual rules depend on other objects than the one written.
	Contextual bool
}

// URL points at the rule's section of the manual.
func (r *Rule) URL() string {
	return docs + "rules.md#" + r.ID
}

// Explain is the command that prints the rule's section of the manual, with no network.
func (r *Rule) Explain() string {
	return "drlatch explain " + r.ID
}

var catalog []*Rule

// All returns every rule.
func All() []*Rule {
	return slices.Clone(catalog)
}

func define(id string, outcome Outcome, harm string) *Rule {
	rule := &Rule{ID: id, Outcome: outcome, Harm: harm}
	catalog = append(catalog, rule)

	return rule
}

func defineContextual(id string, outcome Outcome, harm string) *Rule {
	rule := define(id, outcome, harm)
	rule.Contextual = true

	return rule
}
