package yamlfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Locator finds the lines of a document's values. It holds a syntax tree, which a Document is too numerous to keep.
type Locator struct {
	root   *yaml.Node
	offset int
}

// Locator parses the document again.
func (d Document) Locator() Locator {
	// The text has parsed once already.
	root, _ := d.source.parse()
	if d.item >= 0 {
		items, _ := itemsOf(root)
		root = items[d.item]
	}

	return Locator{root: root, offset: d.source.line - 1}
}

// Line returns the line of the value at a path such as "spec.cidrs[1]" or "data[config.yaml]", or else that of its
// nearest parent. If the value is a text of its own in a literal block, a positive within picks a line of that text.
func (l Locator) Line(path string, within int) int {
	if l.root == nil {
		return 0
	}

	node, line := resolve(l.root), l.root.Line

	for path != "" {
		var step string

		step, path = nextStep(path)

		key, value := member(node, step)
		if index, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && index >= 0 && index < len(node.Content) {
			key, value = node.Content[index], resolve(node.Content[index])
		}

		if value == nil {
			return l.offset + line
		}

		node, line = value, key.Line
	}

	if within > 0 && node.Style&yaml.LiteralStyle != 0 {
		return l.offset + node.Line + within
	}

	return l.offset + line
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
