package kube

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
)

const intervalKey = `"captureInterval":`

var (
	captureInterval = regexp.MustCompile(intervalKey + `"(?:[^"\\]|\\.)*"`)
	hasIntervals    = regexp.MustCompile(`/(drplacementcontrols|volumereplicationgroups)`)
)

// NormalizeDurations wraps a transport, so that each captureInterval arrives as Go spells it. Ramen's CRDs also admit
// "1d" and "2 weeks", which its types cannot decode, and one such object would fail every list and watch of its kind.
func NormalizeDurations(next http.RoundTripper) http.RoundTripper {
	return normalizer{next}
}

type asStoredKey struct{}

// AsStored exempts the requests of a context from NormalizeDurations. It is for reading unstructured objects.
func AsStored(ctx context.Context) context.Context {
	return context.WithValue(ctx, asStoredKey{}, true)
}

type normalizer struct{ next http.RoundTripper }

func (n normalizer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	if err != nil || !hasIntervals.MatchString(request.URL.Path) || request.Context().Value(asStoredKey{}) != nil ||
		!strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeJSON) {
		return response, err
	}

	response.Body = &normalizedBody{Closer: response.Body, lines: bufio.NewReader(response.Body)}
	response.ContentLength = -1

	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (n normalizer) WrappedRoundTripper() http.RoundTripper { return n.next }

// normalizedBody works line by line, as a watch sends one event on each and must not be held back.
type normalizedBody struct {
	io.Closer

	lines  *bufio.Reader
	unread []byte
	err    error
}

func (b *normalizedBody) Read(into []byte) (int, error) {
	if len(b.unread) == 0 && b.err == nil {
		b.unread, b.err = b.lines.ReadBytes('\n')
		b.unread = captureInterval.ReplaceAllFunc(b.unread, respell)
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
