package yamlfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/internal/yamlfile"
	"github.com/drlatch/drlatch/test/seeded"
)

func readAll(text string) (documents []yamlfile.Document, err error) {
	for document, err := range yamlfile.Documents([]byte(text)) {
		if err != nil {
			return nil, err
		}

		documents = append(documents, document)
	}

	return documents, nil
}

func encoded(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()

	result, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}

	return result
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, want = "a: é/😀\n---\nb: [1]\n", `{"a":"é/😀"} {"b":[1]}`

	crlf := strings.ReplaceAll(clean, "\n", "\r\n")

	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            crlf,
		"no last newline": strings.TrimSpace(clean),
		"BOM":             "\uFEFF" + clean,
		"PowerShell":      encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
		"empty documents": "---\n# nothing\n---\n\n--- # the first\na: é/😀\n...\n---\nnull\n---\nb: [1]\n---",
		"JSON":            "{\n\t\"a\": \"\\u00e9\\/\\ud83d\\ude00\"\n}\n{\"b\":[1]}",
		"flow style":      "{a: é/😀}\n---\n{b: [1]}",
		"big-endian":      encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"nested lists":    "kind: List\nitems:\n- {kind: List, items: [{a: é/😀}]}\n- b: [1]\n",
		"a List":          "items:\n- a: é/😀\n- b: [1]\nkind: List\n",
		"a typed list":    `{"kind":"ThingList","items":[{"a":"é/😀"},{"b":[1]}]}`,
		"anchors":         "kind: List\nx: [&a {a: é/😀}, &b {b: [1]}, &c {b: 2}]\nitems: [*a, {<<: [*b, *c]}]",
	} {
		documents, err := readAll(text)

		var got []string

		for _, document := range documents {
			var value any
			if err := json.Unmarshal(document.JSON, &value); err != nil {
				t.Fatal(err)
			}

			compact, _ := json.Marshal(value)
			got = append(got, string(compact))
		}

		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	for _, scalar := range []string{
		"yes", "No", "on", "'on'", "!!str yes", "True", "~", "", "010", "0x1f", "1e3", "1_000", "1.50", "12:30", "2026-03-01", "5m",
		"|\n  two\n  lines", ">-\n  folded\n  text", `"\e\u2028<"`, "!!binary aGk=", "12345678901234567890",
	} {
		text := "a: " + scalar + "\n"

		want, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}

		if documents, err := readAll(text); err != nil || !jsonpatch.Equal(documents[0].JSON, want) {
			t.Errorf("%q: got %v, %v, want %s", scalar, documents, err, want)
		}
	}
}

func aliasBomb(use string) string {
	lines := []string{"a0: &a0 {k: lol}"}
	for i := 1; i < 40; i++ {
		lines = append(lines, fmt.Sprintf("a%d: &a%[1]d "+use, i, i-1))
	}

	return strings.Join(lines, "\n")
}

var unreadable = map[string]string{
	"a: 1\n---\nb: 1\nb: 2\n":                     `line 4: duplicate key "b"`,
	"{\n\"b\": 1,\n\"b\": 2}":                     `line 3: duplicate key "b"`,
	"a:\n  b: 1\n\tc: 2\n":                        "line 3: a tab in the indentation",
	"a:\n\u00a0\u00a0b: 1\n":                      "line 2: a no-break space",
	"a: 1\nname: {{ .Values.name }}\n":            "line 2: {{ }} is an unrendered template",
	"a: 1\n{{- if .Values.b }}\nb: 1\n{{- end }}": "line 2: {{ }} is an unrendered template",
	"a: 1\n<<<<<<< HEAD\nb: 1\n=======\n":         "line 2: an unresolved merge conflict",
	"a:\n  b:\n    c: 1\n    d: 2\n   e: 3\nf: 4": "line 5: did not find expected key",
	"a: 1\nb: *gone\nc: 2\n":                      "line 2: unknown anchor",
	"a: 1\n...\nb: 2\n":                           "what follows the end of the first document is not read",
	"a: 1\r---\rb: 3\r":                           "lines end in CR alone",
	"a: 1\n--- {b: 2}\n":                          "line 1: the document that starts here ends in an invalid Yaml document separator",
	"a: 1\n\uFEFF---\nb: 2\n":                     "line 2: a byte order mark inside the text",
	"a\x00:\x00 \x001\x00":                        "line 1: a zero byte",
	"a:\u00a01\nb: 2\n":                           "line 1: a no-break space after the colon",
	"```yaml\na: 1\n```\n":                        "line 1: a Markdown code fence",
	"a: b: c\nd: 1\ne: |\n  \ttext\n":             "line 1: mapping values are not allowed",
	"a: .inf\n":                                   "unsupported value: +Inf",
	"{\"a\": 1}\n{\"b\": [}":                      "line 2: ",
	"a: &a [*a]":                                  "nested deeper than the limit",
	"&a {<<: *a}":                                 "nested deeper than the limit",

	strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested deeper than the limit of 200",
	strings.Repeat("[", 20_000):                         "nested deeper than the limit of 200",
	aliasBomb("[*a%[2]d, *a%[2]d]"):                     "aliases expand past the limit",
	aliasBomb("{<<: [*a%[2]d, *a%[2]d]}"):               "aliases expand past the limit",
}

