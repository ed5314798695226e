package yamlfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// largeList is the size past which a list is read item by item, so that its items cannot share anchors. Parsing takes
// tens of times the memory of the text, and `kubectl get -A -o yaml` prints a whole hub as one list.
const largeList = 1 << 20

var (
	blockListKind = regexp.MustCompile(`(?m)^kind: *["']?\w*List["']? *(#.*)?$`)
	// blockItems matches from "items:" to the dash of the first item.
	blockItems = regexp.MustCompile(`(?m)^items: *(?:#.*)?\n(?: *(?:#.*)?\n)*( *-)\s`)
)

// section is a part of a file that parses by itself.
type section struct {
	text []byte
	// line is the file's line on which text starts.
	line int
	// isJSON says that kubectl takes the text as it is.
	isJSON bool
}

// cut returns the text between two offsets, and all that follows it.
func (s section) cut(start, end int) (part, rest section) {
	part = section{text: s.text[start:end], line: s.line + countLines(s.text[:start])}

	return part, section{text: s.text[end:], line: part.line + countLines(part.text)}
}

func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n"))
}

// sections cuts a file where kubectl's decoder does, which does not tell the lines: first after each object in JSON, as
// jq prints them, and then at each line of ---. It also cuts a large list into its items.
func sections(text []byte) iter.Seq2[section, error] {
	return func(yield func(section, error) bool) {
		yieldJSON := func(part section) bool { return yield(section{text: part.text, line: part.line, isJSON: true}, nil) }
		rest, objects := section{text: text, line: 1}, 0

		for ; kubeyaml.IsJSONBuffer(rest.text); objects++ {
			var value json.RawMessage

			decoder := json.NewDecoder(bytes.NewReader(rest.text))
			if decoder.Decode(&value) != nil {
				break
			}

			var object section

			end := int(decoder.InputOffset())
			object, rest = rest.cut(end-len(value), end)

			if !object.jsonItems(yieldJSON) {
				return
			}
		}

		_, content := rest.cut(0, len(rest.text)-len(bytes.TrimLeft(rest.text, " \t\r\n")))

		switch {
		case objects > 0 && len(content.text) == 0:
		case objects > 1:
			yield(section{}, errorAt(content.line, "this is no object in JSON, and kubectl takes nothing else after two of them"))
		default:
			rest.documents(yield)
		}
	}
}

func (s section) documents(yield func(section, error) bool) {
	reader := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(s.text)))

	for line := s.line; ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			yield(section{}, errorAt(line, "the document that starts here ends in an %.200s", err))

			return
		}

		if !(section{text: text, line: line}).blockItems(func(part section) bool { return yield(part, nil) }) {
			return
		}

		// The reader drops the line of --- that ends a document.
		line += countLines(text) + 1
	}
}

// jsonItems yields the items of a large list in JSON, or else the whole section. It returns false once yield has.
func (s section) jsonItems(yield func(section) bool) bool {
	var list struct {
		Kind  string          `json:"kind"`
		Items json.RawMessage `json:"items"`
	}

	if len(s.text) <= largeList || json.Unmarshal(s.text, &list) != nil || !isList(list.Kind) || !bytes.HasPrefix(list.Items, []byte("[")) {
		return yield(s)
	}

	// The text is valid JSON, so neither the bracket nor an item fails to decode.
	decoder := json.NewDecoder(bytes.NewReader(list.Items))
	_, _ = decoder.Token()
	_, rest := s.cut(0, bytes.Index(s.text, list.Items))

	for item := (json.RawMessage{}); decoder.More() && decoder.Decode(&item) == nil; {
		var part section

		start := bytes.Index(rest.text, item)
		part, rest = rest.cut(start, start+len(item))

		if !yield(part) {
			return false
		}
	}

	return true
}

// blockItems yields the items of a large list in YAML's block style, or else the whole section. It returns false once
// yield has.
func (s section) blockItems(yield func(section) bool) bool {
	if len(s.text) <= largeList || !blockListKind.Match(s.text) || !blockItems.Match(s.text) {
		return yield(s)
	}

	first := blockItems.FindSubmatchIndex(s.text)
	dash := string(s.text[first[2]:first[3]])

	// What is not an item is put together again as an empty list, so that a syntax error in it is not passed over.
	head, rest := s.cut(0, first[2])

	for bytes.HasPrefix(rest.text, []byte(dash)) {
		// Without its dash, an item is an indented document.
		rest.text[len(dash)-1] = ' '

		var item section

		item, rest = rest.cut(0, itemEnd(rest.text, len(dash)))
		if !yield(item) {
			return false
		}
	}

	blank := dash + strings.Repeat("\n", rest.line-head.line-countLines(head.text))

	return yield(section{text: slices.Concat(head.text, []byte(blank), rest.text), line: s.line})
}

// itemEnd returns the offset of the first line whose content is indented less than an item's.
func itemEnd(text []byte, indentation int) int {
	end := 0

	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		if len(line)-len(content) < indentation && len(bytes.TrimSpace(content)) > 0 && content[0] != '#' {
			break
		}

		end += len(line)
	}

	return end
}
