package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Main is a package's TestMain: it starts a sandbox, calls setup, runs the tests and returns the exit code.
// The run fails if Check does, even when every test passed. A failed run keeps its logs and says where.
func Main(m *testing.M, options Options, setup func(context.Context, *Sandbox) error) int {
	ctx := context.Background()

	s, err := Start(ctx, options)
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)

		return 1
	}

	code := 1

	err = setup(ctx, s)
	if err == nil {
		code = m.Run()
	}

	err = errors.Join(err, s.Check())
	if err != nil || code != 0 {
		code = 1
		err = errors.Join(err, s.KeepLogs(os.Stderr))
	}

	err = errors.Join(err, s.Stop())
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)

		return 1
	}

	return code
}

var loggedError = regexp.MustCompile(`(?m)^\{"level":"error".{0,600}`)

// KeepLogs moves the logs out of Stop's way, and writes to w where they are and drlatch's last errors.
func (s *Sandbox) KeepLogs(w io.Writer) error {
	dir, err := os.MkdirTemp("", "drlatch-logs-")
	if err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	for _, operator := range s.operators {
		if logged := loggedError.FindAllString(operator.Log(), -1); len(logged) > 0 {
			fmt.Fprintf(w, "--- drlatch's last errors on %s\n%s\n", operator.cluster.Name, lastLines(strings.Join(logged, "\n"), 10))
		}
	}

	fmt.Fprintln(w, "--- all logs are kept in", filepath.Join(dir, "logs"))

	return os.Rename(s.Logs, filepath.Join(dir, "logs"))
}
