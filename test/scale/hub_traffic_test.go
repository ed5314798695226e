package scale

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/drlatch/drlatch/api/wire"
)

// writers is how many requests each party other than drlatch has in flight.
const writers = 16

const mergePatch = "application/merge-patch+json"

// write is one request that changes the API server's state.
type write struct {
	method, path, contentType string
	body                      []byte
}

// sender sends writes with as little work of its own as it can, since it shares the CPUs with what is measured.
type sender struct {
	host   string
	client *http.Client
}

func newSender(config *rest.Config) (sender, error) {
	client, err := rest.HTTPClientFor(config)

	return sender{config.Host, client}, err
}

func (s sender) send(ctx context.Context, w write) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, w.method, s.host+w.path, bytes.NewReader(w.body))
	if err != nil {
		return nil, err
	}

	request.Header.Set("Content-Type", w.contentType)

	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", w.method, w.path, answer)
	}

	return answer, err
}

// inParallel calls do for each index below n.
func inParallel(n int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(writers)

	for i := range n {
		group.Go(func() error { return do(i) })
	}

	return group.Wait()
}

// appName has a fixed length, so that one application's name can replace another's in any encoding.
func appName(i int) string { return fmt.Sprintf("app-%05d", i) }

var appNamePattern = regexp.MustCompile(`app-\d{5}`)

// recorder keeps the writes that succeed, in the order that they were sent.
type recorder struct {
	mu     sync.Mutex
	writes []*recordedWrite
}

type recordedWrite struct {
	write
	http.ResponseWriter
	succeeded func()
	kept      bool
}

func (w *recordedWrite) WriteHeader(code int) {
	if code < http.StatusMultipleChoices {
		w.succeeded()
	}

	w.ResponseWriter.WriteHeader(code)
}

func (r *recorder) intercept(apiServer http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			apiServer.ServeHTTP(w, request)

			return
		}

		body, err := io.ReadAll(request.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)

			return
		}

		request.Body = io.NopCloser(bytes.NewReader(body))
		// The query names the field manager, and the API server's work grows with the managers that an object has.
		sent := write{request.Method, request.URL.RequestURI(), request.Header.Get("Content-Type"), body}
		record := &recordedWrite{write: sent, ResponseWriter: w}
		record.succeeded = func() {
			r.mu.Lock()
			defer r.mu.Unlock()

			record.kept = true
		}

		r.mu.Lock()
		r.writes = append(r.writes, record)
		r.mu.Unlock()
		apiServer.ServeHTTP(record, request)
	})
}

// script is the writes that each of some applications caused, by the application's name.
type script map[string][]write

// take returns what was recorded since the last call.
func (r *recorder) take() script {
	r.mu.Lock()
	defer r.mu.Unlock()

	s := script{}

	for _, record := range r.writes {
		if app := appNamePattern.FindString(record.path + string(record.body)); record.kept && app != "" {
			s[app] = append(s[app], record.write)
		}
	}

	r.writes = nil

	return s
}

// replay sends a recorded application's writes under another name. It lasts across phases, as it must know the
// version of each object that it has written.
type replay struct {
	from, to string
	versions map[string]string
}

func (r *replay) play(ctx context.Context, s sender, recorded script) error {
	for _, w := range recorded[r.from] {
		w.path, w.body = strings.ReplaceAll(w.path, r.from, r.to), bytes.ReplaceAll(w.body, []byte(r.from), []byte(r.to))
		object, _, _ := strings.Cut(w.path, "?")

		object = strings.TrimSuffix(object, "/status")
		if w.method != http.MethodPost {
			w.body = withVersion(w.body, r.versions[object])
		}

		answer, err := s.send(ctx, w)
		if err != nil {
			return err
		}

		var stored struct {
			Metadata struct {
				Name    string `json:"name"`
				Version string `json:"resourceVersion"`
			} `json:"metadata"`
		}
		if err := wire.Decode(answer, &stored); err != nil {
			return err
		}

		if w.method == http.MethodPost {
			object += "/" + stored.Metadata.Name
		}

		r.versions[object] = stored.Metadata.Version
	}

	return nil
}

// withVersion moves a write's optimistic lock from the recorded object to the present one.
func withVersion(body []byte, version string) []byte {
	var fields, metadata map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["metadata"], &metadata) != nil {
		return body
	}

	delete(metadata, "uid")
	delete(metadata, "resourceVersion")

	if version != "" {
		metadata["resourceVersion"] = toJSON(version)
	}

	fields["metadata"] = toJSON(metadata)

	return toJSON(fields)
}

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}

	return data
}
