package kube

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

const intervalKey = `"captureInterval":`

var captureInterval = regexp.MustCompile(intervalKey + `"(?:[^"\\]|\\.)*"`)

// RespellIntervals wraps a transport, so that a captureInterval arrives as Go spells it. Ramen's CRDs also admit "1d"
// and "2 weeks", which its types cannot decode, and one such object would fail every list and watch of its kind.
func RespellIntervals(next http.RoundTripper) http.RoundTripper {
	return respeller{next}
}

type respeller struct{ next http.RoundTripper }

func (r respeller) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)

	path := request.URL.Path
	if err == nil && (strings.Contains(path, "/drplacementcontrols") || strings.Contains(path, "/volumereplicationgroups")) {
		response.Body = &respelledBody{Closer: response.Body, lines: bufio.NewReader(response.Body)}
		response.ContentLength = -1
	}

	return response, err
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (r respeller) WrappedRoundTripper() http.RoundTripper { return r.next }

// respelledBody works line by line, as a watch sends one event on each and must not be held back.
type respelledBody struct {
	io.Closer

	lines  *bufio.Reader
	unread []byte
	err    error
}

func (b *respelledBody) Read(into []byte) (int, error) {
	if len(b.unread) == 0 && b.err == nil {
		if b.unread, b.err = b.lines.ReadBytes('\n'); captureInterval.Match(b.unread) {
			b.unread = captureInterval.ReplaceAllFunc(b.unread, respell)
		}
	}

	if len(b.unread) == 0 {
		return 0, b.err
	}

	count := copy(into, b.unread)
	b.unread = b.unread[count:]

	return count, nil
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
