package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drlatch/drlatch/api/wire"
)

// maxPerRule bounds the faults that a message lists for one rule. No real object has as many.
const maxPerRule = 200

// String gives the field and the fault.
func (f Finding) String() string {
	switch {
	case f.Field == "":
		return f.Message
	case f.Line > 0:
		return fmt.Sprintf("%s, line %d: %s", f.Field, f.Line, f.Message)
	default:
		return f.Field + ": " + f.Message
	}
}

// Warning gives the finding on one line, as kubectl prints it after "Warning:". It names the object, since one command
// may write many.
func (f Finding) Warning(object Key) string {
	prefix := map[Outcome]string{Overridden: "overridden: ", Unenforced: "would be refused: "}[f.Outcome]

	return fmt.Sprintf("%s%s: %s (%s)", prefix, object, f, f.Rule.Explain())
}

// Refusal explains refused findings: each fault, then once for each rule its harm, then the ways out.
func Refusal(findings []Finding) string {
	var (
		text     strings.Builder
		rules    []*Rule
		remedies []string
	)

	byRule := map[*Rule][]Finding{}

	for _, finding := range findings {
		if byRule[finding.Rule] == nil {
			rules = append(rules, finding.Rule)
		}

		byRule[finding.Rule] = append(byRule[finding.Rule], finding)

		if finding.Remedy != "" && len(remedies) < maxPerRule && !slices.Contains(remedies, finding.Remedy) {
			remedies = append(remedies, finding.Remedy)
		}
	}

	text.WriteString("this write would break disaster recovery.\n\n")

	for _, rule := range rules {
		faults := byRule[rule]
		for _, fault := range faults[:min(len(faults), maxPerRule)] {
			fmt.Fprintf(&text, "* %s\n", fault)
		}

		if len(faults) > maxPerRule {
			fmt.Fprintf(&text, "* and %d more\n", len(faults)-maxPerRule)
		}

		fmt.Fprintf(&text, "  %s\n  More: %s\n\n", rule.Harm, rule.Explain())
	}

	for _, remedy := range remedies {
		text.WriteString(remedy + "\n\n")
	}

	fmt.Fprintf(&text, "To overrule this, give a new reason in the annotation %s. More: drlatch explain override", wire.AnnotationOverride)

	return text.String()
}
