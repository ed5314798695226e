package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

// run plays writes against the rules as the API server would: the defaults first, then the checks.
type run struct {
	report

	inventory     *rules.Inventory
	now           time.Time
	secretsHidden bool
	locator       yamlfile.Locator
}

func newRun(ramenNamespace string, now time.Time) *run {
	return &run{report: report{Findings: []finding{}}, inventory: rules.NewInventory(ramenNamespace), now: now}
}

// know makes objects the context. In the order of their keys, each goes to the end of the inventory's indexes.
func (r *run) know(all *objects) {
	sorted := slices.SortedFunc(slices.Values(all.list), func(a, b *object) int { return a.key.Compare(b.key) })
	for _, o := range sorted {
		r.inventory.Put(o.key, o.json)
	}
}

// replace judges the step from one set of files to another.
func (r *run) replace(old, proposed *objects) {
	r.know(proposed)
	r.write(old, proposed)

	for _, o := range old.list {
		if rules.JudgesChangesTo(o.key) && proposed.byKey[o.key] == nil {
			if rules.Judges(o.key) {
				r.Summary.Deleted++
			}

			r.record(o, rules.Validate(rules.Request{Kind: o.key.Kind, Old: o.json, Now: r.now}, r.inventory))
		}
	}
}

// apply judges `kubectl apply` of files to a cluster.
func (r *run) apply(live, proposed *objects) error {
	for _, o := range proposed.list {
		if current := live.byKey[o.key]; current != nil {
			merged, err := afterApply(current.json, o.json)
			if err != nil {
				return inFile(o.file, fmt.Errorf("merging %s with the live one: %w", o.key, err))
			}

			o.manifest, o.json = o.json, merged
		}
	}

	r.know(live)
	r.know(proposed)
	r.write(live, proposed)

	return nil
}

// audit judges each live object as if it were new, so that the faults it already has show.
func (r *run) audit(live *objects) {
	r.know(live)

	for _, o := range live.list {
		if rules.Judges(o.key) {
			r.Summary.Objects++

			findings := rules.Validate(rules.Request{Kind: o.key.Kind, New: o.json, Now: r.now}, r.inventory)

			// Whatever override it carries was spent on an earlier write.
			for i := range findings {
				findings[i].Override = ""
			}

			r.record(o, findings)
		}
	}
}

func (r *run) write(old, proposed *objects) {
	writeOf := func(o *object) rules.Request {
		write := rules.Request{Kind: o.key.Kind, New: o.json, Manifest: o.manifest, Now: r.now}
		if before := old.byKey[o.key]; before != nil {
			write.Old = before.json
		}

		return write
	}

	judged := slices.DeleteFunc(slices.Clone(proposed.list), func(o *object) bool { return !rules.JudgesChangesTo(o.key) })
	defaults := map[*object][]rules.Finding{}

	// A work's default is made of the DRClusters' profiles, so those get theirs first.
	for _, clusters := range []bool{true, false} {
		for _, o := range judged {
			if (o.key.Kind == rules.KindDRCluster) == clusters {
				defaults[o] = r.complete(o, writeOf(o))
			}
		}
	}

	for _, o := range judged {
		if rules.Judges(o.key) {
			r.Summary.Objects++
		}

		if refused := r.record(o, defaults[o]); !refused {
			r.record(o, rules.Validate(writeOf(o), r.inventory))
		}
	}
}

// complete applies an object's defaults.
func (r *run) complete(o *object, write rules.Request) []rules.Finding {
	operations, findings := rules.Default(write, r.inventory)
	if len(operations) == 0 {
		return findings
	}

	encoded, encodeErr := json.Marshal(operations)
	patch, decodeErr := jsonpatch.DecodePatch(encoded)

	// As at admission, where the defaults fail open.
	if completed, err := patch.Apply(o.json); cmp.Or(encodeErr, decodeErr, err) == nil {
		o.json = completed
		r.inventory.Put(o.key, o.json)
	}

	return findings
}

// record takes an override at its word: only the cluster knows who will apply the file.
func (r *run) record(o *object, findings []rules.Finding) (refused bool) {
	rules.GrantOverride(findings)

	for _, f := range findings {
		if f.Rule == rules.SecretMissing && r.secretsHidden {
			continue
		}

		refused = refused || f.Outcome == rules.Refused
		r.add(o, r.lineOf(o, f), f)
	}

	return refused
}

func (r *run) lineOf(o *object, f rules.Finding) int {
	switch {
	case o.file == "":
		return 0
	case o.bareConfig:
		_, first := o.document.Source()

		return first + max(f.Line, 1) - 1
	default:
		return r.locator.Line(o.document, f.Field, f.Line)
	}
}
