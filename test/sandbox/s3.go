package sandbox

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Store is a stand-in for one site's S3 server: in this process, in memory, and accepting any keys.
type Store struct {
	// Profile is the name that the fixtures give this store's S3 profile and its secret.
	Profile  string
	Endpoint string
	Bucket   string
	// Backend gives direct access to the objects, even while the store is killed or hung.
	Backend *s3mem.Backend

	address string
	api     http.Handler

	mu     sync.Mutex
	server *http.Server  // nil while killed
	thawed chan struct{} // nil unless hung
}

// NewStore starts a store with one empty bucket. It stops with the sandbox.
func (s *Sandbox) NewStore(ctx context.Context, profile string) (*Store, error) {
	address, err := s.host.address(ctx)
	if err != nil {
		return nil, err
	}

	store := &Store{Profile: profile, Endpoint: "http://" + address, Bucket: "ramen", Backend: s3mem.New(), address: address}

	store.api = gofakes3.New(store.Backend).Server()
	if err := store.Backend.CreateBucket(store.Bucket); err != nil {
		return nil, err
	}

	s.onStop(store.Kill)

	return store, store.Restore(ctx)
}

// Kill drops the store's connections and refuses new ones. Its objects are kept.
func (s *Store) Kill() {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.server != nil {
		_ = s.server.Close() // The listener is gone either way.
		s.server = nil
	}
}

// Hang makes the store accept requests and not answer them.
func (s *Store) Hang() {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.thawed == nil {
		s.thawed = make(chan struct{})
	}
}

// Restore undoes Kill and Hang.
func (s *Store) Restore(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.thawed != nil {
		close(s.thawed)
		s.thawed = nil
	}

	if s.server != nil {
		return nil
	}
	// A child process that is just starting holds a copy of the port's last listener for a moment.
	var listener net.Listener

	err := Wait(ctx, func() (err error) {
		listener, err = listen(context.WithoutCancel(ctx), s.address)

		return err
	})
	if err != nil {
		return err
	}

	server := &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It returns when Kill closes the server.

	s.server = server

	return nil
}

func (s *Store) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	thawed := s.thawed
	s.mu.Unlock()

	if thawed != nil {
		select {
		case <-thawed:
		case <-r.Context().Done():
			return
		}
	}

	s.api.ServeHTTP(w, r)
}
