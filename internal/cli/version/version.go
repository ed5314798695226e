// Package version is the command that reports the build.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/internal/cli/console"
)

// Version is set by the linker in release builds. Other builds take what the Go toolchain recorded.
var Version string

// Build describes this binary.
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current returns this binary's build.
func Current() Build {
	build := Build{Version: Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}

	if info, ok := debug.ReadBuildInfo(); ok {
		build.Version = cmp.Or(build.Version, info.Main.Version)

		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build.Commit = setting.Value
			}
		}
	}

	build.Version = cmp.Or(build.Version, "(devel)")

	return build
}

// NewCommand returns `drlatch version`.
func NewCommand() *cobra.Command {
	var format console.Format

	command := &cobra.Command{
		Use:     "version",
		Short:   "Print the version of this binary",
		Example: "  drlatch version -o json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			build, out := Current(), console.NewPrinter(command.OutOrStdout())

			return out.Print(format, build, func() {
				out.Linef("drlatch %s (%s, %s)", build.Version, build.Go, build.Platform)

				if build.Commit != "" {
					out.Linef("commit %s", build.Commit)
				}
			})
		},
	}
	format.AddFlag(command)

	return command
}
