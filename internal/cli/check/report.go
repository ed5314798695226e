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
	Effects  []effect  `json:"effects"`
	Summary  struct {
		// Documents counts all that was read from PATH, and Objects what was checked.
		Documents int `json:"documents"`
		Objects   int `json:"objects"`
		Deleted   int `json:"deleted"`
		Refused   int `json:"refused"`
		Warned    int `json:"warned"`
	} `json:"summary"`
}

// place is an object, and a line of the file that holds it.
type place struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func placeOf(o *object, line int) place {
	return place{File: o.file, Line: line, Kind: o.key.Kind, Namespace: o.key.Namespace, Name: o.key.Name}
}

// effect is something that a change will do.
type effect struct {
	place

	Message string `json:"message"`
}

type finding struct {
	place

	Rule    string        `json:"rule"`
	Outcome rules.Outcome `json:"outcome"`
	Field   string        `json:"field,omitempty"`
	Message string        `json:"message"`
	Harm    string        `json:"harm"`
	Remedy  string        `json:"remedy,omitempty"`
	Docs    string        `json:"docs"`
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
		place: placeOf(o, line),
		Rule:  f.Rule.ID, Outcome: f.Outcome, Field: f.Field, Message: f.Message, Harm: f.Rule.Harm, Remedy: f.Remedy, Docs: f.Rule.URL(),
	})
}

func (p place) object() string {
	return rules.Key{Kind: rules.Plain(p.Kind), Namespace: p.Namespace, Name: p.Name}.String()
}

// prefix has the FILE:LINE form that editors and CI systems link to.
func (p place) prefix() string {
	if p.File == "" {
		return ""
	}

	return fmt.Sprintf("%s:%d: ", console.Escape(p.File), p.Line)
}

func (f finding) fault() string {
	return rules.Finding{Field: f.Field, Message: f.Message}.String()
}

func writeText(out io.Writer, r *report) error {
	text := bufio.NewWriter(out)

	for i, f := range r.Findings {
		fmt.Fprintf(text, "%s%s: %s: %s [%s]\n", f.prefix(), f.Outcome, f.object(), f.fault(), f.Rule)

		// Of several alike, the last one explains.
		if next := r.Findings[min(i+1, len(r.Findings)-1)]; f.Outcome != rules.Refused ||
			i+1 < len(r.Findings) && next.Rule == f.Rule && next.Remedy == f.Remedy && next.Outcome == f.Outcome {
			continue
		}

		for line := range strings.Lines(f.Harm + "\nMore: drlatch explain " + f.Rule + "\n" + f.Remedy) {
			fmt.Fprintln(text, "    "+strings.TrimSuffix(line, "\n"))
		}
	}

	for _, e := range r.Effects {
		fmt.Fprintf(text, "%seffect: %s: %s\n", e.prefix(), e.object(), e.Message)
	}

	if r.Summary.Documents > 0 && r.Summary.Objects+r.Summary.Deleted+len(r.Findings) == 0 {
		fmt.Fprintf(text, "found nothing that drlatch guards in %s\n", console.Count(r.Summary.Documents, "document"))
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
