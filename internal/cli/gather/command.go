// Package gather is the command that packs what a support case needs, and no secret.
package gather

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/doctor"
	"github.com/drlatch/drlatch/internal/cli/status"
	"github.com/drlatch/drlatch/internal/cli/version"
	"github.com/drlatch/drlatch/internal/readiness"
)

type options struct {
	output   string
	selector console.Selector
}

// NewCommand returns `drlatch gather`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "gather -o FILE.tar.gz [APP]",
		Short: "Pack the objects, events and logs that a support case needs",
		Long: `Pack the hub's DR objects, their events, the operator's logs, and what status
and doctor say. It takes every application unless you name one, or give -n or
-l. No key or secret value goes in. What cannot be read is listed in
problems.txt. Nothing is written to the cluster.`,
		Example: "  drlatch gather -o case.tar.gz\n  drlatch gather -o case.tar.gz shop -n shop",
		Args:    cobra.MaximumNArgs(1),
	}

	command.Flags().StringVarP(&o.output, "output", "o", "", "archive to write; it must not exist")
	o.selector.AddFlags(command)
	command.ValidArgsFunction = console.Connect(command, o.run).Applications()

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, args []string) error {
	if o.output == "" {
		return errors.New("name the archive with -o FILE.tar.gz")
	}

	o.selector.AllNamespaces = o.selector.AllNamespaces || len(args) == 0 && !s.Given("namespace")

	selection, err := o.selector.Select(s, args)
	if err != nil {
		return err
	}

	file, err := os.OpenFile(filepath.Clean(o.output), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}

	c := &collection{Session: s, selection: selection, files: map[string][]byte{}}

	err = c.collect(ctx)
	if err == nil {
		err = c.pack(file)
	}

	if err := errors.Join(err, ctx.Err(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(o.output))
	}

	s.Linef("Wrote %s to %s.", console.Count(len(c.files), "file"), o.output)

	for _, problem := range c.problems {
		s.Indented("  ", console.Caution.Sprintf("Left out: %s", problem))
	}

	return s.Err()
}

// collection is an archive in the making.
type collection struct {
	*console.Session

	selection readiness.Selection
	files     map[string][]byte
	problems  []string
	redactor  redactor
}

// collect fails only if there is nothing to report on: a hub that is half broken is what it is for.
func (c *collection) collect(ctx context.Context) error {
	if err := c.collectObjects(ctx); err != nil {
		return err
	}

	namespace := c.collectOperators(ctx)
	scope := c.statusArgs()

	c.files["version.txt"] = fmt.Appendln(nil, version.Current().Version)
	c.record(ctx, "status.txt", status.NewCommand(), append([]string{"-o=wide"}, scope...)...)
	c.record(ctx, "status.json", status.NewCommand(), append([]string{"-o=json"}, scope...)...)
	c.record(ctx, "status-clusters.txt", status.NewCommand(), "clusters")
	c.record(ctx, "doctor.txt", doctor.NewCommand(), "--namespace="+namespace)

	return nil
}

func (c *collection) statusArgs() []string {
	switch selection := c.selection; {
	case selection.Name != "":
		return []string{"drpc/" + selection.Name, "--namespace=" + selection.Namespace}
	case selection.Namespace != "":
		return []string{"--selector=" + selection.Labels.String(), "--namespace=" + selection.Namespace}
	default:
		return []string{"--selector=" + selection.Labels.String(), "--all-namespaces"}
	}
}

// record keeps a command's failure with its output, since that is a finding too.
func (c *collection) record(ctx context.Context, name string, command *cobra.Command, args ...string) {
	var out bytes.Buffer
	if err := c.Run(ctx, &out, command, args...); err != nil {
		fmt.Fprintln(&out, "drlatch:", err)
	}

	c.files[name] = out.Bytes()
}

func (c *collection) problem(what string, err error) {
	if err != nil {
		c.problems = append(c.problems, fmt.Sprintf("%s: %v", what, c.Explain(err)))
	}
}
