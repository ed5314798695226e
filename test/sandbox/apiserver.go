package sandbox

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"
)

// startEtcd starts the one etcd that every cluster shares, each under a prefix of its own, and returns its URL.
func (s *Sandbox) startEtcd(ctx context.Context) (string, error) {
	clients, err := s.host.address(ctx)
	if err != nil {
		return "", err
	}

	peers, err := s.host.address(ctx)
	if err != nil {
		return "", err
	}

	url := "http://" + clients

	etcd, err := s.host.start("etcd", s.serverEnv, filepath.Join(s.Assets, "etcd"),
		"--data-dir="+filepath.Join(s.Dir, "etcd"), "--unsafe-no-fsync",
		"--heartbeat-interval=50", "--election-timeout=250",
		"--listen-client-urls="+url, "--advertise-client-urls="+url, "--listen-peer-urls=http://"+peers,
		"--initial-advertise-peer-urls=http://"+peers, "--initial-cluster=default=http://"+peers)
	if err != nil {
		return "", err
	}

	return url, etcd.await(ctx, answers(http.DefaultClient, url+"/health"))
}

// configureAPIServer writes the cluster's credentials, and sets its Config and its API server's arguments.
func (c *Cluster) configureAPIServer(ctx context.Context, etcd string) error {
	address, err := c.sandbox.host.address(ctx)
	if err != nil {
		return err
	}

	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}

	certificate, key, err := selfSigned(c.Name)
	if err != nil {
		return err
	}

	token := rand.Text()
	for name, content := range map[string][]byte{
		"tls.crt":    certificate,
		"tls.key":    key,
		"tokens.csv": []byte(token + "," + Admin + "," + Admin + ",system:masters\n"),
		"audit.yaml": []byte(auditPolicy),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}

	c.Config = &rest.Config{Host: "https://" + address, BearerToken: token, QPS: -1}
	c.Config.CAData = certificate

	c.apiServerArgs = []string{
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + port,
		"--etcd-servers=" + etcd, "--etcd-prefix=/" + c.Name,
		"--tls-cert-file=" + c.path("tls.crt"), "--tls-private-key-file=" + c.path("tls.key"),
		"--token-auth-file=" + c.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=" + c.Config.Host,
		"--service-account-key-file=" + c.path("tls.key"), "--service-account-signing-key-file=" + c.path("tls.key"),
		"--audit-policy-file=" + c.path("audit.yaml"), "--audit-log-path=" + c.auditLog(), "--audit-log-maxsize=100000",
		"--service-cluster-ip-range=10.0.0.0/24", "--endpoint-reconciler-type=none",
		"--enable-priority-and-fairness=false",
		// It relies on a controller that makes default ServiceAccounts.
		"--disable-admission-plugins=ServiceAccount",
	}
	if c.sandbox.Volumes == nil {
		// It relies on kube-controller-manager to release PVCs.
		c.apiServerArgs = append(c.apiServerArgs, "--disable-admission-plugins=StorageObjectInUseProtection")
	}

	return nil
}

// serverEnv trades memory for CPU. Several servers on a few cores also waste less with a thread each, while a hub that
// runs alone, as in a benchmark, may use every core.
func serverEnv(options Options) []string {
	env := []string{"GOGC=300"}
	if len(options.Clusters) > 0 {
		env = append(env, "GOMAXPROCS=1", "GODEBUG=madvdontneed=0")
	}

	return env
}

// StartAPIServer starts the cluster's API server, with the data it had, and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if err := c.launchAPIServer(ctx); err != nil {
		return err
	}

	c.sandbox.supervise(c.apiServer)

	return nil
}

func (c *Cluster) launchAPIServer(ctx context.Context) error {
	httpClient, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}

	c.apiServer, err = c.sandbox.host.start(c.Name+"-apiserver", c.sandbox.serverEnv,
		filepath.Join(c.sandbox.Assets, "kube-apiserver"), c.apiServerArgs...)
	if err != nil {
		return err
	}

	return c.apiServer.await(ctx, answers(httpClient, c.Config.Host+"/readyz"))
}

// KillAPIServer ends the cluster's API server without warning. Its data and its address are kept.
func (c *Cluster) KillAPIServer() { c.apiServer.kill() }

// RestartAPIServer kills the cluster's API server and waits until its successor is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.KillAPIServer()

	return c.StartAPIServer(ctx)
}

// APIServerPID returns the process ID of the cluster's API server.
func (c *Cluster) APIServerPID() int { return c.apiServer.cmd.Process.Pid }

// selfSigned returns a certificate for loopback and its key, as PEM.
func selfSigned(name string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}

	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "drlatch sandbox " + name},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}

	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}

	key, err = keyutil.MarshalPrivateKeyToPEM(private)

	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, err
}
