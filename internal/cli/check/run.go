package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/crdschema"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

// run plays writes against the rules as the API server would: the defaults first, then the schema, then the rules.
type run struct {
	report

	inventory     *rules.Inventory
	crds          crdschema.Set
	now           time.Time
	secretsHidden bool
	locator       yamlfile.Locator
}

func newRun(ramenNamespace string, now time.Time) (*run, error) {
	crds, err := crdschema.Embedded()

	return &run{
		report: report{Findings: []finding{}, Effects: []effect{}}, inventory: rules.NewInventory(ramenNamespace), crds: crds, now: now,
	}, err
}

// know makes objects the context. In the order of their keys, each goes to the end of the inventory's indexes.
func (r *run) know(all *objects) {
	sorted := slices.SortedFunc(maps.Values(all.byKey), func(a, b *object) int { return a.key.Compare(b.key) })
	for _, o := range sorted {
		r.inventory.Put(o.key, o.json)
	}
}

// replace judges the step from one set of files to another, and returns the objects that it deletes.
func (r *run) replace(ctx context.Context, old, proposed *objects) (deleted []*object) {
	r.know(proposed)
	r.write(ctx, old, proposed)

	for _, o := range old.list {
		// What leaves a Policy stays on its clusters.
		if proposed.byKey[o.key] != nil || old.byKey[o.key] != o || o.delivery == byPolicy {
			continue
		}

		deleted = append(deleted, o)

		if rules.Judges(o.key) {
			r.Summary.Deleted++
		}

		if rules.JudgesChangesTo(o.key) {
			r.record(o, rules.Validate(rules.Request{Kind: o.key.Kind, Old: o.json, Now: r.now}, r.inventory))
		}
	}

	return deleted
}

// apply judges `kubectl apply` of files to a cluster.
func (r *run) apply(ctx context.Context, live, proposed *objects) error {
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
	r.write(ctx, live, proposed)
	r.describeEffects(live, proposed, nil)

	return nil
}

// audit judges each live object as if it were new, so that the faults it already has show.
func (r *run) audit(ctx context.Context, live *objects) {
	r.know(live)

	for _, o := range live.list {
		r.record(o, r.schemaFindings(ctx, o, nil))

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

func (r *run) write(ctx context.Context, old, proposed *objects) {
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

	r.Summary.Documents = proposed.documents

	for _, o := range proposed.list {
		if rules.Judges(o.key) {
			r.Summary.Objects++
		}

		if refused := r.record(o, defaults[o]); !refused {
			r.validate(ctx, o, old.byKey[o.key], writeOf(o))
		}
	}

	r.writeOthers(ctx, old, proposed)
}

// validate asks the rules too where the API server would stop at the schema, so that one run shows every fault.
func (r *run) validate(ctx context.Context, o, old *object, write rules.Request) {
	var ofRules []rules.Finding
	if rules.JudgesChangesTo(o.key) {
		ofRules = rules.Validate(write, r.inventory)
	}

	ofSchema := r.schemaFindings(ctx, o, old)

	// Both may refuse one field, as for a value of the wrong type.
	ofRules = slices.DeleteFunc(ofRules, func(f rules.Finding) bool {
		return f.Rule == rules.Malformed && slices.ContainsFunc(ofSchema, func(f rules.Finding) bool { return f.Rule == rules.SchemaInvalid })
	})

	r.record(o, slices.Concat(o.notes, ofSchema, ofRules))

	for _, manifest := range o.inWork {
		findings := r.schemaFindings(ctx, manifest, nil)
		for i := range findings {
			findings[i] = asWarning(findings[i], "the hub admits the work, and the fault shows on the managed cluster")
		}

		r.record(manifest, findings)
	}
}

// writeOthers judges the objects that no rule reads: by their CRDs if they are Ramen's.
func (r *run) writeOthers(ctx context.Context, old, proposed *objects) {
	before := map[rules.Key]*object{}
	for _, o := range old.others {
		before[o.key] = o
	}

	for _, o := range proposed.others {
		if o.gvk.Group == ramen.GroupVersion.Group {
			r.Summary.Objects++
		}

		r.record(o, append(o.notes, r.schemaFindings(ctx, o, before[o.key])...))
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
