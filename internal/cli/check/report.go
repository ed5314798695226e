package check

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/rules"
)

var formats = map[string]func(io.Writer, *report) error{
	"text":  writeText,
	"json":  func(out io.Writer, r *report) error { return writeJSON(out, r) },
	"sarif": writeSARIF,
}

// report is the output, in the shape of its JSON form.
type report struct {
	Findings []finding `json:"findings"`
	Summary  struct {
		Objects int `json:"objects"`
		Deleted int `json:"deleted"`
		Refused int `json:"refused"`
		Warned  int `json:"warned"`
	} `json:"summary"`
}

type finding struct {
	File      string        `json:"file,omitempty"`
	Line      int           `json:"line,omitempty"`
	Kind      string        `json:"kind"`
	Namespace string        `json:"namespace,omitempty"`
	Name      string        `json:"name"`
	Rule      string        `json:"rule"`
	Outcome   rules.Outcome `json:"outcome"`
	Field     string        `json:"field,omitempty"`
	Message   string        `json:"message"`
	Harm      string        `json:"harm"`
	Remedy    string        `json:"remedy,omitempty"`
	Docs      string        `json:"docs"`
}

func (r *report) add(o *object, line int, f rules.Finding) {
	if f.Outcome == rules.Refused {
		r.Summary.Refused++
	} else {
		r.Summary.Warned++
	}

	// With no file to point into, the line within a RamenConfig is all there is.
	if o.file == "" && f.Line > 0 {
		f.Message = fmt.Sprintf("line %d: %s", f.Line, f.Message)
	}

	r.Findings = append(r.Findings, finding{
		File: o.file, Line: line, Kind: o.key.Kind, Namespace: o.key.Namespace, Name: o.key.Name,
		Rule: f.Rule.ID, Outcome: f.Outcome, Field: f.Field, Message: f.Message, Harm: f.Rule.Harm, Remedy: f.Remedy, Docs: f.Rule.URL(),
	})
}

func (f finding) object() string {
	return rules.Key{Kind: f.Kind, Namespace: f.Namespace, Name: f.Name}.String()
}

func (f finding) fault() string {
	return rules.Finding{Field: f.Field, Message: f.Message}.String()
}

func writeText(out io.Writer, r *report) error {
	text := bufio.NewWriter(out)

	for i, f := range r.Findings {
		if f.File != "" {
			fmt.Fprintf(text, "%s:%d: ", console.Escape(f.File), f.Line)
		}

		fmt.Fprintf(text, "%s: %s: %s [%s]\n", f.Outcome, f.object(), f.fault(), f.Rule)

		// Of several alike, the last one explains.
		if next := r.Findings[min(i+1, len(r.Findings)-1)]; f.Outcome != rules.Refused ||
			i+1 < len(r.Findings) && next.Rule == f.Rule && next.Remedy == f.Remedy && next.Outcome == f.Outcome {
			continue
		}

		for line := range strings.Lines(f.Harm + "\nMore: drlatch explain " + f.Rule + "\n" + f.Remedy) {
			fmt.Fprintln(text, "    "+strings.TrimSuffix(line, "\n"))
		}
	}

	checked := console.Count(r.Summary.Objects, "object")
	if r.Summary.Deleted > 0 {
		checked += " and " + console.Count(r.Summary.Deleted, "deletion")
	}

	fmt.Fprintf(text, "%s checked: %s, %s\n", checked, console.Count(r.Summary.Refused, "refusal"), console.Count(r.Summary.Warned, "warning"))

	return text.Flush()
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)

	return encoder.Encode(value)
}
