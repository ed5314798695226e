package kube_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/drlatch/drlatch/internal/kube"
)

func TestRespellIntervals(t *testing.T) {
	const drpcs, day = "/apis/ramendr.openshift.io/v1alpha1/drplacementcontrols", `{"captureInterval":"1d"}`

	for name, c := range map[string]struct{ path, sent, want string }{
		"days":          {drpcs, day, `{"captureInterval":"24h0m0s"}`},
		"words":         {drpcs, `{"captureInterval":"2 weeks\n"}`, `{"captureInterval":"336h0m0s"}`},
		"a watch":       {drpcs, "{}\n" + day + "\n{}\n", "{}\n" + `{"captureInterval":"24h0m0s"}` + "\n{}\n"},
		"inside a text": {drpcs, `{"a":"{\"captureInterval\":\"1d\"}"}`, `{"a":"{\"captureInterval\":\"1d\"}"}`},
		"no interval":   {drpcs, `{"captureInterval":"soon"}`, `{"captureInterval":"soon"}`},
		"another kind":  {"/api/v1/configmaps", day, day},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if _, err := io.WriteString(w, c.sent); err != nil {
					t.Error(err)
				}
			}))
			defer server.Close()

			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+c.path, nil)
			if err != nil {
				t.Fatal(err)
			}

			response, err := kube.RespellIntervals(server.Client().Transport).RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()

			if got, err := io.ReadAll(response.Body); err != nil || string(got) != c.want {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}
