package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

const helmVersion = "4.2.0"

// Helm returns the path of the real Helm: the one on PATH, else one cached from conda-forge or built by Go.
func Helm(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := exec.LookPath("helm"); err == nil {
		return path, nil
	}

	bin, err := cached(ctx, "helm-"+helmVersion, []string{"helm"}, func(prefix string) error {
		fmt.Fprintf(progress, "Installing Helm %s into %s (once).\n", helmVersion, prefix)

		if hasMicromamba() {
			return installFromConda(ctx, prefix, "kubernetes-helm="+helmVersion)
		}

		install := exec.CommandContext(ctx, "go", "install", "helm.sh/helm/v4/cmd/helm@v"+helmVersion)

		install.Env = append(os.Environ(), "GOFLAGS=", "GOBIN="+filepath.Join(prefix, "bin"))

		return runWithProgress(install, "helm", progress)
	})

	return filepath.Join(bin, "helm"), err
}
