package rules

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/json"
)

var malformed = define("malformed", Refused, "Ramen cannot read the object, and may stop reading all of its kind.")

// unchecked spares the search for duplicate names, which neither the API server nor the file reader lets through.
var unchecked = jsontext.AllowDuplicateNames(true)

// decode fills in all that it can, and reads a value of the wrong type as absent. The fast decoder is there for the
// status of a large VRG, which takes most of a request's bytes; it gives up at the first error.
func decode(raw []byte, into any) error {
	if fastjson.Unmarshal(raw, into, unchecked) == nil {
		return nil
	}

	reflect.ValueOf(into).Elem().SetZero()

	return json.Unmarshal(raw, into)
}

// withoutStatus cuts an object short after its metadata and spec. The API server writes the status last, and a VRG's
// takes longer to skip over than the rules take to run.
func withoutStatus(raw []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), unchecked)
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

// decodeBoth returns nil for a side that the write lacks. Its finding is for a new object that is the first not to decode.
func decodeBoth[T any](write Write) (before, after *T, faults []Finding) {
	var oldErr, newErr error

	if write.Old != nil {
		before = new(T)
		oldErr = decode(write.Old, before)
	}

	if write.New != nil {
		after = new(T)
		newErr = decode(write.New, after)
	}

	if newErr != nil && oldErr == nil {
		faults = []Finding{malformedBy(newErr)}
	}

	return before, after, faults
}

func malformedBy(err error) Finding {
	return malformed.at("", "it does not decode: %s", plain(strings.TrimPrefix(err.Error(), "json: ")))
}

// metadata is the part of an object's that rules read. The rest, managedFields above all, is costly to decode.
type metadata struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace"`
	Annotations       map[string]string `json:"annotations"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
}
