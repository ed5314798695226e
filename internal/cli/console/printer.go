package console

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style is how a piece of text should strike the reader. Its value is an ANSI colour code.
type Style string

// The styles. The words always carry the meaning too, since colour shows only on a terminal.
const (
	Plain   Style = ""
	Strong  Style = "1"
	Bad     Style = "31"
	Good    Style = "32"
	Caution Style = "33"
)

// Text is words with a style.
type Text struct {
	Words string
	Style Style
}

// Sprintf formats words in this style.
func (s Style) Sprintf(format string, args ...any) Text {
	return Text{Words: fmt.Sprintf(format, args...), Style: s}
}

// Text gives words this style.
func (s Style) Text(words string) Text {
	return Text{Words: words, Style: s}
}

// Printer writes for people: wrapped and coloured on a terminal, one plain line per item anywhere else.
// It escapes whatever it is given, since much of that was written by others into the cluster.
type Printer struct {
	out io.Writer
	// width is 0 unless out is a terminal.
	width  int
	colour bool
	// wide means that tables are printed whole, one line to a row.
	wide bool
	// live means that the last line is a progress line, which the next output replaces.
	live bool
	err  error
}

// NewPrinter returns a printer that suits out.
func NewPrinter(out io.Writer) *Printer {
	p := &Printer{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			p.width, p.colour = width, os.Getenv("NO_COLOR") == ""
		}
	}

	return p
}

// Err returns the first error met in writing.
func (p *Printer) Err() error {
	return p.err
}

// Line prints a paragraph.
func (p *Printer) Line(text Text) {
	p.Indented("", text)
}

// Linef prints a plain paragraph.
func (p *Printer) Linef(format string, args ...any) {
	p.Line(Plain.Sprintf(format, args...))
}

// Blank prints an empty line.
func (p *Printer) Blank() {
	p.write("\n")
}

// Indented prints a paragraph after a prefix, and hangs its further lines under its first word.
func (p *Printer) Indented(prefix string, text Text) {
	p.Labelled(Plain.Text(prefix), text)
}

// Labelled is Indented with a prefix that has a style.
func (p *Printer) Labelled(label, text Text) {
	p.paragraph(p.paint(label.Style, label.Words), strings.Repeat(" ", columns(label.Words)), text)
}

// Command prints a command line. It is never wrapped, so that it can be pasted.
func (p *Printer) Command(prefix, command string) {
	p.write(prefix + p.paint(Strong, Escape(command)) + "\n")
}

// Live shows a progress line in place of the last one. It prints only on a terminal.
func (p *Printer) Live(line string) {
	if p.width > 0 {
		runes := []rune(Escape(line))
		p.write(string(runes[:min(len(runes), p.width-1)]))
		p.live = true
	}
}

// Terminal reports whether Live shows anything.
func (p *Printer) Terminal() bool {
	return p.width > 0
}

func (p *Printer) paragraph(first, rest string, text Text) {
	p.wrapped(p.width, first, rest, text)
}

func (p *Printer) wrapped(width int, first, rest string, text Text) {
	prefix := first
	for _, line := range wrap(Escape(text.Words), width-columns(rest)) {
		p.write(prefix + p.paint(text.Style, line) + "\n")
		prefix = rest
	}
}

func (p *Printer) paint(style Style, words string) string {
	if !p.colour || style == Plain {
		return words
	}

	return "\x1b[" + string(style) + "m" + words + "\x1b[0m"
}

func (p *Printer) write(text string) {
	if p.live {
		text, p.live = "\r\x1b[K"+text, false
	}

	if _, err := io.WriteString(p.out, text); p.err == nil {
		p.err = err
	}
}

// Escape makes text safe for one line of a terminal: line breaks become spaces, and other control characters visible.
func Escape(text string) string {
	var escaped strings.Builder

	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			escaped.WriteByte(' ')
		case unicode.IsGraphic(r):
			escaped.WriteRune(r)
		default:
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}

	return escaped.String()
}

func wrap(text string, width int) []string {
	if width <= 0 || columns(text) <= width {
		return []string{text}
	}

	var lines []string

	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && columns(lines[last])+1+columns(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}

	return lines
}

func columns(text string) int {
	return utf8.RuneCountInString(text)
}
