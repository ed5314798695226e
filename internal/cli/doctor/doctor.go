// Package doctor is the command that checks an installation, and says how to mend what is wrong.
package doctor

import (
	"context"
	"fmt"
	"slices"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/spf13/cobra"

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

// check returns an error when it could not find out.
type check struct {
	name string
	run  func(context.Context) (finding, error)
}

// examination is one run of the checks.
type examination struct {
	*console.Session

	install install
}

// NewCommand returns `drlatch doctor`.
func NewCommand() *cobra.Command {
	var format console.Format

	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that drlatch is installed soundly",
		Long: `Check the Deployment, and for the components that it enables: their CRDs, the
serving certificate, the injected CA, a dry-run write through the webhook, and
who holds the leader lease. Nothing is stored. It exits 1 if a check fails.`,
		Args: cobra.NoArgs,
	}
	format.AddFlag(command)
	console.Connect(command, func(ctx context.Context, s *console.Session, _ []string) error {
		if !command.Flags().Changed("namespace") {
			s.Namespace = wire.Namespace
		}

		findings, err := (&examination{Session: s}).run(ctx)
		if err != nil {
			return err
		}

		return report(s.Printer, format, findings)
	})
	command.Flag("namespace").Usage = "drlatch's namespace (default: " + wire.Namespace + ")"

	return command
}

func (e *examination) run(ctx context.Context) ([]finding, error) {
	if err := certmanagerv1.AddToScheme(e.Client.Scheme()); err != nil {
		return nil, err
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

		found.Check = c.name
		findings = append(findings, found)
	}

	return findings, nil
}

func (e *examination) checks() []check {
	if len(e.install.components) == 0 {
		return nil
	}

	checks := []check{{"CRDs", e.crds}}
	if e.install.runs(webhooks) {
		checks = append(checks, check{"Certificate", e.certificate}, check{"Injected CA", e.injectedCA}, check{"Webhook", e.dryRun})
	}

	return append(checks, check{"Lease", e.lease})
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
