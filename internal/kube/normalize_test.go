package kube_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drlatch/drlatch/internal/kube"
)

const (
	drpcs = "/apis/ramendr.openshift.io/v1alpha1/drplacementcontrols"

	days  = `{"captureInterval":"1d"}`
	hours = `{"captureInterval":"24h0m0s"}`
)

// answer returns a body as it arrives through NormalizeDurations. The server keeps it open, as for a watch, if hold is true.
func answer(ctx context.Context, t *testing.T, path, contentType, sent string, hold bool) io.Reader {
	t.Helper()

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", contentType)

		if _, err := io.WriteString(w, sent); err != nil {
			t.Error(err)
		}

		if hold && http.NewResponseController(w).Flush() == nil {
			<-request.Context().Done()
		}
	}))
	t.Cleanup(server.Close)

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
	if err != nil {
		t.Fatal(err)
	}

	response, err := kube.NormalizeDurations(server.Client().Transport).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}

	t.Cleanup(func() { _ = response.Body.Close() })

	return response.Body
}

func expectAnswer(t *testing.T, path, sent, want string) {
	t.Helper()

	if got, err := io.ReadAll(answer(t.Context(), t, path, runtime.ContentTypeJSON, sent, false)); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestIntervalsAreRespelled(t *testing.T) {
	for name, c := range map[string]struct{ path, sent, want string }{
		"days":          {drpcs, days, hours},
		"words":         {drpcs, `{"captureInterval":"2 weeks\n"}`, `{"captureInterval":"336h0m0s"}`},
		"a watch":       {drpcs, "{}\n" + days + "\n{}\n", "{}\n" + hours + "\n{}\n"},
		"inside a text": {drpcs, `{"a":"{\"captureInterval\":\"1d\"}"}`, `{"a":"{\"captureInterval\":\"1d\"}"}`},
		"no interval":   {drpcs, `{"captureInterval":"soon"}`, `{"captureInterval":"soon"}`},
		"long":          {drpcs, strings.Repeat(days, 500), strings.Repeat(hours, 500)},
		"empty":         {drpcs, "", ""},
		"another kind":  {"/api/v1/configmaps", days, days},
	} {
		t.Run(name, func(t *testing.T) { expectAnswer(t, c.path, c.sent, c.want) })
	}
}

func TestAWatchIsNotHeldBack(t *testing.T) {
	for contentType, c := range map[string]struct{ sent, want string }{
		runtime.ContentTypeJSON:     {days + "\n", hours + "\n"},
		runtime.ContentTypeProtobuf: {days, days},
	} {
		got := make([]byte, len(c.want))
		body := answer(t.Context(), t, drpcs, contentType+";stream=watch", c.sent, true)

		if _, err := io.ReadFull(body, got); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", contentType, got, err, c.want)
		}
	}
}

func TestStoredSpellingsCanBeAskedFor(t *testing.T) {
	got, err := io.ReadAll(answer(kube.AsStored(t.Context()), t, drpcs, runtime.ContentTypeJSON, days, false))
	if err != nil || string(got) != days {
		t.Errorf("got %s, %v; want %s", got, err, days)
	}
}
