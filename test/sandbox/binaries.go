package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The Kubernetes release that each source of binaries provides. The second must match hack/kubernetes/go.mod.
const (
	condaKubernetes  = "1.34.3"
	moduleKubernetes = "1.37.2"
)

// sourceVariable names the environment variable that picks "conda" or "modules" where both would work.
const sourceVariable = "DRLATCH_SANDBOX_SOURCE"

var controlPlane = []string{"etcd", "kube-apiserver", "kubectl"}

// Assets returns the folder that holds etcd, kube-apiserver and kubectl, and fetches them on first use:
// KUBEBUILDER_ASSETS if set, else conda-forge if micromamba is on PATH, else a build from pinned Go modules.
func Assets(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if err := checkPrograms(dir, controlPlane); err != nil {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS is set, but %w", err)
		}

		return filepath.Abs(dir)
	}

	return fetchPrograms(ctx, "", controlPlane, progress)
}

// controllerManagerPath returns kube-controller-manager, from the same sources as Assets. Only the sandboxes that run
// it pay for its build.
func controllerManagerPath(ctx context.Context, assets string, progress io.Writer) (string, error) {
	programs := []string{"kube-controller-manager"}
	if checkPrograms(assets, programs) == nil {
		return filepath.Join(assets, programs[0]), nil
	}

	dir, err := fetchPrograms(ctx, "-controller-manager", programs, progress)

	return filepath.Join(dir, programs[0]), err
}

// fetchPrograms returns a folder with the programs. conda-forge's packages hold them all, so only a build is kept
// apart by suffix.
func fetchPrograms(ctx context.Context, suffix string, programs []string, progress io.Writer) (string, error) {
	switch source := os.Getenv(sourceVariable); {
	case source == "conda", source == "" && hasMicromamba():
		return cached(ctx, "conda-"+condaKubernetes, programs, func(prefix string) error {
			fmt.Fprintf(progress, "Installing Kubernetes %s and etcd from conda-forge into %s (once).\n", condaKubernetes, prefix)

			err := installFromConda(ctx, prefix, "kubernetes-server="+condaKubernetes, "kubernetes-client="+condaKubernetes, "etcd")
			if err != nil {
				return fmt.Errorf("%w\nSet %s=modules to build them with Go instead", err, sourceVariable)
			}

			return nil
		})
	case source == "modules", source == "":
		return cached(ctx, "modules-"+moduleKubernetes+suffix, programs, func(prefix string) error {
			return buildFromModules(ctx, prefix, programs, progress)
		})
	default:
		return "", fmt.Errorf("%s is %q: use conda or modules", sourceVariable, source)
	}
}

func hasMicromamba() bool {
	_, err := exec.LookPath("micromamba")

	return err == nil
}

func checkPrograms(dir string, programs []string) error {
	for _, name := range programs {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode()&0o111 == 0 {
			return fmt.Errorf("%s holds no runnable %s", dir, name)
		}
	}

	return nil
}

// cached has fetch put programs in prefix/bin, once per user, and returns that folder. The marker is written last,
// so an interrupted fetch starts again.
func cached(ctx context.Context, name string, programs []string, fetch func(prefix string) error) (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}

	prefix := filepath.Join(cache, name)
	bin, marker := filepath.Join(prefix, "bin"), filepath.Join(prefix, "complete")

	return bin, locked(ctx, prefix+".lock", func() error {
		if _, err := os.Stat(marker); err == nil && checkPrograms(bin, programs) == nil {
			return nil
		}

		if err := os.RemoveAll(prefix); err != nil {
			return err
		}

		if err := fetch(prefix); err != nil {
			return err
		}

		if err := checkPrograms(bin, programs); err != nil {
			return err
		}

		return os.WriteFile(marker, nil, 0o600)
	})
}

func installFromConda(ctx context.Context, prefix string, packages ...string) error {
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	_, err := output(exec.CommandContext(ctx, "micromamba", append(args, packages...)...))

	return err
}

func buildFromModules(ctx context.Context, prefix string, programs []string, progress io.Writer) error {
	root, err := Root(ctx)
	if err != nil {
		return err
	}

	fmt.Fprintf(progress, "Building %s for Kubernetes %s into %s (once; this takes minutes).\n",
		strings.Join(programs, ", "), moduleKubernetes, prefix)

	// Unstamped, the API server calls itself v0.0.0, which Helm and kubectl reject.
	const stamp = " -X k8s.io/component-base/version."

	release := strings.Split(moduleKubernetes, ".")
	ldflags := "-ldflags=-s -w" + stamp + "gitVersion=v" + moduleKubernetes +
		stamp + "gitMajor=" + release[0] + stamp + "gitMinor=" + release[1]

	for _, program := range programs {
		pkg := "k8s.io/kubernetes/cmd/" + program
		if program == "etcd" {
			pkg = "go.etcd.io/etcd/server/v3"
		}

		build := exec.CommandContext(ctx, "go", "build", ldflags, "-o", filepath.Join(prefix, "bin", program), pkg)
		build.Dir = filepath.Join(root, "hack", "kubernetes")

		build.Env = append(os.Environ(), "GOFLAGS=", "GOWORK=off")
		if err := runWithProgress(build, program, progress); err != nil {
			return err
		}
	}

	return nil
}

func runWithProgress(cmd *exec.Cmd, name string, progress io.Writer) error {
	done := make(chan error, 1)

	go func() {
		_, err := output(cmd)
		done <- err
	}()

	start := time.Now()

	for {
		select {
		case err := <-done:
			return err
		case <-time.After(15 * time.Second):
			fmt.Fprintf(progress, "  still building %s (%s)\n", name, time.Since(start).Round(time.Second))
		}
	}
}

// Binary builds drlatch from this checkout and returns its path. Go leaves an up-to-date binary alone, so the
// packages of one test run share a single link. GOFLAGS applies, -race included.
// DRLATCH_SANDBOX_BINARY names one to use instead, such as a release's.
func Binary(ctx context.Context) (string, error) {
	if path := os.Getenv("DRLATCH_SANDBOX_BINARY"); path != "" {
		return filepath.Abs(path)
	}

	root, err := Root(ctx)
	if err != nil {
		return "", err
	}

	path := filepath.Join(root, "bin", "sandbox", "drlatch")
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}

	return path, locked(ctx, path+".lock", func() error {
		build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-tags=kustomize_disable_go_plugin_support",
			"-ldflags=-s -w", "-o", path, "./cmd/drlatch")
		build.Dir = root
		_, err := output(build)

		return err
	})
}

// Root returns the top folder of the checkout.
func Root(ctx context.Context) (string, error) {
	return moduleDir(ctx, "github.com/drlatch/drlatch")
}

func moduleDir(ctx context.Context, module string) (string, error) {
	out, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module))
	if err != nil {
		return "", fmt.Errorf("the sandbox runs from a checkout of drlatch: %w", err)
	}

	dir := strings.TrimSpace(out)
	if dir == "" {
		return "", fmt.Errorf("module %s is not downloaded: run go mod download", module)
	}

	return dir, nil
}

func cacheDir(elem ...string) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}

	dir := filepath.Join(append([]string{base, "drlatch"}, elem...)...)

	return dir, os.MkdirAll(dir, 0o750)
}

// locked runs do while it holds a file lock, since go test runs packages as concurrent processes.
func locked(ctx context.Context, path string, do func() error) error {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("waiting for %s: %w", path, err)
	}

	return errors.Join(do(), lock.Unlock())
}

// output runs cmd and returns its standard output. An error carries the command and what it complained of.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer

	cmd.Stderr = &stderr

	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}

	return string(out), nil
}
