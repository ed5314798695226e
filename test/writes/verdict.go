package writes

import (
	"cmp"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/drlatch/drlatch/internal/rules"
)

// Now is the time of every Write.
var Now = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Write returns a user's write. Before is nil for a create, and after for a delete.
func Write(before, after Object, user string) rules.Request {
	object := after
	if object == nil {
		object = before
	}

	return rules.Request{
		Kind:     object.Key().Kind,
		Old:      before,
		New:      after,
		UserInfo: rules.Identify(cmp.Or(user, User), rules.DefaultOrchestrators()),
		Now:      Now,
	}
}

// RuleIDs returns, sorted and once each, the rules that gave an outcome.
func RuleIDs(findings []rules.Finding, outcome rules.Outcome) []string {
	var ids []string

	for _, finding := range findings {
		if finding.Outcome == outcome {
			ids = append(ids, finding.Rule.ID)
		}
	}

	slices.Sort(ids)

	return slices.Compact(ids)
}

// LatchRefuses reports whether one of the rules that must fail closed refuses an update.
func LatchRefuses(before, after Object, user string) bool {
	return slices.ContainsFunc(RuleIDs(rules.Validate(Write(before, after, user), nil), rules.Refused), func(id string) bool {
		return slices.Contains(of(changed, dropped, switched, contradicts, "vrg-removed"), id)
	})
}

// Patched returns the object after the JSON patch of a mutating webhook, which may be empty.
func (o Object) Patched(patch []byte) (Object, error) {
	if len(patch) == 0 {
		return o, nil
	}

	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}

	return operations.Apply(o)
}
