// Command tour is behind make demo and make sandbox.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drlatch/drlatch/test/sandbox"
)

func main() {
	modes := map[string]func(*tour, context.Context){"demo": (*tour).demo, "sandbox": (*tour).stay}
	if len(os.Args) != 2 || modes[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: tour demo|sandbox")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	err := play(ctx, os.Stdout, modes[os.Args[1]])
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}

	stop()

	if err != nil {
		fmt.Fprintln(os.Stderr, "\nFAILED:", err)
		os.Exit(1)
	}
}

// play runs a script against a hub and two managed clusters, with each overlay installed on one of them.
func play(ctx context.Context, out io.Writer, script func(*tour, context.Context)) error {
	t := &tour{out: out, start: time.Now()}
	t.say(`Starting three real API servers on loopback, with cert-manager's controllers and drlatch as it ships:
config/hub on hub, config/guard on east, and config/quota on west, which doubles as a vSphere Supervisor.
OCM's agents, Ramen's dr-cluster operator and S3 are stand-ins. No volume data moves.`)

	s, err := sandbox.Start(ctx, sandbox.Options{Clusters: []string{"east", "west"}, Progress: out})
	if err != nil {
		return err
	}

	t.Sandbox = s

	t.err = t.install(ctx)
	if t.err == nil {
		script(t, ctx)
	}

	err = errors.Join(t.err, s.Check())
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, s.KeepLogs(out))
	}

	return errors.Join(err, s.Stop())
}

func (t *tour) install(ctx context.Context) error {
	if err := t.Cluster("west").InstallCRDs(ctx, sandbox.SupervisorKinds...); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	for overlay, cluster := range map[string]*sandbox.Cluster{"hub": t.Hub, "guard": t.Cluster("east"), "quota": t.Cluster("west")} {
		group.Go(func() error {
			_, err := cluster.Install(ctx, overlay)

			return err
		})
	}

	return group.Wait()
}

// kubeconfigs joins the clusters' files as KUBECONFIG does. The hub's context, being first, is the current one.
func (t *tour) kubeconfigs() string {
	return strings.Join([]string{t.Hub.Kubeconfig, t.Cluster("east").Kubeconfig, t.Cluster("west").Kubeconfig}, ":")
}

// stay protects an application, says what to try, and waits for Ctrl-C.
func (t *tour) stay(ctx context.Context) {
	t.do(func() error { return t.SetUpDR(ctx) })
	t.do(func() error { return t.Protect(ctx, shop) })

	if t.err != nil {
		return
	}

	t.say(fmt.Sprintf(`
Ready, with the application "shop" protected on east. The contexts are hub, east and west, and logs are in
%s. In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"

1. Ask whether it could fail over now:
  drlatch status shop -n shop

2. Try to change its replication scheme:
  %s

3. Fail it over:
  drlatch failover shop -n shop --wait

4. Add applications as below, and rehearse their failover:
  drlatch drill start -A -l business=demo --report drill.html

%s

Ctrl-C stops everything.`,
		t.Logs, quote(t.kubeconfigs()), quote(filepath.Dir(t.Binary)+":"+t.Assets), commandLine(changeScheme), controlsHelp))

	go t.obey(ctx, os.Stdin)

	<-ctx.Done()
}
