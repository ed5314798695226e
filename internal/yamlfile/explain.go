package yamlfile

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// UnrenderedTemplate is the cause given for {{ }}.
const UnrenderedTemplate = "{{ }} is an unrendered template: render it first, as with `helm template`"

// causes are the slips that a parser's complaint does not name, each with the pattern of a line that has it.
var causes = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`\x00`), "a zero byte, as in UTF-32 or in UTF-16 with no byte order mark: save the file as UTF-8"},
	{regexp.MustCompile(`\x{feff}`), "a byte order mark inside the text, as when two files are joined: remove it"},
	{regexp.MustCompile(`^ *\t`), "a tab in the indentation: YAML takes spaces only"},
	{regexp.MustCompile(`^ *\x{a0}`), "a no-break space in the indentation: YAML takes plain spaces only"},
	{regexp.MustCompile(`:\x{a0}`), "a no-break space after the colon: YAML takes a plain space only"},
	{regexp.MustCompile("^```"), "a Markdown code fence: keep only what is inside it"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})(\s|$)`), "an unresolved merge conflict"},
	{regexp.MustCompile(`^\s*(- +)?([^#'"]*: +)?\{\{`), UnrenderedTemplate},
}

var parserLine = regexp.MustCompile(`^.*?yaml: (?:line (\d+): )?`)

// Error is text that cannot be read.
type Error struct {
	// Line counts from 1. It is 0 for a fault of the whole text.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}

	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// Explain turns a decoder's error about a text into its line and likely cause. The parser reports the line where the
// enclosing block began, or the one after the fault, so all of those around it are looked at.
func Explain(text []byte, decoderError error) *Error {
	syntaxError := yaml.Unmarshal(text, new(yaml.Node))
	if syntaxError == nil {
		return errorAt(0, "%.200s", decoderError)
	}

	reported, complaint := splitComplaint(syntaxError)
	if strings.Contains(complaint, "exceeded max depth") {
		return tooDeep(reported)
	}

	bad, number := firstBadLine(text, reported, complaint), 0

	for line := range bytes.Lines(text) {
		number++

		if cause := causeIn(line); cause != "" && number >= reported-1 && number <= bad+1 {
			return errorAt(number, "%s", cause)
		}
	}

	return errorAt(bad, "%.200s", complaint)
}

func splitComplaint(err error) (line int, complaint string) {
	match := parserLine.FindStringSubmatch(err.Error())
	if match == nil {
		return 1, err.Error()
	}

	line, _ = strconv.Atoi(match[1])

	return max(line, 1), strings.TrimPrefix(err.Error(), match[0])
}

// firstBadLine finds where a complaint arises: the shortest start of the text that draws the same one.
func firstBadLine(text []byte, reported int, complaint string) int {
	const worthSearching = 256 << 10

	if len(text) > worthSearching {
		return reported
	}

	lines := bytes.SplitAfter(bytes.TrimSuffix(text, []byte("\n")), []byte("\n"))
	reported = min(reported, len(lines))

	return reported + sort.Search(len(lines)-reported, func(more int) bool {
		err := yaml.Unmarshal(bytes.Join(lines[:reported+more], nil), new(yaml.Node))

		return err != nil && strings.HasSuffix(err.Error(), complaint)
	})
}

func causeIn(line []byte) string {
	for _, known := range causes {
		if known.line.Match(line[:min(len(line), 1024)]) {
			return known.cause
		}
	}

	return ""
}
