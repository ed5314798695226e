// Package yamlfile reads YAML and JSON as people save it, within fixed limits, and remembers the line of each value.
// It reads scalars as kubectl does, and refuses what kubectl would have to guess at.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits. An object in Kubernetes is at most 3 MiB, and the deepest CRDs nest some 40 levels.
const (
	// MaxBytes bounds one file or stream.
	MaxBytes = 256 << 20
	// MaxDocumentBytes bounds one document, or one item of a list as kubectl prints it.
	MaxDocumentBytes = 8 << 20
	// MaxDepth bounds nesting.
	MaxDepth = 200
	// MaxAliasBytes bounds what aliases may add to one file, on top of ten times its size.
	MaxAliasBytes = 8 << 20
)

// ErrTooLarge is for a file past MaxBytes.
var ErrTooLarge = errorAt(0, "larger than the limit of %d MiB", MaxBytes>>20)

// Error is text that cannot be read.
type Error struct {
	// Line counts from 1. It is 0 for a fault of the whole text.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}

	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

func tooDeep(line int) error {
	return errorAt(line, "nested deeper than the limit of %d levels", MaxDepth)
}

// Document is one YAML document, or one item of a Kubernetes list.
type Document struct {
	// JSON is the content, with aliases and merge keys expanded.
	JSON []byte

	source section
	// item is the document's place in the "items" of its source, or -1.
	item int
}

// section is a part of a file that parses by itself.
type section struct {
	text []byte
	// line is the file's line on which text starts.
	line int
	// isItem says that text is a sequence of one entry, cut from a list.
	isItem bool
}

// Documents yields the documents in data that are not empty, and stops at the first *Error. A document with "items"
// and a kind that ends in "List" yields its items instead.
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

	text, err := toUTF8(data)
	if err != nil {
		return err
	}

	encoder := &encoder{aliasBudget: MaxAliasBytes + 10*len(text)}

	for part := range sections(text) {
		documents, err := part.documents(encoder)
		if err != nil {
			return err
		}

		for _, document := range documents {
			if !yield(document) {
				return nil
			}
		}
	}

	return nil
}

func (s section) documents(encoder *encoder) ([]Document, error) {
	if len(s.text) > MaxDocumentBytes {
		return nil, errorAt(s.line, "the document is larger than the limit of %d MiB", MaxDocumentBytes>>20)
	}

	root, err := s.parse()
	if err != nil {
		return nil, s.explain(err)
	}

	if root == nil {
		return nil, nil
	}

	// A list is encoded whole even so, for the faults outside its items.
	whole, err := encoder.encode(root)
	if err != nil {
		return nil, s.place(err)
	}

	items, isList := itemsOf(root)
	if !isList {
		return []Document{{JSON: whole, source: s, item: -1}}, nil
	}

	documents := make([]Document, len(items))
	for index, item := range items {
		documents[index] = Document{source: s, item: index}
		if documents[index].JSON, err = encoder.encode(item); err != nil {
			return nil, s.place(err)
		}
	}

	return documents, nil
}

// place moves an error's line from the section to the file.
func (s section) place(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Line += s.line - 1
	}

	return err
}

// parse returns nil for an empty document.
func (s section) parse() (*yaml.Node, error) {
	var document, rest yaml.Node

	decoder := yaml.NewDecoder(bytes.NewReader(s.text))
	if err := decoder.Decode(&document); err != nil {
		if errors.Is(err, io.EOF) {
			return nil, nil
		}

		return nil, err
	}

	// What follows a complete value is noticed only by asking for more.
	if err := decoder.Decode(&rest); err == nil {
		return nil, fmt.Errorf("yaml: line %d: a second document starts without a line of --- before it", rest.Line)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}

	root := document.Content[0]
	if s.isItem && len(root.Content) == 1 {
		root = root.Content[0]
	}

	if root.ShortTag() == "!!null" {
		return nil, nil
	}

	return root, nil
}

// firstBadLine finds where a complaint arises: the shortest start of the text that draws the same one.
func (s section) firstBadLine(reported int, complaint string) int {
	const worthSearching = 1 << 20

	if len(s.text) > worthSearching {
		return reported
	}

	var ends []int

	end := 0
	for line := range bytes.Lines(s.text) {
		end += len(line)
		ends = append(ends, end)
	}

	if reported >= len(ends) {
		return max(len(ends), 1)
	}

	return reported + sort.Search(len(ends)-reported, func(i int) bool {
		_, err := section{text: s.text[:ends[reported-1+i]]}.parse()

		return err != nil && strings.HasSuffix(err.Error(), complaint)
	})
}

func itemsOf(root *yaml.Node) ([]*yaml.Node, bool) {
	_, kind := member(root, "kind")
	if kind == nil || !strings.HasSuffix(kind.Value, "List") {
		return nil, false
	}

	_, items := member(root, "items")
	if items == nil || items.Kind != yaml.SequenceNode {
		return nil, false
	}

	return items.Content, true
}
