package rules

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// Malformed is the rule for an object that Ramen cannot decode.
var Malformed = define("malformed", Refused, "Ramen cannot read the object, and may stop reading all of its kind.")

// WithoutStatus cuts an object short after its metadata and spec. The API server writes the status last, and a VRG's
// takes longer to skip over than the rules take to run.
func WithoutStatus(raw []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return raw
	}

	for wanted := 2; wanted > 0; {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() != '"' {
			return raw
		}

		if key := name.String(); key == "metadata" || key == "spec" {
			wanted--
		}

		if _, err := decoder.ReadValue(); err != nil {
			return raw
		}
	}

	return append(slices.Clip(raw[:decoder.InputOffset()]), '}')
}

// decodeBoth decodes the old and the new object, either of which may be nil. It reports a new object that does not decode,
// unless the old one did not either.
func decodeBoth[T any](write Request) (before, after *T, faults []Finding) {
	var oldErr, newErr error

	if write.Old != nil {
		before = new(T)
		oldErr = wire.Decode(write.Old, before)
	}

	if write.New != nil {
		after = new(T)
		newErr = wire.Decode(write.New, after)
	}

	if newErr != nil && oldErr == nil {
		faults = []Finding{malformedBy[T](write.New, newErr)}
	}

	return before, after, faults
}

// malformedBy takes the error with which an object failed to decode as a T.
func malformedBy[T any](raw []byte, err error) Finding {
	cause := Plain(strings.TrimPrefix(err.Error(), "json: "))
	if strings.HasPrefix(cause, "time: ") {
		cause += ": write it in hours, minutes and seconds, such as 24h"
	}

	return Malformed.at(misfitField[T](raw), "it does not decode: %s", cause)
}

// misfitField names the field that Kubernetes' decoder leaves out of its error, as it does for a duration.
func misfitField[T any](raw []byte) string {
	misfit, found := errors.AsType[*json.SemanticError](json.Unmarshal(raw, new(T), jsontext.AllowDuplicateNames(true)))
	if !found {
		return ""
	}

	var field strings.Builder

	for step := range misfit.JSONPointer.Tokens() {
		if plainKey.MatchString(step) {
			field.WriteString("." + step)
		} else {
			field.WriteString("[" + step + "]")
		}
	}

	return Plain(strings.TrimPrefix(field.String(), "."))
}

var plainKey = regexp.MustCompile(`^[[:alpha:]]\w*$`)

var asKubernetes = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsonv1.ReportErrorsWithLegacySemantics(true))

// decodePart reads a part of a VRG as wire.Decode would. With wire.Decode itself, BenchmarkAdmissionHandler takes 1.4 to
// 2.1 times the CPU.
func decodePart(raw []byte, into any) error {
	return json.Unmarshal(raw, into, asKubernetes)
}

// metadata is the part of an object's metadata that rules read. The rest, managedFields above all, is costly to decode.
type metadata struct {
	Name              string                  `json:"name"`
	Namespace         string                  `json:"namespace"`
	Labels            map[string]string       `json:"labels"`
	Annotations       map[string]string       `json:"annotations"`
	OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
	DeletionTimestamp string                  `json:"deletionTimestamp"`
}

func metadataOf(raw []byte) metadata {
	return decodeLenient[struct {
		Metadata metadata `json:"metadata"`
	}](WithoutStatus(raw)).Metadata
}

func (m metadata) ownedBy(kind string) bool {
	return slices.ContainsFunc(m.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == kind })
}
