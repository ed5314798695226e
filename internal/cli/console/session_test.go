package console_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/drlatch/drlatch/internal/cli/console"
)

// connect runs a command with a kubeconfig of one user, and returns its namespace and the credentials that the server got.
func connect(t *testing.T, user string, args ...string) (namespace, authorization string) {
	t.Helper()

	credentials := make(chan string, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		credentials <- request.Header.Get("Authorization")

		fmt.Fprint(w, "{}")
	}))
	t.Cleanup(server.Close)

	kubeconfig := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: hub,
  contexts: [{name: hub, context: {cluster: hub, user: me, namespace: mine}}],
  clusters: [{name: hub, cluster: {server: %q, insecure-skip-tls-verify: true}}],
  users: [{name: me, user: %s}]}`, server.URL, strings.ReplaceAll(user, "$SERVER", server.URL))

	err := runWith(t, kubeconfig, args, func(s *console.Session) error {
		namespace = s.Namespace
		_, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config).ServerVersion()

		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	return namespace, <-credentials
}

func runWith(t *testing.T, kubeconfig string, args []string, run func(*console.Session) error) error {
	t.Helper()
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte("# for a test\n"+kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}

	command := &cobra.Command{SilenceUsage: true, SilenceErrors: true}
	console.Connect(command, func(_ context.Context, s *console.Session, _ []string) error { return run(s) })
	command.SetOut(io.Discard)
	command.SetArgs(append(args, "--kubeconfig", path))

	return command.ExecuteContext(t.Context())
}

func TestAnOIDCKubeconfigSendsItsToken(t *testing.T) {
	claims := fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(time.Hour).Unix())
	token := "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".signature"

	_, got := connect(t, fmt.Sprintf(`{auth-provider: {name: oidc, config: {idp-issuer-url: "$SERVER", client-id: me, id-token: %s}}}`, token))
	if got != "Bearer "+token {
		t.Errorf("the server got %q", got)
	}
}

func TestKubectlsFlags(t *testing.T) {
	for args, want := range map[string]string{
		"":                           "mine ",
		"-n shop --token abc":        "shop Bearer abc",
		"-n namespace/shop":          "shop ",
		"--username me --password x": "mine Basic bWU6eA==",
	} {
		if namespace, authorization := connect(t, "{}", strings.Fields(args)...); namespace+" "+authorization != want {
			t.Errorf("%q: got %q and %q, want %q", args, namespace, authorization, want)
		}
	}
}

func TestNoServerIsAssumed(t *testing.T) {
	for _, kubeconfig := range []string{"", "{current-context: hub, contexts: [{name: hub, context: {cluster: gone}}]}"} {
		err := runWith(t, kubeconfig, nil, func(s *console.Session) error { return fmt.Errorf("chose %s", s.Config.Host) })
		if err == nil || !strings.Contains(err.Error(), "no cluster is configured") {
			t.Errorf("%q: got %v", kubeconfig, err)
		}
	}
}
