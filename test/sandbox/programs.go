package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// realViewInterval paces the stand-in view agent beside the real programs. The real agent's rounds are 30 s apart.
const realViewInterval = 2 * time.Second

// Programs is where Ramen's operator and OCM's work agent lie, and the checkouts that they were built from. Their
// CRDs and RBAC are read from the checkouts.
type Programs struct {
	Ramen, RamenCheckout   string
	WorkAgent, OCMCheckout string
}

// ProgramsFromEnvironment reads the four paths. Its error says which are missing, and what each should be.
func ProgramsFromEnvironment() (*Programs, error) {
	p := &Programs{}

	var missing []string

	for _, v := range []struct {
		name, holds, what string
		path              *string
	}{
		{"DRLATCH_RAMEN", "", "the binary of Ramen's operator", &p.Ramen},
		{"DRLATCH_RAMEN_CHECKOUT", "config/dr-cluster", "the checkout of Ramen that it was built from", &p.RamenCheckout},
		{"DRLATCH_WORK_AGENT", "", "the binary of OCM's work agent", &p.WorkAgent},
		{"DRLATCH_OCM_CHECKOUT", "manifests/klusterlet", "the checkout of OCM that it was built from", &p.OCMCheckout},
	} {
		*v.path = os.Getenv(v.name)

		var problem string

		switch _, err := os.Stat(filepath.Join(*v.path, v.holds)); {
		case *v.path == "":
			problem = "not set"
		case !filepath.IsAbs(*v.path):
			problem = "not an absolute path"
		case err != nil:
			problem = err.Error()
		default:
			continue
		}

		missing = append(missing, fmt.Sprintf("  %s: %s (%s)", v.name, v.what, problem))
	}

	if len(missing) > 0 {
		return nil, fmt.Errorf("running the real programs needs these variables; see docs/sandbox.md:\n%s", strings.Join(missing, "\n"))
	}

	return p, nil
}

// siteProcesses is the real programs of one managed cluster. A dead site's are suspended and not restarted, because
// Ramen reads its listen addresses when it starts, from a ConfigMap that is the hub's by then.
type siteProcesses []*process

func (all siteProcesses) Pause()  { all.signal(syscall.SIGSTOP) }
func (all siteProcesses) Resume() { all.signal(syscall.SIGCONT) }

func (all siteProcesses) signal(signal syscall.Signal) {
	for _, p := range all {
		_ = p.cmd.Process.Signal(signal) // Fails only if it has ended, which supervise reports.
	}
}
