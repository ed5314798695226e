// Package cli_test runs the plugin's commands, as the real binary, against a hub and two managed clusters.
package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/test/sandbox"
)

var (
	box      *sandbox.Sandbox
	operator *sandbox.Operator
)

func TestMain(m *testing.M) {
	options := sandbox.Options{Clusters: []string{"east", "west"}, HubKinds: sandbox.With(sandbox.HubKinds, sandbox.SupervisorKinds...)}
	os.Exit(sandbox.Main(m, options, func(ctx context.Context, s *sandbox.Sandbox) (err error) {
		box = s

		operator, err = s.Hub.Install(ctx, "hub")
		if err != nil {
			return err
		}

		return s.SetUpDR(ctx)
	}))
}

// restart also waits for the lease. A replica is ready before it leads, and commands refuse to go on without a leader.
func restart(ctx context.Context, args ...string) error {
	if err := operator.Restart(ctx, args...); err != nil {
		return err
	}

	_, err := operator.Leader(ctx)

	return err
}

// result is a finished command.
type result struct {
	t              *testing.T
	command        string
	stdout, stderr string
	code           int
}

// drlatch runs a command on the hub, with nothing on its input. The arguments are separated by spaces.
func drlatch(t *testing.T, args string) result {
	t.Helper()

	return run(t, command(t, args))
}

func command(t *testing.T, args string) *exec.Cmd {
	t.Helper()
	cmd := box.Hub.Command(t.Context(), box.Binary, strings.Fields(args)...)
	cmd.Dir = t.TempDir()

	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()

	var stdout, stderr bytes.Buffer

	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}

	return result{t, strings.Join(cmd.Args[1:], " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// check compares the exit code, and looks for each phrase in the output however it is spaced.
func (r result) check(code int, phrases ...string) error {
	output := r.stdout + r.stderr

	var faults []string
	if r.code != code {
		faults = append(faults, fmt.Sprintf("exit code %d, want %d", r.code, code))
	}

	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			faults = append(faults, fmt.Sprintf("it does not say %q", phrase))
		}
	}

	if strings.Contains(output, "\x1b") {
		faults = append(faults, "it writes escape codes to a pipe")
	}

	if len(faults) > 0 {
		return fmt.Errorf("drlatch %s: %s\n%s", r.command, strings.Join(faults, "; "), output)
	}

	return nil
}

func (r result) expect(code int, phrases ...string) result {
	r.t.Helper()
	sandbox.Must(r.t, r.check(code, phrases...))
	r.t.Logf("$ drlatch %s\n%s%s", r.command, r.stdout, r.stderr)

	return r
}

func (r result) decode(into any) {
	r.t.Helper()
	sandbox.Must(r.t, json.Unmarshal([]byte(r.stdout), into))
}

// eventually repeats a command until it gives this result.
func eventually(t *testing.T, args string, code int, phrases ...string) {
	t.Helper()

	var last result

	sandbox.Eventually(t, func() error {
		last = drlatch(t, args)

		return last.check(code, phrases...)
	})
	last.expect(code)
}

func protect(t *testing.T, app sandbox.App) sandbox.App {
	t.Helper()
	sandbox.Must(t, box.Protect(t.Context(), app))
	eventually(t, "status --check -n "+app.Name, 0)

	return app
}

func drpcOf(t *testing.T, app sandbox.App) *ramen.DRPlacementControl {
	t.Helper()

	var drpc ramen.DRPlacementControl
	sandbox.Must(t, box.Hub.Get(t.Context(), app.Key(), &drpc))

	return &drpc
}

func kubectl(t *testing.T, args ...string) {
	t.Helper()
	_, err := box.Hub.Kubectl(t.Context(), args...)
	sandbox.Must(t, err)
}

// allContexts makes a command see the clusters as an administrator does: a context for each, and the hub's current.
func allContexts(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "KUBECONFIG="+box.Hub.Kubeconfig+":"+box.Cluster("east").Kubeconfig+":"+box.Cluster("west").Kubeconfig)

	return cmd
}

// shell runs a command line as it was printed, with every context, and answers yes.
func shell(t *testing.T, line string) result {
	t.Helper()

	cmd := allContexts(box.Hub.Command(t.Context(), "sh", "-c", line))
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(box.Binary)+":"+box.Assets)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader("y\n")

	return run(t, cmd)
}
