package kube

import (
	"bufio"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// NormalizeDurations wraps a transport, so that objects which come as JSON arrive without their managedFields, and with a
// captureInterval that Ramen's types can decode.
func NormalizeDurations(next http.RoundTripper) http.RoundTripper {
	return tidier{next}
}

type tidier struct{ next http.RoundTripper }

func (t tidier) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || !strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeJSON) {
		return response, err
	}

	tidy := dropManagedFields
	if hasIntervals(request.URL.Path) {
		tidy = func(line []byte) []byte { return respellIntervals(dropManagedFields(line)) }
	}

	response.Body = &tidiedBody{Closer: response.Body, lines: bufio.NewReader(response.Body), tidy: tidy}
	response.ContentLength = -1

	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (t tidier) WrappedRoundTripper() http.RoundTripper { return t.next }

// tidiedBody works line by line, as a watch sends one event on each and must not be held back.
type tidiedBody struct {
	io.Closer

	lines  *bufio.Reader
	tidy   func([]byte) []byte
	unread []byte
	err    error
}

func (b *tidiedBody) Read(into []byte) (int, error) {
	if len(b.unread) == 0 && b.err == nil {
		b.unread, b.err = b.lines.ReadBytes('\n')
		b.unread = b.tidy(b.unread)
	}

	if len(b.unread) == 0 {
		return 0, b.err
	}

	count := copy(into, b.unread)
	b.unread = b.unread[count:]

	return count, nil
}
