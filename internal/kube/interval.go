package kube

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

const intervalKey = `"captureInterval":`

var captureInterval = regexp.MustCompile(intervalKey + `"(?:[^"\\]|\\.)*"`)

func hasIntervals(path string) bool {
	return strings.Contains(path, "/drplacementcontrols") || strings.Contains(path, "/volumereplicationgroups")
}

// respellIntervals spells each captureInterval as Go does. Ramen's CRDs also admit "1d" and "2 weeks", which its types
// cannot decode, and one such object would fail every list and watch of its kind.
func respellIntervals(text []byte) []byte {
	if !captureInterval.Match(text) {
		return text
	}

	return captureInterval.ReplaceAllFunc(text, respell)
}

func respell(field []byte) []byte {
	var text string
	if json.Unmarshal(field[len(intervalKey):], &text) != nil {
		return field
	}

	// This is the parser by which the API server admitted the text.
	interval, err := strfmt.ParseDuration(text)
	if err != nil {
		return field
	}

	return fmt.Appendf(nil, "%s%q", intervalKey, interval)
}
