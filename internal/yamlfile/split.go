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
// some forty times the memory of the text, and `kubectl get -A -o yaml` prints a whole hub as one list.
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
}

// cut returns the text between two offsets, and all that follows it.
func (s section) cut(start, end int) (part, rest section) {
	part = section{s.text[start:end], s.line + countLines(s.text[:start])}

	return part, section{s.text[end:], part.line + countLines(part.text)}
}

func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n"))
}

// sections cuts a file where kubectl does, and notes the lines, which kubectl's decoder does not tell.
func sections(file io.Reader) iter.Seq2[section, error] {
	return func(yield func(section, error) bool) {
		reader := kubeyaml.NewYAMLReader(bufio.NewReader(file))

		for line := 1; ; {
			text, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(section{}, errorAt(line, "the document that starts here ends in an %.200s", err))

				return
			}

			for part := range (section{text, line}).parts() {
				if !yield(part, nil) {
					return
				}
			}

			// The reader drops the line of --- that ends a document.
			line += countLines(text) + 1
		}
	}
}

// parts cuts a stream of JSON objects, as jq prints, into its objects, and a large list into its items.
func (s section) parts() iter.Seq[section] {
	return func(yield func(section) bool) {
		for kubeyaml.IsJSONBuffer(s.text) {
			var value json.RawMessage

			decoder := json.NewDecoder(bytes.NewReader(s.text))
			if decoder.Decode(&value) != nil {
				break
			}

			end := int(decoder.InputOffset())
			object, rest := s.cut(end-len(value), end)

			if !object.jsonItems(yield) {
				return
			}

			s = rest
		}

		s.blockItems(yield)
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

// blockItems yields the items of a large list in YAML's block style, or else the whole section.
func (s section) blockItems(yield func(section) bool) {
	if len(s.text) <= largeList || !blockListKind.Match(s.text) || !blockItems.Match(s.text) {
		yield(s)

		return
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
			return
		}
	}

	blank := dash + strings.Repeat("\n", rest.line-head.line-countLines(head.text))
	yield(section{slices.Concat(head.text, []byte(blank), rest.text), s.line})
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
