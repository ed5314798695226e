package yamlfile

import (
	"bytes"
	"encoding/json"
	"iter"
	"regexp"
	"strings"
)

// A syntax tree takes some twenty times the memory of its text, so a list past this size is parsed item by item.
// Its items can then not share anchors.
const largeList = 1 << 20

var listKind = regexp.MustCompile(`^kind: *["']?\w*List["']?\s*(#.*\s*)?$`)

// sections cuts a file into pieces that parse by themselves.
func sections(text []byte) iter.Seq[section] {
	return func(yield func(section) bool) {
		for _, document := range splitDocuments(text) {
			for _, part := range document.split() {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// splitDocuments cuts at document markers, which YAML allows nowhere else at the start of a line.
func splitDocuments(text []byte) []section {
	var (
		documents             []section
		start, offset, number int
	)

	first := 1

	for line := range bytes.Lines(text) {
		number++

		// These lines hold nothing that is read, and the parser refuses some that kubectl passes over.
		skip := startsWithToken(line, "%YAML") || startsWithToken(line, "...") || string(line) == "---\n"

		if skip || startsWithToken(line, "---") {
			if offset > start {
				documents = append(documents, section{text: text[start:offset], line: first})
			}

			start, first = offset, number
		}

		offset += len(line)

		if skip {
			start, first = offset, number+1
		}
	}

	return append(documents, section{text: text[start:], line: first})
}

func startsWithToken(line []byte, token string) bool {
	rest, found := bytes.CutPrefix(line, []byte(token))

	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}

func (s section) split() []section {
	if values := s.jsonValues(); values != nil {
		return values
	}

	if len(s.text) > largeList {
		if items := s.blockItems(); items != nil {
			return items
		}
	}

	return []section{s}
}

// jsonValues cuts a stream of JSON objects, as jq prints, and large JSON lists. It returns nil for anything else.
func (s section) jsonValues() []section {
	if !bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("{")) {
		return nil
	}

	var values []section

	cutter := jsonCutter{section: s, decoder: json.NewDecoder(bytes.NewReader(s.text))}
	if len(s.text) > largeList {
		if values = cutter.listItems(); values != nil {
			return values
		}

		cutter = jsonCutter{section: s, decoder: json.NewDecoder(bytes.NewReader(s.text))}
	}

	values, ok := cutter.values()
	if !ok || !cutter.atEnd() {
		return nil
	}

	return values
}

type jsonCutter struct {
	section

	decoder *json.Decoder
	counted int
}

// values returns the values up to the end of the enclosing array, or of the text.
func (c *jsonCutter) values() ([]section, bool) {
	var (
		values []section
		value  json.RawMessage
	)

	for c.decoder.More() {
		if c.decoder.Decode(&value) != nil {
			return nil, false
		}

		end := int(c.decoder.InputOffset())
		start := end - len(value)
		c.line += bytes.Count(c.text[c.counted:start], []byte("\n"))
		c.counted = start
		values = append(values, section{text: yamlEscapes(c.text[start:end]), line: c.line})
	}

	return values, true
}

func (c *jsonCutter) listItems() []section {
	var (
		items []section
		kind  any
	)

	ok := c.takes('{')
	for ok && c.decoder.More() {
		switch key, _ := c.decoder.Token(); {
		case key == "items" && items == nil:
			if ok = c.takes('['); ok {
				items, ok = c.values()
				ok = ok && c.takes(']')
			}
		case key == "kind":
			ok = c.decoder.Decode(&kind) == nil
		default:
			ok = key != "items" && c.decoder.Decode(new(json.RawMessage)) == nil
		}
	}

	if name, _ := kind.(string); !ok || !c.takes('}') || !c.atEnd() || !strings.HasSuffix(name, "List") {
		return nil
	}

	return items
}

func (c *jsonCutter) takes(delimiter json.Delim) bool {
	token, err := c.decoder.Token()

	return err == nil && token == delimiter
}

func (c *jsonCutter) atEnd() bool {
	return len(bytes.TrimSpace(c.text[c.decoder.InputOffset():])) == 0
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.`)

// yamlEscapes rewrites the two escapes of JSON that the YAML parser lacks: \/ and surrogate pairs.
func yamlEscapes(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\/`)) && !bytes.Contains(text, []byte(`\u`)) {
		return text
	}

	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if len(escape) == 2 && escape[1] != '/' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
			return escape
		}

		return []byte(character)
	})
}

// blockItems cuts a list in block style at the dashes under "items:". It returns nil for anything else.
func (s section) blockItems() []section {
	var (
		items           []section
		dash            string
		start, offset   int
		inItems, isList bool
	)

	number := s.line - 1

	for line := range bytes.Lines(s.text) {
		number++
		offset += len(line)
		content := bytes.TrimLeft(line, " ")
		isContent := len(bytes.TrimSpace(content)) > 0 && content[0] != '#'

		if inItems && isContent && dash == "" {
			dash = string(line[:len(line)-len(content)]) + "-"
		}

		switch {
		case inItems && isContent && startsWithToken(line, dash):
			start = offset - len(line)
			items = append(items, section{text: line, line: number, isItem: true})
		case isContent && len(content) == len(line):
			inItems = string(bytes.TrimSpace(line)) == "items:"
			isList = isList || listKind.Match(line)
		case inItems && len(items) > 0:
			items[len(items)-1].text = s.text[start:offset]
		}
	}

	if !isList {
		return nil
	}

	return items
}
