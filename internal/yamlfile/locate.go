package yamlfile

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Locator finds the lines of values in documents. Outlines are too large to keep for every document, so it parses
// again, and keeps the last one only. The zero value is ready for use.
type Locator struct {
	text    *byte
	outline *Outline
}

// Line is Outline.Line, counted from the top of the document's file.
func (l *Locator) Line(d Document, path string, within int) int {
	if l.text != &d.source.text[0] {
		// The text was within the limits when it was read.
		l.outline, _ = NewOutline(d.source.text, manifestLimits)
		l.text = &d.source.text[0]
	}

	return d.source.line - 1 + l.outline.Line(d.path+"."+path, within)
}

// Line returns the line of the value at a path such as "spec.cidrs[1]" or "data[config.yaml]", or else that of its
// nearest parent. If the value is a text of its own in a literal block, a positive within picks a line of that text.
func (o *Outline) Line(path string, within int) int {
	if o.root == nil {
		return 1
	}

	node, line := resolve(o.root), o.root.Line

	for step, rest := nextStep(path); step != ""; step, rest = nextStep(rest) {
		key, value := child(node, step)
		if value == nil {
			return line
		}

		node, line = value, key.Line
	}

	if within > 0 && node.Style&yaml.LiteralStyle != 0 {
		return node.Line + within
	}

	return line
}

func nextStep(path string) (step, rest string) {
	path = strings.TrimLeft(path, ".")
	if inside, found := strings.CutPrefix(path, "["); found {
		step, rest, _ = strings.Cut(inside, "]")

		return step, rest
	}

	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}

	return path, ""
}

// child looks up an item of a list, or a key of a mapping and of the mappings that it merges in. NewOutline has ruled
// out cycles.
func child(node *yaml.Node, name string) (key, value *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(node.Content) {
			return node.Content[index], resolve(node.Content[index])
		}

		return nil, nil
	}

	var merged []*yaml.Node

	// Backwards, since the last of a repeated key is the one that is read.
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		key, value = resolve(node.Content[i]), resolve(node.Content[i+1])

		switch {
		case isMerge(key) && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case isMerge(key):
			merged = append(merged, value)
		case key.Value == name:
			return key, value
		}
	}

	for _, source := range merged {
		if key, value := child(resolve(source), name); value != nil {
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
