package faults

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// saboteur stands between drlatch and the hub's API server.
type saboteur struct {
	mu sync.Mutex
	sabotage
	injected int
	// away makes it answer as a load balancer does until the API server is ready. One that is starting denies everything.
	away atomic.Bool
}

type sabotage struct {
	random *rand.Rand
	// failing is the share of writes that get an error.
	failing float64
	// refused is the path of an object that no write gets through to.
	refused string
	// lag is the longest that a watch holds back what it has to tell.
	lag time.Duration
	// trip is called once the API server has answered the fuse'th write, before drlatch hears the answer.
	fuse int
	trip func()
}

// writeFault is an error that a write can meet. If lands is set, the write succeeds and only its answer is lost.
type writeFault struct {
	code   int32
	reason metav1.StatusReason
	lands  bool
}

var writeFaults = []writeFault{
	{http.StatusConflict, metav1.StatusReasonConflict, false},
	{http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, false},
	{http.StatusInternalServerError, metav1.StatusReasonInternalError, false},
	{http.StatusGatewayTimeout, metav1.StatusReasonTimeout, true},
	{http.StatusGatewayTimeout, metav1.StatusReasonTimeout, true},
}

// set replaces the sabotage, and returns how many faults the one before it injected.
func (s *saboteur) set(next sabotage) (injected int) {
	s.mu.Lock()
	defer s.mu.Unlock()

	injected, s.injected, s.sabotage = s.injected, 0, next

	return injected
}

func (s *saboteur) intercept(apiServer http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.away.Load():
			http.Error(w, "no API server is ready", http.StatusServiceUnavailable)
		case r.URL.Query().Get("watch") == "true":
			apiServer.ServeHTTP(laggingWriter{w, s}, r)
		case r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/leases") || strings.HasSuffix(r.URL.Path, "reviews"):
			apiServer.ServeHTTP(w, r)
		default:
			s.write(apiServer, w, r)
		}
	})
}

func (s *saboteur) write(apiServer http.Handler, w http.ResponseWriter, r *http.Request) {
	fault, trip := s.draw(r.URL.Path)
	if fault == nil {
		apiServer.ServeHTTP(w, r)

		return
	}

	if fault.lands {
		apiServer.ServeHTTP(httptest.NewRecorder(), r)
	}

	if trip != nil {
		trip()
	}

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(fault.code))
	_ = json.NewEncoder(w).Encode(metav1.Status{ // The caller may just have been killed.
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: fault.code, Reason: fault.reason, Message: "injected " + string(fault.reason),
	})
}

func (s *saboteur) draw(path string) (fault *writeFault, trip func()) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.fuse--
	switch {
	case s.fuse == 0:
		fault, trip = &writeFaults[len(writeFaults)-1], s.trip
	case path == s.refused:
		fault = &writeFault{code: http.StatusInternalServerError, reason: metav1.StatusReasonInternalError}
	case s.failing > 0 && s.random.Float64() < s.failing:
		fault = &writeFaults[s.random.IntN(len(writeFaults))]
	default:
		return nil, nil
	}

	s.injected++

	return fault, trip
}

func (s *saboteur) drawLag() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.lag == 0 {
		return 0
	}

	s.injected++

	return time.Duration(s.random.Int64N(int64(s.lag)))
}

// laggingWriter delays each kind's events by its own amount, so that the caches are stale and disagree.
type laggingWriter struct {
	http.ResponseWriter
	saboteur *saboteur
}

func (w laggingWriter) Write(events []byte) (int, error) {
	time.Sleep(w.saboteur.drawLag())

	return w.ResponseWriter.Write(events)
}

func (w laggingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
