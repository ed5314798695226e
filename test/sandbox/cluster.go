package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin"
)

const hubName = "hub"

// Cluster is one real API server. It is also an uncached client of that server, acting as Admin.
type Cluster struct {
	client.WithWatch

	Name       string
	Config     *rest.Config
	Kubeconfig string
	// Site is a managed cluster's stand-ins, and S3 the store beside it. The hub has neither.
	Site *standin.Site
	S3   *Store

	sandbox       *Sandbox
	apiServer     *process
	apiServerArgs []string

	certManager sync.Once
	// certManagerErr is the outcome of certManager's one run.
	certManagerErr error
}

func (c *Cluster) start(ctx context.Context, etcd string, kinds []string, progress io.Writer) error {
	if err := os.Mkdir(c.path(), 0o700); err != nil {
		return err
	}

	if err := c.configureAPIServer(ctx, etcd); err != nil {
		return err
	}

	c.Kubeconfig = filepath.Join(c.sandbox.Dir, c.Name+".kubeconfig")
	if err := writeKubeconfig(c.Kubeconfig, c.Name, c.Config); err != nil {
		return err
	}

	c.WithWatch = newClient(c.Config)

	// No code of drlatch's has run yet, so a crash says nothing about drlatch. A kubelet would restart the server too.
	err := c.setUp(ctx, kinds)
	if errors.Is(err, errEnded) {
		fmt.Fprintf(progress, "%v\nStarting it once more.\n", err)

		err = c.setUp(ctx, kinds)
	}

	if err == nil {
		c.sandbox.supervise(c.apiServer)
	}

	return err
}

func (c *Cluster) setUp(ctx context.Context, kinds []string) error {
	if err := c.launchAPIServer(ctx); err != nil {
		return err
	}

	return c.apiServer.during(ctx, func(ctx context.Context) error { return c.populate(ctx, kinds) })
}

// populate can be repeated.
func (c *Cluster) populate(ctx context.Context, kinds []string) error {
	if err := c.InstallCRDs(ctx, kinds...); err != nil {
		return err
	}

	if c.sandbox.programs != nil && c.Name != hubName {
		if err := c.installProgramCRDs(ctx); err != nil {
			return err
		}
	}

	return c.EnsureNamespace(ctx, RamenNamespace)
}

// CutOff takes a managed cluster's whole site away, its store included, and lets the hub notice. The API server
// stays up, so that a test can look at what the site was left with.
func (c *Cluster) CutOff(ctx context.Context) error {
	c.S3.Kill()

	return c.Site.Disconnect(ctx)
}

// Restore undoes CutOff.
func (c *Cluster) Restore(ctx context.Context) error {
	if err := c.S3.Restore(ctx); err != nil {
		return err
	}

	return c.Site.Reconnect(ctx)
}

// path names a file in the cluster's own state folder.
func (c *Cluster) path(elem ...string) string {
	return filepath.Join(append([]string{c.sandbox.Dir, c.Name}, elem...)...)
}

// newClient cannot fail on the configurations that the sandbox makes: it does not call the server.
func newClient(config *rest.Config) client.WithWatch {
	c, err := client.NewWithWatch(config, client.Options{Scheme: Scheme})
	utilruntime.Must(err)

	return c
}

// ConfigAs returns a configuration that impersonates user. RBAC applies to that user; the group
// system:masters lifts it.
func (c *Cluster) ConfigAs(user string, groups ...string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}

	return config
}

// As returns a client that impersonates user, as ConfigAs does.
func (c *Cluster) As(user string, groups ...string) client.WithWatch {
	return newClient(c.ConfigAs(user, groups...))
}

// EnsureNamespace creates the namespaces that do not exist yet.
func (c *Cluster) EnsureNamespace(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := c.EnsureCreated(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
			return err
		}
	}

	return nil
}

// EnsureCreated creates the objects in order, and leaves alone any that exists.
func (c *Cluster) EnsureCreated(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := client.IgnoreAlreadyExists(c.Create(ctx, object)); err != nil {
			return fmt.Errorf("creating %T %s on %s: %w", object, object.GetName(), c.Name, err)
		}
	}

	return nil
}

// Command prepares a program to run from the top of the checkout, with KUBECONFIG naming this cluster.
func (c *Cluster) Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = c.sandbox.Root
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("cache"), "KUBERC=off")

	return cmd
}

// KubectlCommand prepares the real kubectl, for callers that set its input or environment.
func (c *Cluster) KubectlCommand(ctx context.Context, args ...string) *exec.Cmd {
	return c.Command(ctx, filepath.Join(c.sandbox.Assets, "kubectl"), args...)
}

// Kubectl runs the real kubectl and returns all that it printed, on failure too.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	out, err := c.KubectlCommand(ctx, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %q on %s: %w\n%s", args, c.Name, err, out)
	}

	return string(out), err
}

// token returns a real token of a ServiceAccount, as a pod would get.
func (c *Cluster) token(ctx context.Context, namespace, name string) (string, error) {
	const lifetimeSeconds = int64(30 * 24 * 60 * 60)

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(lifetimeSeconds)}}
	err := c.SubResource("token").Create(ctx, account, request)

	return request.Status.Token, err
}

func writeKubeconfig(path, name string, config *rest.Config) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			Token: config.BearerToken, Impersonate: config.Impersonate.UserName, ImpersonateGroups: config.Impersonate.Groups,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
