// Package cli is the drlatch command line.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/internal/cli/serve"
)

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	root := &cobra.Command{
		Use:           "drlatch",
		Short:         "Guard and drive RamenDR disaster recovery",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serve.NewCommand())

	if err := root.ExecuteContext(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "drlatch:", err)

		return 1
	}

	return 0
}
