package yamlfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Locator finds the lines of values. Syntax trees are too large to keep for every document, so it parses again, and
// keeps the last tree only. The zero value is ready for use.
type Locator struct {
	text *byte
	root *yaml.Node
}

func (l *Locator) rootOf(d Document) *yaml.Node {
	if text := &d.source.text[0]; l.text != text {
		// The text has parsed once already.
		l.root, _ = d.source.parse()
		l.text = text
	}

	if d.item < 0 {
		return l.root
	}

	items, _ := itemsOf(l.root)

	return items[d.item]
}

// Source returns the text that holds the document, and the line of the file on which that starts.
func (d Document) Source() (text []byte, line int) {
	return d.source.text, d.source.line
}

// Line returns the line of the value at a path such as "spec.cidrs[1]" or "data[config.yaml]", or else that of its
// nearest parent. If the value is a text of its own in a literal block, a positive within picks a line of that text.
func (l *Locator) Line(d Document, path string, within int) int {
	root, offset := l.rootOf(d), d.source.line-1
	node, line := resolve(root), root.Line

	for path != "" {
		var step string

		step, path = nextStep(path)

		key, value := member(node, step)
		if index, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && index >= 0 && index < len(node.Content) {
			key, value = node.Content[index], resolve(node.Content[index])
		}

		if value == nil {
			return offset + line
		}

		node, line = value, key.Line
	}

	if within > 0 && node.Style&yaml.LiteralStyle != 0 {
		return offset + node.Line + within
	}

	return offset + line
}

func nextStep(path string) (step, rest string) {
	path = strings.TrimPrefix(path, ".")
	if inside, found := strings.CutPrefix(path, "["); found {
		step, rest, _ = strings.Cut(inside, "]")

		return step, rest
	}

	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}

	return path, ""
}

// member looks a key up in a mapping, and in the mappings that it merges in. The encoder has ruled out cycles.
func member(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping.Kind != yaml.MappingNode {
		return nil, nil
	}

	var merged []*yaml.Node

	for i := 0; i < len(mapping.Content); i += 2 {
		key, value = resolve(mapping.Content[i]), resolve(mapping.Content[i+1])

		switch {
		case isMerge(key) && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case isMerge(key):
			merged = []*yaml.Node{value}
		case key.Value == name:
			return key, value
		}
	}

	for _, source := range merged {
		if key, value = member(resolve(source), name); value != nil {
			return key, value
		}
	}

	return nil, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}

	return node
}

func isMerge(key *yaml.Node) bool {
	return key.Tag == "!!merge"
}
