package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const loopback = "127.0.0.1"

// host owns what a sandbox takes from the machine: processes, ports and a state folder.
//
// Every process joins the group of a small shell that waits on a pipe from us. However we end, SIGKILL
// included, the pipe closes and the shell removes the folder and kills the group.
type host struct {
	dir, logs string
	reaper    *exec.Cmd
	lifeline  io.Closer

	mu        sync.Mutex
	processes []*process
	ports     []*flock.Flock
}

func newHost() (*host, error) {
	dir, err := os.MkdirTemp("", "drlatch-sandbox-")
	if err != nil {
		return nil, err
	}

	h := &host{dir: dir, logs: filepath.Join(dir, "logs")}
	if err := os.Mkdir(h.logs, 0o700); err != nil {
		return nil, err
	}

	h.reaper = exec.CommandContext(context.Background(),
		"sh", "-c", `read -r _; rm -rf -- "$1"; kill -s KILL 0`, "drlatch-sandbox-reaper", dir)

	h.reaper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	h.lifeline, err = h.reaper.StdinPipe()
	if err != nil {
		return nil, err
	}

	return h, h.reaper.Start()
}

func (h *host) close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Clients go before their servers, which keeps errors out of their logs.
	for _, p := range slices.Backward(h.processes) {
		p.kill()
	}

	errs := []error{h.lifeline.Close()}

	_ = h.reaper.Wait() // It ends by killing itself.
	for _, port := range h.ports {
		errs = append(errs, port.Unlock())
	}

	return errors.Join(errs...)
}

// address reserves a loopback port until the sandbox stops, so that a server can restart on it. The port lies
// below the range that outgoing connections draw from, and a file lock keeps other sandboxes off it.
func (h *host) address(ctx context.Context) (string, error) {
	const first, count = 24000, 2000

	dir, err := cacheDir("ports")
	if err != nil {
		return "", err
	}

	for _, offset := range rand.Perm(count) {
		port := strconv.Itoa(first + offset)
		lock := flock.New(filepath.Join(dir, port))
		held, err := lock.TryLock()
		if err != nil {
			return "", err
		}

		if !held {
			continue
		}

		h.mu.Lock()
		h.ports = append(h.ports, lock)
		h.mu.Unlock()

		if listener, err := listen(ctx, net.JoinHostPort(loopback, port)); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}

	return "", fmt.Errorf("no free port from %d to %d", first, first+count-1)
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

// process is a child whose output goes to a file in the sandbox's log folder.
type process struct {
	name, logPath string
	cmd           *exec.Cmd
	exited        chan struct{}
	// killed tells an end that was asked for from a crash.
	killed atomic.Bool
}

func (h *host) logPath(name string) string { return filepath.Join(h.logs, name+".log") }

func (h *host) start(name string, env []string, path string, args ...string) (*process, error) {
	p := &process{name: name, logPath: h.logPath(name), exited: make(chan struct{})}

	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	p.cmd = exec.CommandContext(context.Background(), path, args...)
	p.cmd.Dir = h.dir

	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: h.reaper.Process.Pid}

	h.mu.Lock()
	defer h.mu.Unlock()

	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}

	h.processes = append(h.processes, p)
	go func() {
		_ = p.cmd.Wait() // The outcome stays in cmd.ProcessState.
		close(p.exited)
	}()

	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	p.killed.Store(true)
	_ = p.cmd.Process.Kill() // Fails only if it has already ended.
	<-p.exited
}

func (p *process) log() string {
	data, err := os.ReadFile(p.logPath)
	if err != nil {
		return "unreadable log: " + err.Error()
	}

	return string(data)
}

// await polls ready, and gives up at once if the process ends.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	return p.during(ctx, func(ctx context.Context) error {
		if err := Wait(ctx, func() error { return ready(ctx) }); err != nil {
			return fmt.Errorf("%s did not become ready: %w\n%s", p.name, err, lastLines(p.log(), 20))
		}

		return nil
	})
}

// during runs do, and cancels it if the process ends. The error is then the process's own, and wraps errEnded.
func (p *process) during(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()

	err := do(ctx)
	if err == nil {
		return nil
	}

	// A client may see its connection break before the process has been reaped.
	select {
	case <-p.exited:
		return p.ended()
	case <-time.After(time.Second):
		return err
	}
}

var (
	errEnded = errors.New("ended")
	// goCrash matches the start of a Go program's crash report, whose end is only the stacks of idle goroutines.
	goCrash = regexp.MustCompile(`(?m)^(panic: |fatal error: |SIG[A-Z]+: ).*(\n.*){0,30}`)
)

// ended says how a process that is no longer running has ended, and what its log gives as the cause.
func (p *process) ended() error {
	log := p.log()

	// A restarted process appends to the log of the one before it.
	causes := append([]string{lastLines(log, 20)}, goCrash.FindAllString(log, -1)...)

	return fmt.Errorf("%s %w with %s\n%s", p.name, errEnded, p.cmd.ProcessState, causes[len(causes)-1])
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")

	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
