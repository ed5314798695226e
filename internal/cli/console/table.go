package console

import (
	"cmp"
	"slices"
	"strings"
)

const (
	columnGap = 2
	// pipeWidth is the width of a table that goes anywhere but to a terminal.
	pipeWidth = 80
	// narrowestCell leaves enough of a shortened name to tell it by.
	narrowestCell = 12
	noteIndent    = "  └ "
)

// Row is one line of a table.
type Row struct {
	Cells []Text
	// Note follows the last cell, or goes under the row if it would not fit.
	Note Text
}

// Table prints aligned columns under headings. An empty cell shows as a dash, so that awk sees every column.
//
// Unless the format is wide, it fits the terminal or 80 columns: the optional columns give way, in the order given, and
// then the longest cells lose their middles.
func (p *Printer) Table(headings []string, rows []Row, optional ...string) {
	var header Row
	for _, heading := range headings {
		header.Cells = append(header.Cells, Strong.Text(heading))
	}

	rows = append([]Row{header}, rows...)
	widths, limit := make([]int, len(headings)), cmp.Or(p.width, pipeWidth)

	for _, row := range rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], columns(cell.shown()))
		}
	}

	if !p.wide {
		fit(widths, limit, headings, optional)
	}

	for _, row := range rows {
		line, width := p.align(row.Cells, widths)

		switch note := "(" + row.Note.shown() + ")"; {
		case row.Note.Words == "":
			p.write(line + "\n")
		case p.wide || width+1+columns(note) <= limit:
			p.write(line + " " + p.paint(row.Note.Style, note) + "\n")
		default:
			p.write(line + "\n")
			p.wrapped(limit, noteIndent, strings.Repeat(" ", columns(noteIndent)), row.Note)
		}
	}
}

// Wide reports whether the user has asked for every column.
func (p *Printer) Wide() bool {
	return p.wide
}

// fit narrows the columns to the limit. A column that gives way gets the width 0.
func fit(widths []int, limit int, headings, optional []string) {
	for _, heading := range optional {
		if tableWidth(widths) > limit {
			widths[slices.Index(headings, heading)] = 0
		}
	}

	for tableWidth(widths) > limit && slices.Max(widths) > narrowestCell {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}

func tableWidth(widths []int) int {
	total := -columnGap

	for _, width := range widths {
		if width > 0 {
			total += width + columnGap
		}
	}

	return total
}

func (p *Printer) align(cells []Text, widths []int) (line string, width int) {
	var padding int

	for i, cell := range cells {
		if widths[i] == 0 {
			continue
		}

		words := shorten(cell.shown(), widths[i])
		line += strings.Repeat(" ", padding) + p.paint(cell.Style, words)
		width += padding + columns(words)
		padding = widths[i] - columns(words) + columnGap
	}

	return line, width
}

// shorten keeps both ends, since names tend to differ in their last part.
func shorten(words string, width int) string {
	runes := []rune(words)
	if len(runes) <= width {
		return words
	}

	tail := width / 2

	return string(runes[:width-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

func (t Text) shown() string {
	return cmp.Or(Escape(t.Words), "-")
}

// Cells returns a plain cell for each of the words.
func Cells(words ...string) []Text {
	cells := make([]Text, len(words))
	for i := range words {
		cells[i] = Plain.Text(words[i])
	}

	return cells
}
