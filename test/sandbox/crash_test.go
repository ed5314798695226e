package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const crash = `echo 'fatal error: the cause'; seq 100; exit 2`

func TestWorkEndsWithItsProcess(t *testing.T) {
	h, err := newHost()
	Must(t, err)
	t.Cleanup(func() { Must(t, h.close()) })

	p, err := h.start("server", nil, "sh", "-c", crash)
	Must(t, err)

	err = p.during(t.Context(), func(ctx context.Context) error {
		<-ctx.Done()

		return ctx.Err()
	})
	if !errors.Is(err, errEnded) || !strings.Contains(err.Error(), "server ended with exit status 2\nfatal error: the cause") {
		t.Errorf("got %v", err)
	}
}

// crashAPIServer makes the next sandbox's API server crash so many times before it runs.
func crashAPIServer(t *testing.T, times int) {
	t.Helper()

	assets, err := Assets(t.Context(), io.Discard)
	Must(t, err)

	dir := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
echo >> "$0.runs"
if [ $(wc -l < "$0.runs") -le %d ]; then %s; fi
exec "$0.real" "$@"
`, times, crash)
	Must(t, os.WriteFile(filepath.Join(dir, "kube-apiserver"), []byte(script), 0o700))

	for link, program := range map[string]string{"etcd": "etcd", "kubectl": "kubectl", "kube-apiserver.real": "kube-apiserver"} {
		Must(t, os.Symlink(filepath.Join(assets, program), filepath.Join(dir, link)))
	}

	t.Setenv("KUBEBUILDER_ASSETS", dir)
}

func TestAnAPIServerIsRestartedOnlyDuringItsSetUp(t *testing.T) {
	crashAPIServer(t, 1)

	var progress strings.Builder

	s, err := Start(t.Context(), Options{HubKinds: []string{"DRCluster"}, Progress: &progress})
	Must(t, err)
	t.Cleanup(func() { Must(t, s.Stop()) })
	Must(t, s.Check())

	if !strings.Contains(progress.String(), "fatal error: the cause") {
		t.Errorf("the crash was not reported: %q", &progress)
	}

	Must(t, syscall.Kill(s.Hub.APIServerPID(), syscall.SIGKILL))
	Eventually(t, func() error {
		if err := s.Check(); !errors.Is(err, errEnded) {
			return errors.Join(errors.New("the check does not report the server's end"), err)
		}

		return nil
	})
}

func TestAnAPIServerThatKeepsCrashingFailsTheStart(t *testing.T) {
	crashAPIServer(t, 2)

	if _, err := Start(t.Context(), Options{Progress: io.Discard}); !errors.Is(err, errEnded) {
		t.Errorf("got %v", err)
	}
}
