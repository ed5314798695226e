package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDepth bounds nesting. The deepest CRDs nest some 40 levels.
	maxDepth = 200
	// mostIgnored is more than anyone reads.
	mostIgnored = 100
)

// Limits bound one document, as it is written and with its aliases expanded.
type Limits struct {
	Bytes, Values int
}

// Outline is the syntax tree of a text's first document. It never supplies a value: it is what shows that the text is
// safe to hand to a decoder, and on which line each value stands.
type Outline struct {
	// Ignored are the places where a decoder drops or misreads a part of the text without an error.
	Ignored []*Error

	// root is nil if the text did not parse.
	root *yaml.Node
}

// NewOutline fails for a text past the limits. Most syntax errors are left for the decoder to report.
func NewOutline(text []byte, limits Limits) (*Outline, *Error) {
	if len(text) > limits.Bytes {
		return nil, errorAt(0, "the document is larger than the limit of %d MiB", limits.Bytes>>20)
	}

	// A parser takes hundreds of bytes for each value, so they are counted before it runs.
	if mostValues(text) > limits.Values {
		return nil, errorAt(0, "the document has more than the limit of %d values", limits.Values)
	}

	var document yaml.Node

	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil {
		// This parser refuses a few texts that a decoder takes, such as JSON with a surrogate pair. Only aliases make those unsafe.
		if !errors.Is(err, io.EOF) && bytes.ContainsRune(text, '*') && !json.Valid(text) {
			return nil, Explain(text, err)
		}

		return &Outline{}, nil
	}

	walk := walk{limits: limits, left: limits}
	if fault := walk.visit(document.Content[0], 0, 0); fault != nil {
		return nil, fault
	}

	if line := nextDocument(decoder); line > 0 {
		cause := "what follows the end of the first document is not read"
		if bytes.Contains(text, []byte("\r---")) {
			cause += ": lines end in CR alone, so save the file with LF or CRLF"
		}

		walk.ignored = append(walk.ignored, errorAt(line, "%s", cause))
	}

	return &Outline{Ignored: walk.ignored, root: document.Content[0]}, nil
}

// mostValues counts the marks that can start a value, those inside strings included.
func mostValues(text []byte) int {
	count := 0
	for _, mark := range []string{",", ":", "[", "{", "?", "- ", "-\t", "-\n", "-\r", "-\u0085", "-\u2028", "-\u2029", "---"} {
		count += bytes.Count(text, []byte(mark))
	}

	return count
}

// nextDocument returns the line of the next document that is not empty, or 0.
func nextDocument(decoder *yaml.Decoder) int {
	for {
		var document yaml.Node

		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return 0
		case err != nil:
			line, _ := splitComplaint(err)

			return line
		case document.Content[0].ShortTag() != "!!null":
			return document.Content[0].Line
		}
	}
}

// walk visits a tree as a decoder will, aliases included.
type walk struct {
	limits, left Limits
	ignored      []*Error
}

// visit takes the line of the outermost alias that led to the node, or 0.
func (w *walk) visit(node *yaml.Node, depth, aliasLine int) *Error {
	w.left.Bytes -= len(node.Value)
	w.left.Values -= len(node.Content)

	if node.Kind == yaml.MappingNode {
		// A key and its value count once.
		w.left.Values += len(node.Content) / 2
	}

	switch {
	case depth > maxDepth:
		return tooDeep(node.Line)
	case w.left.Bytes < 0 || w.left.Values < 0:
		return errorAt(aliasLine, "aliases expand past the limit of %d values or %d MiB", w.limits.Values, w.limits.Bytes>>20)
	case node.Kind == yaml.AliasNode && aliasLine == 0:
		return w.visit(node.Alias, depth, node.Line)
	case node.Kind == yaml.AliasNode:
		return w.visit(node.Alias, depth, aliasLine)
	case node.Kind == yaml.MappingNode && aliasLine == 0:
		if fault := w.checkKeys(node); fault != nil {
			return fault
		}
	}

	for _, child := range node.Content {
		if fault := w.visit(child, depth+1, aliasLine); fault != nil {
			return fault
		}
	}

	return nil
}

func (w *walk) checkKeys(mapping *yaml.Node) *Error {
	seen := make(map[string]bool, len(mapping.Content)/2)

	for i := 0; i < len(mapping.Content); i += 2 {
		key := resolve(mapping.Content[i])

		switch {
		case key.Kind == yaml.MappingNode:
			// {{ .Values.name }} parses, as a mapping whose key is a mapping.
			return errorAt(key.Line, UnrenderedTemplate)
		case len(w.ignored) >= mostIgnored:
		case seen[key.Value]:
			w.ignored = append(w.ignored, errorAt(key.Line, "duplicate key %.80q, of which only the last is read: "+
				"remove one, or put a line of --- between two documents", key.Value))
		case strings.HasPrefix(key.Value, "\u00a0") || strings.HasPrefix(key.Value, "\ufeff"):
			w.ignored = append(w.ignored, errorAt(key.Line, "%s", causeIn([]byte(key.Value))))
		}

		seen[key.Value] = !isMerge(key)
	}

	return nil
}

func tooDeep(line int) *Error {
	return errorAt(line, "nested deeper than the limit of %d levels", maxDepth)
}
