package webhooks

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	// quietPeriod without a request ends a drain, and longestDrain ends it regardless.
	quietPeriod  = 500 * time.Millisecond
	longestDrain = 5 * time.Second
)

// NewServer returns a TLS server for the hooks that follows its certificate's renewals, and drains before it stops.
func NewServer(address, certDir string) (webhook.Server, error) {
	host, portText, err := net.SplitHostPort(address)
	port, badPort := strconv.ParseUint(portText, 10, 16)

	if err != nil || badPort != nil || port == 0 {
		return nil, fmt.Errorf("--webhook-bind-address: %q is not HOST:PORT, such as :9443", address)
	}

	if _, err := tls.LoadX509KeyPair(filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key")); err != nil {
		return nil, fmt.Errorf("cannot read the serving certificate in %s (%w): install cert-manager, which issues "+
			"Certificate drlatch-serving, or point --webhook-cert-dir at a tls.crt and a tls.key", certDir, err)
	}

	return &drainingServer{Server: webhook.NewServer(webhook.Options{Host: host, Port: int(port), CertDir: certDir})}, nil
}

// drainingServer asks its clients to hang up before it stops. The API server keeps using an open connection to a pod
// that has left the Service, and does not retry a request that was on its way when that connection closed.
type drainingServer struct {
	webhook.Server

	draining    atomic.Bool
	lastRequest atomic.Pointer[time.Time]
}

func (s *drainingServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		s.lastRequest.Store(new(time.Now()))

		if s.draining.Load() {
			writer.Header().Set("Connection", "close")
		}

		hook.ServeHTTP(writer, request)
	}))
}

func (s *drainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()

	defer context.AfterFunc(ctx, func() {
		s.drain()
		stop()
	})()

	return s.Server.Start(serving)
}

func (s *drainingServer) drain() {
	s.draining.Store(true)

	for deadline := time.Now().Add(longestDrain); time.Now().Before(deadline); {
		last := s.lastRequest.Load()
		if last == nil || time.Since(*last) >= quietPeriod {
			return
		}

		time.Sleep(quietPeriod - time.Since(*last))
	}
}
