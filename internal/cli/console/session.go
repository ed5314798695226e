// Package console is what the kubectl plugin's commands share: reaching a cluster, printing, asking and waiting.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-logr/logr"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/drlatch/drlatch/internal/kube"
)

// defaultRequestTimeout keeps a command from hanging on a hub that accepts connections and never answers.
const defaultRequestTimeout = 30 * time.Second

// Session is one run of a command against a cluster.
type Session struct {
	*Printer

	Client client.Client
	Config *rest.Config
	// Namespace comes from --namespace, or else from the context.
	Namespace string

	command    *cobra.Command
	connection *Connection
}

// Connect gives a command kubectl's flags for choosing a cluster, and makes it call run once connected.
func Connect(command *cobra.Command, run func(ctx context.Context, s *Session, args []string) error) *Connection {
	c := &Connection{flags: genericclioptions.NewConfigFlags(false).WithDeprecatedPasswordFlag()}
	c.addFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		session, err := c.open(command, defaultRequestTimeout)
		if err != nil {
			return err
		}

		return session.Explain(run(command.Context(), session, args))
	}

	return c
}

// Connection holds the flags that choose a cluster.
type Connection struct {
	flags    *genericclioptions.ConfigFlags
	standard *pflag.FlagSet
}

// dailyFlags are those that help shows, with their text. The rest work as they do in kubectl.
var dailyFlags = map[string]string{
	"kubeconfig": "kubeconfig file to use",
	"context":    "kubeconfig context to use",
	"namespace":  "namespace (default: the context's)",
}

func (c *Connection) addFlags(command *cobra.Command) {
	// Discovery is not cached on disk.
	c.flags.CacheDir = nil

	c.standard = pflag.NewFlagSet("", pflag.ContinueOnError)
	c.flags.AddFlags(c.standard)
	c.standard.VisitAll(func(flag *pflag.Flag) {
		flag.Usage, flag.Hidden = cmp.Or(dailyFlags[flag.Name], flag.Usage), dailyFlags[flag.Name] == ""
	})

	command.Flags().AddFlagSet(c.standard)
	c.completeFlags(command)
}

func (c *Connection) loader() clientcmd.ClientConfig {
	// `kubectl get -o name` prints a namespace as namespace/NAME.
	*c.flags.Namespace, _ = clientcmd.RemoveNamespacesPrefix(*c.flags.Namespace)

	// With no cluster configured, kubectl tries localhost:8080. A failover must not go to whatever listens there.
	clientcmd.ClusterDefaults.Server = ""

	// Given a place for a password, the loader asks for one on standard input, which may hold manifests.
	if c.flags.Password != nil && *c.flags.Password == "" {
		c.flags.Password = nil
	}

	return c.flags.ToRawKubeConfigLoader()
}

func (c *Connection) open(command *cobra.Command, timeout time.Duration) (*Session, error) {
	loader := c.loader()

	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig or --context")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}

	// Without a logger, controller-runtime prints a stack trace for any client made after half a minute.
	log.SetLogger(logr.Discard())

	config.QPS = -1
	config.Wrap(kube.NormalizeDurations)
	config.WarningHandler = rest.NewWarningWriter(command.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})

	if !command.Flags().Changed(clientcmd.FlagTimeout) {
		config.Timeout = timeout
	}

	s := &Session{Printer: NewPrinter(command.OutOrStdout()), Config: config, command: command, connection: c}

	s.Namespace, _, err = loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}

	s.Client, err = client.New(config, client.Options{Scheme: kube.NewScheme(), FieldOwner: "kubectl-drlatch"})
	if err != nil {
		return nil, s.Explain(err)
	}

	return s, nil
}

// Open connects to another context of the same kubeconfig. No other flag carries over: a token is for one cluster.
func (s *Session) Open(contextName string) (*Session, error) {
	flags := genericclioptions.NewConfigFlags(false)
	flags.KubeConfig, flags.Timeout, flags.Context = s.connection.flags.KubeConfig, s.connection.flags.Timeout, &contextName

	return (&Connection{flags: flags}).open(s.command, defaultRequestTimeout)
}

// Contexts returns the names of the kubeconfig's contexts.
func (s *Session) Contexts() []string {
	return s.connection.contexts()
}

// Run runs another of the plugin's commands with this one's connection flags, less its namespace.
func (s *Session) Run(ctx context.Context, out io.Writer, command *cobra.Command, args ...string) error {
	root := &cobra.Command{Use: s.command.Root().Use, SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(command)

	s.command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name == "namespace" || s.connection.standard.Lookup(flag.Name) == nil {
			return
		}

		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}

		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})

	root.SetArgs(append([]string{command.Name()}, args...))
	root.SetOut(out)
	root.SetErr(out)

	return root.ExecuteContext(ctx)
}

// Given reports whether the user has set a flag.
func (s *Session) Given(flag string) bool {
	return s.command.Flags().Changed(flag)
}

// Explain turns a failure to use the cluster into one line that says what to do. Other errors pass unchanged.
func (s *Session) Explain(err error) error {
	var (
		noKind      *meta.NoKindMatchError
		unreachable *url.Error
	)

	switch {
	case errors.As(err, &noKind):
		return fmt.Errorf("the cluster at %s has no CRD for %s: choose the right cluster with --context, or install the CRD",
			s.Config.Host, noKind.GroupKind)
	case errors.As(err, &unreachable) && !errors.Is(err, context.Canceled):
		return fmt.Errorf("cannot reach the cluster at %s: %w", s.Config.Host, unreachable.Err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s does not accept your credentials: log in again", s.Config.Host)
	case apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "admission webhook"):
		return fmt.Errorf("no permission: %w", err)
	default:
		return err
	}
}

// Drlatch spells a drlatch command for the user to run against the same cluster.
func (s *Session) Drlatch(args ...string) string {
	return s.spell(s.command.Root().DisplayName(), args)
}

// Kubectl spells a kubectl command for the user to run against the same cluster.
func (s *Session) Kubectl(args ...string) string {
	return s.spell("kubectl", args)
}

// Helm spells a helm command for the user to run against the same cluster.
func (s *Session) Helm(args ...string) string {
	return strings.NewReplacer(" --context ", " --kube-context ", " --server ", " --kube-apiserver ").Replace(s.spell("helm", args))
}

// Fence spells the command that fences or unfences a cluster.
func (s *Session) Fence(cluster string, state ramen.ClusterFenceState) string {
	return s.Kubectl("patch", "drcluster", cluster, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"clusterFence":%q}}`, state))
}

func (s *Session) spell(program string, args []string) string {
	words := []string{program}
	for _, arg := range args {
		words = append(words, shellQuote(arg))
	}

	flags := s.connection.flags
	for _, flag := range [][2]string{
		{"--kubeconfig", *flags.KubeConfig}, {"--context", *flags.Context}, {"--cluster", *flags.ClusterName}, {"--server", *flags.APIServer},
	} {
		if flag[1] != "" {
			words = append(words, flag[0], shellQuote(flag[1]))
		}
	}

	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}

	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
