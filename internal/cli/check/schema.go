package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/json"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/crdschema"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

// mostFaults bounds what is said about one object.
const mostFaults = 100

// schemaFindings says what the API server would, before any validating webhook is asked. The old object may be nil.
func (r *run) schemaFindings(ctx context.Context, o, old *object) []rules.Finding {
	versions, defined := r.crds[o.gvk.GroupKind()]
	schema := versions[o.gvk.Version]

	switch {
	case o.gvk.Group == "" && o.gvk.Kind == rules.KindConfigMap:
		return configMapFaults(o)
	case !defined && o.gvk.Group == ramen.GroupVersion.Group:
		return []rules.Finding{r.undefinedKind(o)}
	case !defined:
		return nil
	case schema == nil && o.file == "":
		return nil
	case schema == nil:
		return []rules.Finding{rules.UnknownKind.Finding("apiVersion", "%s has no version %s: write %s",
			o.gvk.Kind, rules.Quote(o.gvk.Version), strings.Join(slices.Sorted(maps.Keys(versions)), " or "))}
	case old == nil:
		return o.findingsOf(schema, schema.Validate(ctx, o.json, nil), crdschema.Verdict{})
	}

	verdict := schema.Validate(ctx, o.json, old.json)
	if len(verdict.Invalid)+len(verdict.Unknown) == 0 {
		return o.findingsOf(schema, verdict, crdschema.Verdict{})
	}

	before := schema.Validate(ctx, old.json, nil)
	if old.file != "" {
		// That an old file has an unknown field does not show that any cluster stored it.
		before.Unknown = nil
	}

	return o.findingsOf(schema, verdict, before)
}

// findingsOf only warns of a fault that the object had before: the API server lets what it has stored stay.
func (o *object) findingsOf(schema *crdschema.Schema, verdict, before crdschema.Verdict) []rules.Finding {
	var findings []rules.Finding

	if verdict.TooLarge {
		findings = append(findings,
			rules.NotChecked.Finding("", "it has more than %d values, and is not checked against its CRD", crdschema.MaxValues))
	}

	for _, path := range verdict.Unknown[:min(len(verdict.Unknown), mostFaults)] {
		finding := unknownField(path, schema.Siblings(path))
		if o.file == "" || slices.Contains(before.Unknown, path) {
			finding = asWarning(finding, "the cluster stores it, so its own CRD is not the one used here")
		}

		findings = append(findings, finding)
	}

	for _, fault := range verdict.Invalid[:min(len(verdict.Invalid), mostFaults)] {
		finding := rules.SchemaInvalid.Finding(rules.Plain(fault.Field), "%s", describe(fault))
		same := func(old *field.Error) bool { return old.Field == fault.Field && describe(old) == describe(fault) }

		switch {
		case o.delivery == byPolicy && fault.Type == field.ErrorTypeRequired:
			finding = asWarning(finding, "the Policy can patch an object with this, and cannot create one")
		case slices.ContainsFunc(before.Invalid, same):
			finding = asWarning(finding, "it was so before, and is refused only when the object is created")
		}

		findings = append(findings, finding)
	}

	return findings
}

// describe leaves out the field, which the API server's text repeats.
func describe(fault *field.Error) string {
	const mostBytes = 400

	text := fault.ErrorBody()
	if fault.Type == field.ErrorTypeTypeInvalid {
		// Its value is only the name of the wrong type, which the detail has too.
		text = fault.Detail
	}

	return console.Escape(bounded.Text(mostBytes, strings.Replace(text, fault.Field+" in body ", "", 1)))
}

func unknownField(path string, siblings []string) rules.Finding {
	name := path[strings.LastIndex(path, ".")+1:]

	return rules.UnknownField.Finding(rules.Plain(path), "unknown field%s", yamlfile.DidYouMean(name, siblings))
}

func asWarning(finding rules.Finding, because string) rules.Finding {
	finding.Outcome = rules.Warned
	finding.Message += "; " + because

	return finding
}

var knownTypes = sync.OnceValue(kube.NewScheme)

func (r *run) undefinedKind(o *object) rules.Finding {
	if knownTypes().Recognizes(o.gvk) {
		return rules.NotChecked.Finding("kind", "drlatch holds no CRD for %s: give Ramen's with --crds", o.gvk.Kind)
	}

	advice := fmt.Sprintf("write one of %s, or give a newer Ramen's CRDs with --crds", strings.Join(r.crds.Kinds(o.gvk.Group), ", "))
	if kind := strings.ToLower(o.gvk.Kind); strings.Contains(kind, "s3") || strings.Contains(kind, "profile") {
		advice = "S3 profiles go under s3StoreProfiles in the ConfigMap " + wire.HubConfigMap
	}

	return rules.UnknownKind.Finding("kind", "%s has no kind %s: %s", o.gvk.Group, rules.Quote(o.gvk.Kind), advice)
}

// configMapFaults looks at the ConfigMaps that Ramen reads, and at those that were probably meant for it.
func configMapFaults(o *object) []rules.Finding {
	var (
		configMap corev1.ConfigMap
		findings  []rules.Finding
	)

	// The rules report one of Ramen's that does not decode.
	unknown, _ := json.UnmarshalStrict(o.json, &configMap, json.DisallowUnknownFields)

	if !rules.Judges(o.key) {
		if _, hasKey := configMap.Data[wire.ConfigKey]; !hasKey {
			return nil
		}

		return []rules.Finding{rules.ConfigMisnamed.Finding("metadata.name", "it has the key %s, but Ramen will not read it: name it %s "+
			"on a hub, or %s on a managed cluster", wire.ConfigKey, wire.HubConfigMap, wire.ClusterConfigMap)}
	}

	for _, err := range unknown {
		if fault, ok := errors.AsType[json.FieldError](err); ok {
			findings = append(findings, unknownField(fault.FieldPath(), nil))
		}
	}

	return findings
}
