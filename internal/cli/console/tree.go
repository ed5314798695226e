package console

// Node is a line of a tree, and those below it.
type Node struct {
	Text
	Children []Node
}

// WithChildren returns a node with these children.
func (t Text) WithChildren(children ...Node) Node {
	return Node{Text: t, Children: children}
}

// Tree prints a node and all below it.
func (p *Printer) Tree(root Node) {
	p.Line(root.Text)
	p.branches("", root.Children)
}

func (p *Printer) branches(indent string, nodes []Node) {
	for i, node := range nodes {
		branch, trunk := "├─ ", "│  "
		if i == len(nodes)-1 {
			branch, trunk = "└─ ", "   "
		}

		p.paragraph(indent+branch, indent+trunk, node.Text)
		p.branches(indent+trunk, node.Children)
	}
}
