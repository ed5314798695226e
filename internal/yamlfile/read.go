// Package yamlfile reads manifests with kubectl's libraries, and adds what those lack: limits that bound the memory
// taken, the line of each value, and the likely cause of a syntax error.
package yamlfile

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const (
	// MaxBytes bounds one file or stream.
	MaxBytes = 256 << 20
	// maxGrowth bounds what aliases make of a whole file, as a multiple of its size, on top of one document's limit.
	maxGrowth = 10
)

// manifestLimits are well above the largest object that an API server stores, which is 3 MiB.
var manifestLimits = Limits{Bytes: 8 << 20, Values: 200_000}

// ErrTooLarge is for a file past MaxBytes.
var ErrTooLarge = errorAt(0, "larger than the limit of %d MiB", MaxBytes>>20)

// Document is one YAML or JSON document, or an object within one.
type Document struct {
	// JSON is what kubectl would send.
	JSON []byte

	source section
	// path leads from the top of the source to the object.
	path string
}

// Within returns an object that the document holds at a path.
func (d Document) Within(path string, object []byte) Document {
	return Document{JSON: object, source: d.source, path: d.path + "." + path}
}

// Nested reports whether the document is only a part of its Source.
func (d Document) Nested() bool {
	return d.path != ""
}

// Source returns the text that holds the document, and the line of the file on which that text starts.
func (d Document) Source() (text []byte, line int) {
	return d.source.text, d.source.line
}

// Documents yields the documents in data that are not empty, and stops at the first *Error. A list yields its items, if it has any.
func Documents(data []byte) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		if err := read(data, func(document Document) bool { return yield(document, nil) }); err != nil {
			yield(Document{}, err)
		}
	}
}

func read(data []byte, yield func(Document) bool) error {
	if len(data) > MaxBytes {
		return ErrTooLarge
	}

	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return errorAt(0, "%s", err)
	}

	budget := manifestLimits.Bytes + maxGrowth*len(data)

	for part, err := range sections(text) {
		if err != nil {
			return err
		}

		object, fault := part.decode()
		if fault != nil {
			return errorAt(part.line-1+max(fault.Line, 1), "%s", fault.Cause)
		}

		budget -= len(object)
		if budget < 0 {
			return errorAt(part.line, "aliases expand past the limit of %d MiB plus %d times the file's size", manifestLimits.Bytes>>20, maxGrowth)
		}

		if !(Document{JSON: object, source: part}).flatten(yield) {
			break
		}
	}

	return nil
}

func (s section) decode() ([]byte, *Error) {
	outline, fault := NewOutline(s.text, manifestLimits)
	if fault != nil {
		return nil, fault
	}

	// The outline can be collected while the decoder builds a tree of its own.
	ignored := outline.Ignored

	object, err := s.toJSON()
	if err != nil {
		return nil, Explain(s.text, err)
	}

	// kubectl would apply a part of the text, and drop the rest without a word.
	if len(ignored) > 0 {
		return nil, ignored[0]
	}

	return object, nil
}

func (s section) toJSON() ([]byte, error) {
	if s.isJSON {
		return s.text, nil
	}

	return yaml.YAMLToJSON(s.text)
}

// flatten yields the document, or the items of a list. It returns false once yield has.
func (d Document) flatten(yield func(Document) bool) bool {
	if string(d.JSON) == "null" {
		return true
	}

	var list struct {
		Kind  string            `json:"kind"`
		Items []json.RawMessage `json:"items"`
	}

	// Each list within a list is one more copy of its items.
	const deepestList = 3

	if strings.Count(d.path, ".") >= deepestList || kubejson.Unmarshal(d.JSON, &list) != nil || !isList(list.Kind) || len(list.Items) == 0 {
		return yield(d)
	}

	for index, item := range list.Items {
		if !d.Within(fmt.Sprintf("items[%d]", index), item).flatten(yield) {
			return false
		}
	}

	return true
}

func isList(kind string) bool {
	return strings.HasSuffix(kind, "List")
}
