package crdschema

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Schema is one version of a CRD.
type Schema struct {
	structure *structural.Structural
	values    validation.SchemaValidator
	// rules is nil if there are none in CEL.
	rules                 *cel.Validator
	namespaced, hasStatus bool
}

// Verdict is what an API server would say to a write.
type Verdict struct {
	// Unknown are the paths of the fields that it refuses from kubectl, and drops in silence from other clients.
	Unknown []string
	// Invalid is sorted by field.
	Invalid field.ErrorList
	// TooLarge says that the object has more than MaxValues, and that its values were not validated.
	TooLarge bool
}

// MaxValues bounds the time that an object can take, which grows with the square of its faults. A VRG that fills a
// ManifestWork has fewer.
const MaxValues = 30_000

// Validate takes an object in JSON through the API server's steps. For an update, old is the object as it was.
func (s *Schema) Validate(ctx context.Context, object, old []byte) Verdict {
	content, verdict := s.decode(object)
	if content == nil {
		return verdict
	}

	if countValues(content) > MaxValues {
		verdict.TooLarge = true

		return verdict
	}

	verdict.Invalid = slices.Concat(verdict.Invalid,
		validation.ValidateCustomResource(nil, content, s.values),
		objectmeta.Validate(ctx, nil, content, s.structure, false),
		listtype.ValidateListSetsAndMaps(nil, s.structure, content))

	if s.rules != nil && !slices.ContainsFunc(verdict.Invalid, stopsRules) {
		faults, _ := s.rules.Validate(ctx, nil, s.structure, content, s.stored(old), celconfig.RuntimeCELCostBudget)
		verdict.Invalid = append(verdict.Invalid, faults...)
	}

	slices.SortStableFunc(verdict.Invalid, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })

	return verdict
}

func countValues(value any) int {
	count := 1

	switch value := value.(type) {
	case []any:
		for _, item := range value {
			count += countValues(item)
		}
	case map[string]any:
		for _, member := range value {
			count += countValues(member)
		}
	}

	return count
}

// stopsRules reports whether a fault keeps the API server from running the CEL rules, which assume the right types and sizes.
func stopsRules(fault *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeTypeInvalid, field.ErrorTypeRequired, field.ErrorTypeNotSupported, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
	}, fault.Type)
}

// stored returns the old object for the rules that compare with it, or nil if no API server can have stored it.
func (s *Schema) stored(old []byte) any {
	if old == nil {
		return nil
	}

	content, _ := s.decode(old)
	if content == nil || countValues(content) > MaxValues ||
		slices.ContainsFunc(validation.ValidateCustomResource(nil, content, s.values), stopsRules) {
		return nil
	}

	return content
}

// decode returns an object pruned and defaulted, with the faults of its metadata. It is nil if that does not decode.
func (s *Schema) decode(object []byte) (map[string]any, Verdict) {
	var (
		content  map[string]any
		metadata *metav1.ObjectMeta
		verdict  Verdict
	)

	err := json.Unmarshal(object, &content)
	if err == nil {
		metadata, _, verdict.Unknown, err = objectmeta.GetObjectMetaWithOptions(content,
			objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	}

	if err != nil {
		return nil, Verdict{Invalid: field.ErrorList{field.TypeInvalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error())}}
	}

	verdict.Invalid = s.validateMetadata(cmp.Or(metadata, &metav1.ObjectMeta{}))
	verdict.Unknown = append(verdict.Unknown,
		pruning.PruneWithOptions(content, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)

	defaulting.PruneNonNullableNullsWithoutDefaults(content, s.structure)
	defaulting.Default(content, s.structure)

	// A write to the object does not reach its status.
	if s.hasStatus {
		delete(content, "status")
	}

	return content, verdict
}

// validateMetadata first fills in what kubectl and the API server do.
func (s *Schema) validateMetadata(metadata *metav1.ObjectMeta) field.ErrorList {
	if metadata.Name == "" && metadata.GenerateName != "" {
		metadata.Name = metadata.GenerateName + "x"
	}

	metadata.Namespace = cmp.Or(metadata.Namespace, metav1.NamespaceDefault)
	if !s.namespaced {
		metadata.Namespace = ""
	}

	return metavalidation.ValidateObjectMeta(metadata, s.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

// Siblings returns, sorted, the fields that the schema has beside the one at a path such as "spec.cidrs[0].name".
func (s *Schema) Siblings(path string) []string {
	parent := *s.structure
	steps := strings.Split(path, ".")

	for _, step := range steps[:len(steps)-1] {
		name, _, indexed := strings.Cut(step, "[")

		parent = parent.Properties[name]
		if indexed && parent.Items != nil {
			parent = *parent.Items
		}
	}

	return slices.Sorted(maps.Keys(parent.Properties))
}
