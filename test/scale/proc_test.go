package scale

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/drlatch/drlatch/test/sandbox"
)

// cpuTime returns the user and system time that a process has had.
func cpuTime(tb testing.TB, pid int) time.Duration {
	tb.Helper()

	const tick, userTimeField = 10 * time.Millisecond, 11

	var user, system int64

	_, err := fmt.Sscan(strings.Join(procFields(tb, pid, "stat", ") ")[userTimeField:], " "), &user, &system)
	sandbox.Must(tb, err)

	return time.Duration(user+system) * tick
}

// peakMiB returns the most memory that a process has had resident.
func peakMiB(tb testing.TB, pid int) float64 {
	tb.Helper()

	var kib float64

	_, err := fmt.Sscan(procFields(tb, pid, "status", "VmHWM:")[0], &kib)
	sandbox.Must(tb, err)

	return kib / 1024
}

// procFields returns the words that follow a marker in one of a process's files.
func procFields(tb testing.TB, pid int, file, marker string) []string {
	tb.Helper()

	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	sandbox.Must(tb, err)

	_, rest, _ := strings.Cut(string(text), marker)

	return strings.Fields(rest)
}
