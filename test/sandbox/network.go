package sandbox

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"

	"k8s.io/client-go/rest"
)

// balance stands in for the webhook's Service. It hands each connection to a ready replica, or drops it if there
// is none, and returns its port.
func (o *Operator) balance(ctx context.Context) (int32, error) {
	s := o.cluster.sandbox

	listener, err := listen(ctx, net.JoinHostPort(loopback, "0"))
	if err != nil {
		return 0, err
	}

	address, err := netip.ParseAddrPort(listener.Addr().String())
	if err != nil {
		return 0, err
	}

	s.run("the webhook's Service", func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = listener.Close() })

		for {
			conn, err := listener.Accept()
			if err != nil {
				return err
			}

			go o.forward(ctx, conn)
		}
	})

	return int32(address.Port()), nil
}

func (o *Operator) forward(ctx context.Context, caller net.Conn) {
	defer caller.Close()

	replicas := o.Replicas()
	if len(replicas) == 0 {
		return
	}

	replica, err := new(net.Dialer).DialContext(ctx, "tcp", replicas[rand.IntN(len(replicas))].WebhookAddress)
	if err != nil {
		return
	}
	defer replica.Close()

	// Whichever side hangs up first ends the connection, and the other sees that for itself.
	go func() {
		defer replica.Close()

		_, _ = io.Copy(replica, caller)
	}()

	_, _ = io.Copy(caller, replica)
}

// Middleware wraps the handler that passes a request on to the API server.
type Middleware func(apiServer http.Handler) http.Handler

// Proxy starts a server in front of the API server, and returns Admin's configuration for going through it.
// Callers' own tokens pass through unchanged. It stops with the sandbox.
func (c *Cluster) Proxy(middleware Middleware) (*rest.Config, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}

	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	// Cancelled watches and injected faults are routine here.
	quiet := log.New(io.Discard, "", 0)

	server := httptest.NewUnstartedServer(middleware(&httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = quiet
	server.StartTLS()
	// Not server.Close, which would wait for watches to end.
	c.sandbox.onStop(func() { _ = server.Config.Close() })

	config := rest.CopyConfig(c.Config)
	config.Host = server.URL
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})

	return config, nil
}
