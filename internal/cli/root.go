// Package cli is the drlatch command line.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/internal/cli/check"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/doctor"
	"github.com/drlatch/drlatch/internal/cli/explain"
	"github.com/drlatch/drlatch/internal/cli/gather"
	"github.com/drlatch/drlatch/internal/cli/history"
	"github.com/drlatch/drlatch/internal/cli/move"
	"github.com/drlatch/drlatch/internal/cli/protect"
	"github.com/drlatch/drlatch/internal/cli/reprotect"
	"github.com/drlatch/drlatch/internal/cli/serve"
	"github.com/drlatch/drlatch/internal/cli/status"
	"github.com/drlatch/drlatch/internal/cli/storageusage"
	"github.com/drlatch/drlatch/internal/cli/unprotected"
	"github.com/drlatch/drlatch/internal/cli/version"
)

// kubectl finds a plugin, and the program that completes it, by these file names.
const (
	pluginName    = "kubectl-drlatch"
	completerName = "kubectl_complete-drlatch"
)

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	root := newRoot(os.Args[0], os.Args[1:])

	err := root.ExecuteContext(ctrl.SetupSignalHandler())
	if err == nil {
		return 0
	}

	prefix := "drlatch: "
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(os.Stderr, prefix+console.Escape(strings.TrimRight(line, "\n")))
		prefix = ""
	}

	// A command chooses its own exit code by returning an error that has one.
	var coded interface{ ExitCode() int }
	if errors.As(err, &coded) {
		return coded.ExitCode()
	}

	return 1
}

func newRoot(program string, args []string) *cobra.Command {
	root := &cobra.Command{
		Use:           "drlatch",
		Short:         "Guard and drive RamenDR disaster recovery",
		Version:       version.Current().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, command.CommandPath())
	})
	addGroup(root, "Protection Commands:",
		status.NewCommand(), unprotected.NewCommand(), protect.NewCommand(), reprotect.NewCommand(), protect.NewUnprotectCommand())
	addGroup(root, "Recovery Commands:",
		move.NewFailoverCommand(), move.NewRelocateCommand(), move.NewFailbackCommand(), move.NewDrillCommand(), history.NewCommand())
	addGroup(root, "Diagnosis Commands:",
		doctor.NewCommand(), check.NewCommand(), storageusage.NewCommand(), explain.NewCommand(), gather.NewCommand())
	root.AddCommand(serve.NewCommand(), version.NewCommand())

	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case completerName:
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	case pluginName:
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl drlatch"}
	}

	root.SetArgs(args)

	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})

	for _, command := range commands {
		command.GroupID = title
	}

	root.AddCommand(commands...)
}
