package check

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/drlatch/drlatch/internal/cli/version"
	"github.com/drlatch/drlatch/internal/rules"
)

// The part of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
		HelpURI     string    `json:"helpUri"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical sarifPlace    `json:"physicalLocation,omitzero"`
		Logical  []sarifObject `json:"logicalLocations"`
	}
	sarifPlace struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifObject struct {
		Name string `json:"fullyQualifiedName"`
	}
)

// In a SARIF message, brackets would start a link and braces a placeholder.
var sarifEscaper = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

func writeSARIF(out io.Writer, r *report) error {
	run := sarifRun{Results: make([]sarifResult, 0, len(r.Findings))}
	run.Tool.Driver.Name, run.Tool.Driver.Version = "drlatch", version.Current().Version

	for _, rule := range rules.All() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{ID: rule.ID, Description: sarifText{rule.Harm}, HelpURI: rule.URL()})
	}

	levels := map[rules.Outcome]string{rules.Refused: "error", rules.Warned: "warning", rules.Overridden: "warning", rules.Defaulted: "note"}

	for _, f := range r.Findings {
		run.Results = append(run.Results, f.sarifResult(f.Rule, levels[f.Outcome], f.fault()))
	}

	for _, e := range r.Effects {
		run.Results = append(run.Results, e.sarifResult("effect", "note", e.Message))
	}

	return writeJSON(out, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func (p place) sarifResult(rule, level, message string) sarifResult {
	location := sarifLocation{Logical: []sarifObject{{p.object()}}}
	if p.File != "" {
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = fileURI(p.File), p.Line
	}

	return sarifResult{
		RuleID: rule, Level: level, Message: sarifText{sarifEscaper.Replace(p.object() + ": " + message)}, Locations: []sarifLocation{location},
	}
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}

	return uri.String()
}
