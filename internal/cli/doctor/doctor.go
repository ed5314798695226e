// Package doctor is the command that checks an installation, and says how to mend what is wrong.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
)

// name is that of the Deployment and of both webhook configurations.
const name = "drlatch"

type outcome string

const (
	passed outcome = "ok"
	warned outcome = "warning"
	failed outcome = "FAILED"
)

var styles = map[outcome]console.Style{passed: console.Good, warned: console.Caution, failed: console.Bad}

// finding is the result of one check.
type finding struct {
	Check   string  `json:"check"`
	Outcome outcome `json:"outcome"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
	Command string  `json:"command,omitempty"`
}

func (o outcome) because(format string, args ...any) finding {
	return finding{Outcome: o, Detail: fmt.Sprintf(format, args...)}
}

func (f finding) fix(advice, command string) finding {
	f.Fix, f.Command = advice, command

	return f
}

// check returns an error when it could not find out, and no outcome where it does not apply to the cluster.
type check struct {
	name string
	run  func(context.Context) (finding, error)
}

// examination is one run of the checks.
type examination struct {
	*console.Session

	install install
	// servingSecret is the Secret that the Deployment mounts for its webhooks.
	servingSecret string
}

// NewCommand returns `drlatch doctor`.
func NewCommand() *cobra.Command {
	var (
		format   console.Format
		takeover bool
	)

	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that drlatch is installed soundly",
		Long: `Check the Deployment, and for the components that it enables: their CRDs,
Ramen's config, the serving certificate, the injected CA, a dry-run write through
the webhook, the work agent, the hub's backups, and who holds the leader lease.
With --takeover, say instead what replacing Ramen's hub operator would change.
Nothing is stored. It exits 1 if a check fails.`,
		Example: "  drlatch doctor\n  drlatch doctor --takeover",
		Args:    cobra.NoArgs,
	}
	format.AddFlag(command)
	command.Flags().BoolVar(&takeover, "takeover", false, "list what drlatch would change on a hub that Ramen's operator runs")
	command.Flags().String("ramen-namespace", "", "with --takeover, namespace of Ramen's ConfigMap (default: the one that holds it)")
	console.Connect(command, func(ctx context.Context, s *console.Session, _ []string) error {
		examine := (&examination{Session: s}).run
		if takeover {
			examine = (&examination{Session: s}).takeover
		}

		findings, err := examine(ctx)
		if err != nil {
			return err
		}

		return report(s.Printer, format, findings)
	})
	command.Flag("namespace").Usage = "drlatch's namespace (default: the one that holds its Deployment)"

	return command
}

func (e *examination) run(ctx context.Context) ([]finding, error) {
	if err := errors.Join(certmanagerv1.AddToScheme(e.Client.Scheme()), apiextensionsv1.AddToScheme(e.Client.Scheme())); err != nil {
		return nil, err
	}

	if !e.Given("namespace") {
		e.Namespace = e.findNamespace(ctx)
	}

	deployment, err := e.deployment(ctx)
	if err != nil {
		return nil, err
	}

	deployment.Check = "Deployment"
	findings := []finding{deployment}

	for _, c := range e.checks() {
		found, err := c.run(ctx)
		if err != nil {
			found = failed.because("could not be checked: %v", e.Explain(err)).fix("Run doctor again, as a cluster administrator.", "")
		}

		if found.Outcome != "" {
			found.Check = c.name
			findings = append(findings, found)
		}
	}

	return findings, nil
}

func (e *examination) checks() []check {
	if len(e.install.components) == 0 {
		return nil
	}

	checks := []check{{"CRDs", e.crds}}
	if e.install.runs(webhooks) || e.install.runs(dr) {
		checks = append(checks, check{"Ramen's config", e.ramenConfig}, check{"Backups", e.backups}, check{"Drills", e.drills})
	}

	if e.install.runs(webhooks) {
		checks = append(checks, check{"Certificate", e.certificate}, check{"Injected CA", e.injectedCA}, check{"Webhook", e.dryRun},
			check{"Work agent", e.workAgent})
	}

	return append(checks, check{"Lease", e.lease})
}

// findNamespace falls back on the usual one, where the check of the Deployment then says what is wrong.
func (e *examination) findNamespace(ctx context.Context) string {
	if found, _ := e.NamespacesWith(ctx, "apps/v1", "Deployment", name); len(found) == 1 {
		return found[0]
	}

	return wire.Namespace
}

func report(out *console.Printer, format console.Format, findings []finding) error {
	err := out.Print(format, map[string][]finding{"checks": findings}, func() {
		const indent = "         "

		for _, f := range findings {
			out.Labelled(styles[f.Outcome].Sprintf("%-9s", f.Outcome), console.Plain.Sprintf("%s: %s", f.Check, f.Detail))

			if f.Fix != "" {
				out.Indented(indent, console.Plain.Text(f.Fix))
			}

			if f.Command != "" {
				out.Command(indent+"  ", f.Command)
			}
		}
	})

	failures := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Outcome != failed })
	if err == nil && len(failures) > 0 {
		return fmt.Errorf("%d of %s failed", len(failures), console.Count(len(findings), "check"))
	}

	return err
}
