package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Outcome is what a finding does to a write.
type Outcome string

// The outcomes. Rules give the first three; whoever enforces them may turn a refusal into one of the last two.
const (
	Refused    Outcome = "refused"
	Warned     Outcome = "warned"
	Defaulted  Outcome = "defaulted"
	Overridden Outcome = "overridden"
	Unenforced Outcome = "unenforced"
)

// Finding is one fault in a write.
type Finding struct {
	Rule    *Rule
	Outcome Outcome
	// Field is the fault's path in the object.
	Field string
	// Line is the fault's line in the field's text, where the field holds a file.
	Line int
	// Message is one line, with everything from the object escaped and cut short.
	Message string
	// Remedy is the safe way to the same end, where that takes commands.
	Remedy string
	// Override is the reason that the write gives for overruling a refusal, if it gives one that counts.
	Override string

	// subject identifies the fault regardless of its position, so that onlyNew still knows it after a list is reordered.
	subject string
	// class is the StorageClass of a finding of the latch, if it concerns only one.
	class string
	// innerPath is the fault's path in the file that Field holds.
	innerPath string
}

func (r *Rule) at(field, format string, args ...any) Finding {
	return Finding{Rule: r, Outcome: r.Outcome, Field: field, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) about(subject ...string) Finding {
	f.subject = strings.Join(subject, "\x00")

	return f
}

func (f Finding) ofClass(class string) Finding {
	f.class = class

	return f
}

func (f Finding) withRemedy(remedy string) Finding {
	f.Remedy = remedy

	return f
}

func (f Finding) refused() bool {
	return f.Outcome == Refused
}

func (f Finding) asWarning() Finding {
	f.Outcome = Warned

	return f
}

// onlyForDrlatchHub marks a fault that drlatch's hub refuses and Ramen's accepts. The guard runs beside either.
func (f Finding) onlyForDrlatchHub() Finding {
	f.Message += " (drlatch's hub refuses this, though Ramen's accepts it)"

	return f.asWarning()
}

// downgradeToWarning turns refusals into warnings, and says why.
func downgradeToWarning(findings []Finding, because string) []Finding {
	for i := range findings {
		if findings[i].Outcome == Refused {
			findings[i].Outcome, findings[i].Remedy = Warned, ""
			findings[i].Message += "; admitted because " + because
		}
	}

	return findings
}

// onlyNew drops the faults that the object had before, so that one that is already wrong can still be edited.
func onlyNew(after, before []Finding) []Finding {
	type fault struct {
		rule    *Rule
		outcome Outcome
		subject string
	}

	known := map[fault]int{}
	for _, finding := range before {
		known[fault{finding.Rule, finding.Outcome, finding.subject}]++
	}

	return slices.DeleteFunc(after, func(finding Finding) bool {
		key := fault{finding.Rule, finding.Outcome, finding.subject}
		known[key]--

		return known[key] >= 0
	})
}

// Quote makes text from an object safe to print: escaped, on one line, and short.
func Quote(text string) string {
	return quoteUpTo(text, 100)
}

func quoteUpTo(text string, limit int) string {
	if len(text) > limit {
		return strconv.Quote(strings.ToValidUTF8(text[:limit], "")) + "..."
	}

	return strconv.Quote(text)
}

// Plain is Quote for the text of an error, which has quotes of its own.
func Plain(text string) string {
	quoted := strings.TrimPrefix(quoteUpTo(text, 240), `"`)

	return strings.ReplaceAll(strings.TrimSuffix(quoted, `"`), `\"`, `"`)
}

const maxListed = 10

// listOf names the first few of a list, and counts the rest.
func listOf[T any](items []T, name func(T) string) string {
	names := make([]string, 0, maxListed+1)
	for _, item := range items[:min(len(items), maxListed)] {
		names = append(names, name(item))
	}

	if len(items) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(items)-maxListed))
	}

	return strings.Join(names, ", ")
}

func annotationField(key string) string {
	return "metadata.annotations[" + key + "]"
}

// NeedsFreshContext reports whether the finding, if it came from a stale cache, would refuse the write or cost it a default.
func (f Finding) NeedsFreshContext() bool {
	return f.Rule.Contextual && f.Outcome == Refused || f.Rule == profileNoDefault
}
