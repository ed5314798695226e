package kube_test

import (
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

	managed   = `{"kind":"A","metadata":{"managedFields":[{"fieldsV1":{"f:a]\"":{}}}],"name":"a"},"spec":{}}`
	unmanaged = `{"kind":"A","metadata":{"managedFields":null,"name":"a"},"spec":{}}`
)

// answer returns a body as it arrives through NormalizeDurations. The server keeps it open, as for a watch, if hold is true.
func answer(t *testing.T, path, contentType, sent string, hold bool) io.Reader {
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

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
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

	if got, err := io.ReadAll(answer(t, path, runtime.ContentTypeJSON, sent, false)); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestIntervalsAreRespelled(t *testing.T) {
	const day = `{"captureInterval":"1d"}`

	for name, c := range map[string]struct{ path, sent, want string }{
		"days":          {drpcs, day, `{"captureInterval":"24h0m0s"}`},
		"words":         {drpcs, `{"captureInterval":"2 weeks\n"}`, `{"captureInterval":"336h0m0s"}`},
		"a watch":       {drpcs, "{}\n" + day + "\n{}\n", "{}\n" + `{"captureInterval":"24h0m0s"}` + "\n{}\n"},
		"inside a text": {drpcs, `{"a":"{\"captureInterval\":\"1d\"}"}`, `{"a":"{\"captureInterval\":\"1d\"}"}`},
		"no interval":   {drpcs, `{"captureInterval":"soon"}`, `{"captureInterval":"soon"}`},
		"another kind":  {"/api/v1/configmaps", day, day},
	} {
		t.Run(name, func(t *testing.T) { expectAnswer(t, c.path, c.sent, c.want) })
	}
}

func TestAnObjectLosesItsManagedFields(t *testing.T) {
	for name, shape := range map[string]string{
		"alone":      "$",
		"in a watch": `{"type":"ADDED","object":$}` + "\n" + `{"object":$,"type":"DELETED"}` + "\n",
		"in a list":  `{"items":[$,{},null,$],"metadata":{"continue":""}}`,
		"long":       `{"items":[` + strings.Repeat("$,", 500) + "$]}",
	} {
		t.Run(name, func(t *testing.T) {
			expectAnswer(t, "/", strings.ReplaceAll(shape, "$", managed), strings.ReplaceAll(shape, "$", unmanaged))
		})
	}
}

func TestAllElseArrivesAsItWasSent(t *testing.T) {
	for name, sent := range map[string]string{
		"a manifest":    `{"metadata":{},"spec":{"workload":{"manifests":[` + managed + `]}}}`,
		"a label":       `{"metadata":{"labels":{"managedFields":"drlatch"}}}`,
		"none":          `{"metadata":{"managedFields":[]}}`,
		"other shapes":  `{"items":{"a":1},"metadata":[],"object":3}`,
		"cut short":     managed[:len(managed)-2],
		"cut in a name": `{"metadata":{"managedF`,
		"mismatched":    `{"items":[` + managed + `}`,
		"not JSON":      "404 page not found\n\n",
		"empty":         "",
	} {
		t.Run(name, func(t *testing.T) { expectAnswer(t, drpcs, sent, sent) })
	}
}

func TestAWatchIsNotHeldBack(t *testing.T) {
	for contentType, c := range map[string]struct{ sent, want string }{
		runtime.ContentTypeJSON:     {managed + "\n", unmanaged + "\n"},
		runtime.ContentTypeProtobuf: {managed, managed},
	} {
		got := make([]byte, len(c.want))
		if _, err := io.ReadFull(answer(t, drpcs, contentType+";stream=watch", c.sent, true), got); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", contentType, got, err, c.want)
		}
	}
}
