package scale

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drlatch/drlatch/test/sandbox"
)

// cost is what drlatch spent on a piece of work.
type cost struct {
	elapsed           time.Duration
	cpu, apiServerCPU time.Duration
	writes, reads     []sandbox.Request
}

// measure times work. CPU and requests are counted on until drlatch is idle, so that nothing trails uncounted.
func (r *hubRig) measure(name string, work func()) cost {
	r.Helper()
	defer r.profile(name)()

	pid, apiServer := r.operator.Replicas()[0].PID(), r.sb.Hub.APIServerPID()
	start, cpu, apiServerCPU := time.Now(), cpuTime(r, pid), cpuTime(r, apiServer)

	work()

	c := cost{elapsed: time.Since(start)}

	r.awaitIdle()
	c.cpu, c.apiServerCPU = cpuTime(r, pid)-cpu, cpuTime(r, apiServer)-apiServerCPU
	c.writes, c.reads = r.requests(start)

	return c
}

// requests returns drlatch's writes and uncached reads from the audit log, less its lease.
func (r *hubRig) requests(since time.Time) (writes, reads []sandbox.Request) {
	all, err := r.sb.Hub.Requests(since)
	sandbox.Must(r, err)

	for _, request := range all {
		if request.IsWrite() {
			writes = append(writes, request)
		} else if (request.Verb == "get" || request.Verb == "list") && request.Object.Resource != "leases" {
			reads = append(reads, request)
		}
	}

	return writes, reads
}

// tally describes requests by kind, for each of count applications.
func tally(requests []sandbox.Request, count int) string {
	totals := map[string]int{}

	for _, request := range requests {
		kind := strings.TrimSuffix(request.Verb+" "+request.Object.Resource+"/"+request.Object.Subresource, "/")
		if request.Response.Code >= http.StatusMultipleChoices {
			kind += fmt.Sprintf(" (%d)", request.Response.Code)
		}

		totals[kind]++
	}

	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(totals)) {
		parts = append(parts, fmt.Sprintf("%.2f %s", float64(totals[kind])/float64(count), kind))
	}

	return strings.Join(parts, ", ")
}

func (r *hubRig) profilingArgs() []string {
	if os.Getenv("DRLATCH_PROFILES") == "" {
		return nil
	}

	listener, err := new(net.ListenConfig).Listen(r.Context(), "tcp", "127.0.0.1:0")
	sandbox.Must(r, err)
	sandbox.Must(r, listener.Close())
	r.pprof = listener.Addr().String()

	return []string{"--pprof-bind-address=" + r.pprof}
}

// profile saves CPU profiles in slices, which `go tool pprof FILES...` adds up, and at the end the heap's.
func (r *hubRig) profile(name string) (stop func()) {
	if r.pprof == "" {
		return func() {}
	}

	prefix := filepath.Join(os.Getenv("DRLATCH_PROFILES"), filepath.Base(r.Name())+"-"+name)
	ctx, cancel := context.WithCancel(r.Context())

	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; ctx.Err() == nil && !r.Failed(); i++ {
			r.complain(r.saveProfile("profile?seconds=3", fmt.Sprintf("%s.cpu%03d.pprof", prefix, i)))
		}
	})

	return func() {
		cancel()
		running.Wait()
		r.complain(r.saveProfile("heap?gc=1", prefix+".heap.pprof"))
	}
}

func (r *hubRig) saveProfile(query, path string) error {
	server := sender{"http://" + r.pprof, http.DefaultClient}

	data, err := server.send(r.Context(), write{method: http.MethodGet, path: "/debug/pprof/" + query})
	if err != nil {
		return err
	}

	return os.WriteFile(path, data, 0o600)
}
