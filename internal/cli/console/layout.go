package console

import (
	"cmp"
	"strings"
)

const columnGap = 2

// Row is one line of a table.
type Row struct {
	Cells []Text
	// Note follows the last cell. On a terminal where any note would not fit, they all go under their rows.
	Note Text
}

// Table prints aligned columns under headings. An empty cell shows as a dash, so that awk sees every column.
func (p *Printer) Table(headings []string, rows []Row) {
	var header Row
	for _, heading := range headings {
		header.Cells = append(header.Cells, Strong.Text(heading))
	}

	rows = append([]Row{header}, rows...)
	widths := make([]int, len(headings))

	for _, row := range rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], columns(cell.shown()))
		}
	}

	lines, notesFit := make([]string, len(rows)), true

	for i, row := range rows {
		var width int

		lines[i], width = p.align(row.Cells, widths)
		if p.Terminal() && row.Note.Words != "" && width+len(" ()")+columns(row.Note.shown()) > p.width {
			notesFit = false
		}
	}

	for i, row := range rows {
		switch {
		case row.Note.Words == "":
			p.write(lines[i] + "\n")
		case notesFit:
			p.write(lines[i] + " " + p.paint(row.Note.Style, "("+row.Note.shown()+")") + "\n")
		default:
			p.write(lines[i] + "\n")
			p.Indented("  └ ", row.Note)
		}
	}
}

func (p *Printer) align(cells []Text, widths []int) (line string, width int) {
	var padding int

	for i, cell := range cells {
		words := cell.shown()
		line += strings.Repeat(" ", padding) + p.paint(cell.Style, words)
		width += padding + columns(words)
		padding = widths[i] - columns(words) + columnGap
	}

	return line, width
}

func (t Text) shown() string {
	return cmp.Or(Escape(t.Words), "-")
}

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
