package yamlfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	byteOrderMark = []byte("\uFEFF")
	parserLine    = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	mergeConflict = regexp.MustCompile(`^(<{7}|={7}|>{7})( |$)`)
	templateCall  = regexp.MustCompile(`^\s*(- +)?([^#'"]*: +)?\{\{`)
)

// toUTF8 undoes what editors and shells do to a text file: other encodings, byte order marks and line endings.
func toUTF8(data []byte) ([]byte, error) {
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, errorAt(0, "the text is not valid UTF-16 or UTF-32: %v", err)
		}
	}

	for _, swap := range [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\n\uFEFF", "\n"}} {
		if bytes.Contains(data, []byte(swap[0])) {
			data = bytes.ReplaceAll(data, []byte(swap[0]), []byte(swap[1]))
		}
	}

	// DOS tools end a file with Ctrl-Z.
	data = bytes.TrimSuffix(bytes.TrimLeft(data, string(byteOrderMark)), []byte{0x1a})

	if bad := bytes.IndexFunc(data, isUnreadable); bad >= 0 {
		return nil, errorAt(lineAt(data, bad), "byte 0x%02x is not UTF-8 text: save the file as UTF-8", data[bad])
	}

	return data, nil
}

func isUnreadable(r rune) bool {
	return r == utf8.RuneError || r < ' ' && r != '\n' && r != '\t'
}

// wideEncoding goes by the byte order mark or, as the YAML specification does, by the zeros around the first character.
func wideEncoding(data []byte) encoding.Encoding {
	if len(data) < 2 {
		return nil
	}

	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe, 0, 0}):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte{0, 0, 0xfe, 0xff}):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return nil
	}
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}

// explain turns the parser's complaint about a section into its likely cause. The parser reports the line where the
// enclosing block began, or the one after the fault, so all of those around it are looked at.
func (s section) explain(parserError error) error {
	match := parserLine.FindStringSubmatch(parserError.Error())
	if match == nil {
		return errorAt(s.line, "%.200s", parserError)
	}

	complaint := strings.TrimPrefix(parserError.Error(), match[0])
	if strings.Contains(complaint, "exceeded max depth") {
		return tooDeep(s.line)
	}

	reported, _ := strconv.Atoi(match[1])
	bad, number := s.firstBadLine(max(reported, 1), complaint), 0

	for line := range bytes.Lines(s.text) {
		if number++; number < reported-1 || number > bad+1 {
			continue
		}

		if cause := causeIn(line); cause != "" {
			return errorAt(s.line+number-1, "%s", cause)
		}
	}

	return errorAt(s.line+bad-1, "%.200s", complaint)
}

// UnrenderedTemplate is the cause given for {{ }}.
const UnrenderedTemplate = "{{ }} is an unrendered template: render it first, as with `helm template`"

func causeIn(line []byte) string {
	line = bytes.TrimRight(line[:min(len(line), 1024)], "\n")
	indentation := line[:len(line)-len(bytes.TrimLeft(line, " \t\u00a0"))]

	switch {
	case bytes.ContainsRune(indentation, '\t'):
		return "a tab in the indentation: YAML takes spaces only"
	case bytes.ContainsRune(indentation, '\u00a0'):
		return "a no-break space in the indentation: YAML takes plain spaces only"
	case bytes.Contains(line, []byte(":\u00a0")):
		return "a no-break space after the colon: YAML takes a plain space only"
	case bytes.HasPrefix(line, []byte("```")):
		return "a Markdown code fence: keep only what is inside it"
	case mergeConflict.Match(line):
		return "an unresolved merge conflict"
	case templateCall.Match(line):
		return UnrenderedTemplate
	default:
		return ""
	}
}
