package yamlfile

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// encoder writes syntax trees as JSON, and enforces the limits on the way.
type encoder struct {
	out         []byte
	aliasBudget int
	// aliasLine is the line of the outermost alias being expanded, or 0.
	aliasLine int
}

func (e *encoder) encode(root *yaml.Node) ([]byte, error) {
	e.out = e.out[:0]
	if err := e.value(root, 0); err != nil {
		return nil, err
	}

	return bytes.Clone(e.out), nil
}

// enter checks the limits before a node is expanded.
func (e *encoder) enter(node *yaml.Node, depth int) error {
	const nodeBytes = 8

	if depth > MaxDepth {
		return tooDeep(node.Line)
	}

	if e.aliasLine > 0 {
		if e.aliasBudget -= nodeBytes + len(node.Value); e.aliasBudget < 0 {
			return errorAt(e.aliasLine, "aliases expand past the limit of %d MiB plus ten times the file's size", MaxAliasBytes>>20)
		}
	}

	return nil
}

// follow visits the target of an alias, on the alias budget.
func (e *encoder) follow(alias *yaml.Node, visit func(*yaml.Node) error) error {
	if e.aliasLine == 0 {
		e.aliasLine = alias.Line
		defer func() { e.aliasLine = 0 }()
	}

	return visit(alias.Alias)
}

func (e *encoder) value(node *yaml.Node, depth int) error {
	if err := e.enter(node, depth); err != nil {
		return err
	}

	switch node.Kind {
	case yaml.AliasNode:
		return e.follow(node, func(target *yaml.Node) error { return e.value(target, depth) })
	case yaml.MappingNode:
		e.out = append(e.out, '{')
		err := e.members(node, map[string]bool{}, depth)
		e.out = append(e.out, '}')

		return err
	case yaml.SequenceNode:
		e.out = append(e.out, '[')

		for index, item := range node.Content {
			if index > 0 {
				e.out = append(e.out, ',')
			}

			if err := e.value(item, depth+1); err != nil {
				return err
			}
		}

		e.out = append(e.out, ']')

		return nil
	default:
		return e.scalar(node)
	}
}

// members writes the keys of a mapping that are not written yet: its own, then those that it merges in.
func (e *encoder) members(mapping *yaml.Node, written map[string]bool, depth int) error {
	var merged *yaml.Node

	own := make(map[string]bool, len(mapping.Content)/2)

	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), mapping.Content[i+1]
		if err := e.checkKey(key, own, depth); err != nil {
			return err
		}

		own[key.Value] = true

		if isMerge(key) {
			merged = value

			continue
		}

		if written[key.Value] {
			continue
		}

		if len(written) > 0 {
			e.out = append(e.out, ',')
		}

		written[key.Value] = true
		e.out = append(appendString(e.out, key.Value), ':')

		if err := e.value(value, depth+1); err != nil {
			return err
		}
	}

	if merged == nil {
		return nil
	}

	return e.merge(merged, written, depth+1)
}

func (e *encoder) checkKey(key *yaml.Node, own map[string]bool, depth int) error {
	switch {
	case key.Kind == yaml.MappingNode:
		// {{ .Values.name }} is valid YAML: a mapping whose key is a mapping.
		return errorAt(key.Line, UnrenderedTemplate)
	case key.Kind != yaml.ScalarNode:
		return errorAt(key.Line, "a list is used as a key")
	case own[key.Value]:
		return errorAt(key.Line, "duplicate key %.80q: remove one, or put a line of --- between two documents", key.Value)
	case strings.HasPrefix(key.Value, "\u00a0"):
		return errorAt(key.Line, "%s", causeIn([]byte(key.Value)))
	default:
		return e.enter(key, depth)
	}
}

func (e *encoder) merge(source *yaml.Node, written map[string]bool, depth int) error {
	if err := e.enter(source, depth); err != nil {
		return err
	}

	switch source.Kind {
	case yaml.AliasNode:
		return e.follow(source, func(target *yaml.Node) error { return e.merge(target, written, depth) })
	case yaml.MappingNode:
		return e.members(source, written, depth)
	case yaml.SequenceNode:
		for _, item := range source.Content {
			if err := e.merge(item, written, depth+1); err != nil {
				return err
			}
		}

		return nil
	default:
		return errorAt(source.Line, "<< can merge only mappings")
	}
}

func (e *encoder) scalar(node *yaml.Node) error {
	// kubectl and Ramen read YAML 1.1, where these words are booleans unless quoted.
	if node.Style == 0 {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true":
			e.out = append(e.out, "true"...)

			return nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false":
			e.out = append(e.out, "false"...)

			return nil
		}
	}

	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		var value any

		err := node.Decode(&value)
		encoded, unfit := json.Marshal(value)

		if err != nil || unfit != nil {
			return errorAt(node.Line, "%.80q has no form in JSON: quote it", node.Value)
		}

		e.out = append(e.out, encoded...)
	default:
		e.out = appendString(e.out, node.Value)
	}

	return nil
}

func appendString(out []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		// A string always has a JSON form.
		quoted, _ := json.Marshal(text)

		return append(out, quoted...)
	}

	return append(append(append(out, '"'), text...), '"')
}