func TestAmbiguousInputNamesItsCause(t *testing.T) {
	for text, want := range unreadable {
		if _, err := readAll(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestInputPastALimitIsRefusedBeforeItIsParsed(t *testing.T) {
	const size = 8_000_000

	for name, text := range map[string]string{
		"a long string":       "a: " + strings.Repeat("x", 9<<20),
		"a flat list":         "a: [" + strings.Repeat("1,", size/2) + "]",
		"a flat block list":   strings.Repeat("- 1234\n", size/8),
		"a flat mapping":      "{" + strings.Repeat("a,", size/2) + "}",
		"a flat list in JSON": `{"a":[` + strings.Repeat("1,", size/2) + "1]}",
		"a repeated string":   "a: &a " + strings.Repeat("x", size/2) + "\nb: [" + strings.Repeat("*a,", 1000) + "]",
	} {
		var before, after runtime.MemStats

		runtime.ReadMemStats(&before)

		_, err := readAll(text)

		runtime.ReadMemStats(&after)

		// Cutting the text into lines makes garbage, but the syntax trees of any flat text here would take far more.
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
		if err == nil || !strings.Contains(err.Error(), "the limit of") || allocated > 200 {
			t.Errorf("%s: got %v, after allocating %d MiB", name, err, allocated)
		}
	}

	swelling := "---\na: &a " + strings.Repeat("x", 1000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]\n"
	if _, err := readAll(strings.Repeat(swelling, 20)); err == nil || !strings.Contains(err.Error(), "times the file's size") {
		t.Errorf("many documents that each swell within the limit: got %v", err)
	}
}

func TestLines(t *testing.T) {
	documents, err := readAll(`first: 1
---
# a comment
base: &base
  x: 1
spec:
  <<: *base
  list:
  - a
  - b: 1
data:
  a.yaml: |
    one
    two
`)
	if err != nil {
		t.Fatal(err)
	}

	var locator yamlfile.Locator

	for path, want := range map[string]int{
		"": 4, "spec.x": 5, "spec.list[1].b": 10, "spec.list[7]": 8, "spec.gone.too": 6, "data[a.yaml]": 14,
	} {
		if got := locator.Line(documents[1], path, 2); got != want {
			t.Errorf("%q is on line %d, want %d", path, got, want)
		}
	}
}

func TestLargeListsAreReadItemByItem(t *testing.T) {
	const count = 900

	// Together the items are past the limit for one document.
	text := strings.Repeat("x", 10_000)
	jsonItem := "  {\n    \"text\": \"" + text + "\"\n  }"

	for name, list := range map[string]string{
		"kubectl's": "apiVersion: v1\nitems:\n" + strings.Repeat("- list: [a]\n  text: "+text+"\n# a comment\n", count) + "kind: List\n",
		"indented":  "kind: List\nitems:\n" + strings.Repeat("  - list:\n    text: "+text+"\n\n", count),
		"JSON":      "{\n\"items\": [\n" + strings.Repeat(jsonItem+",\n", count-1) + jsonItem + "],\n\"kind\": \"List\"}\n",
	} {
		documents, err := readAll(list)
		if err != nil || len(documents) != count {
			t.Fatalf("%s: got %d documents, %v", name, len(documents), err)
		}

		if line := new(yamlfile.Locator).Line(documents[count-1], "text", 0); line != 3*count+1 {
			t.Errorf("%s: the last text is on line %d, want %d", name, line, 3*count+1)
		}
	}
}

func TestAFaultInALargeListKeepsItsLine(t *testing.T) {
	list := "kind: List\nitems:\n" + strings.Repeat("- text: "+strings.Repeat("x", 10_000)+"\n", 200)

	for tail, want := range map[string]string{
		"- a: 1\n  a: 2\n":      `line 204: duplicate key "a"`,
		"metadata:\n\ta: 1\n":   "line 204: a tab",
		"items:\n- hidden: 1\n": `line 203: duplicate key "items"`,
	} {
		if _, err := readAll(list + tail); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", tail, err, want)
		}
	}
}

// asKubectlReads is the loop of kubectl's StreamVisitor.
func asKubectlReads(text string) (objects []string, err error) {
	decoder := kubeyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)

	for {
		var object json.RawMessage
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}

		if len(object) > 0 && string(object) != "null" {
			objects = append(objects, string(object))
		}
	}
}

func TestWhatIsReadIsWhatKubectlReads(t *testing.T) {
	lines := rapid.SampledFrom([]string{
		"a: 1", "b: &b [on]", "c: *b", "  d: 2", "e: |", "- f", "# g", "", "\t", "---", "---", "--- # h", "--- i", "...", "%YAML 1.1",
		`{"j": 1}`, "{k: 1}", "<<: {a: 2}",
	})
	accepted := 0

	seeded.Check(t, func(t *rapid.T) {
		for range 30 {
			text := strings.Join(rapid.SliceOfN(lines, 1, 6).Draw(t, "lines"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))

			documents, err := readAll(text)
			if err != nil {
				continue
			}

			accepted++

			want, err := asKubectlReads(text)
			if err != nil || !slices.EqualFunc(documents, want, func(d yamlfile.Document, object string) bool {
				return jsonpatch.Equal(d.JSON, []byte(object))
			}) {
				t.Fatalf("%q gives %d documents, and kubectl reads %q, %v", text, len(documents), want, err)
			}
		}
	})

	if accepted < 500 {
		t.Errorf("only %d texts were read, which shows little", accepted)
	}
}

func FuzzDocuments(f *testing.F) {
	for text := range unreadable {
		if len(text) < 200 {
			f.Add(text)
		}
	}

	f.Add("kind: List\nitems: [&a {b: [1]}, *a, ~]")

	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := readAll(text)
		for _, document := range documents {
			if !json.Valid(document.JSON) || new(yamlfile.Locator).Line(document, "a.b[0]", 1) < 1 {
				t.Errorf("%q gives %s", text, document.JSON)
			}
		}
	})
}
