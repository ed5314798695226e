package status

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

// session returns one that is never used to reach a cluster.
func session(t *testing.T) (s *console.Session) {
	t.Helper()

	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := "{current-context: c, contexts: [{name: c, context: {cluster: c}}], " +
		"clusters: [{name: c, cluster: {server: 'http://127.0.0.1:0'}}]}"

	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}

	t.Setenv("KUBECONFIG", path)

	command := &cobra.Command{Use: "drlatch"}
	command.SetArgs([]string{})
	command.SetOut(io.Discard)
	console.Connect(command, func(_ context.Context, opened *console.Session, _ []string) error {
		s = opened

		return nil
	})

	if err := command.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}

	return s
}

func TestNextStep(t *testing.T) {
	const east, west = upstream.East, upstream.West

	s := session(t)
	stale := func(h *readiness.Hub) { h.Policies[0].Status.Async.PeerClasses[0].ReplicationID = "another" }
	failOver := func(h *readiness.Hub) { h.DRPCs[0].Spec.Action = ramen.ActionFailover }

	for _, tc := range []struct {
		change func(*readiness.Hub)
		want   string
	}{
		{func(*readiness.Hub) {}, "drlatch failover shop -n shop --dry-run"},
		{func(h *readiness.Hub) { upstream.Lose(h, east) }, "drlatch failover shop -n shop"},
		{func(h *readiness.Hub) { upstream.MakeMetro(h); upstream.Lose(h, east) }, "drlatch failover --all-from east"},
		{stale, "drlatch reprotect shop -n shop"},
		{func(h *readiness.Hub) { stale(h); upstream.Lose(h, east) }, "drlatch failover shop -n shop --dry-run"},
		{failOver, "drlatch failover shop -n shop --wait"},
		{func(h *readiness.Hub) {
			upstream.MakeMetro(h)
			failOver(h)
			h.DRPCs[0].Status.Progression = ramen.ProgressionWaitForFencing
		}, `kubectl patch drcluster east --type=merge -p '{"spec":{"clusterFence":"Fenced"}}'`},
		{func(h *readiness.Hub) { upstream.Lose(h, west) }, "kubectl describe managedcluster west"},
		{func(h *readiness.Hub) { h.Views[west].Status.Conditions = nil }, "kubectl describe managedclusterview shop-shop-vrg-mcv -n west"},
		{func(h *readiness.Hub) { h.Policies = nil }, "kubectl get drpolicies"},
		{func(h *readiness.Hub) { h.Works, h.Views, h.DRPCs[0].Annotations = nil, nil, nil }, "kubectl describe drpc shop -n shop"},
	} {
		hub := upstream.Hub("shop")
		tc.change(hub)
		app := hub.Applications()[0]

		if got := nextStep(s, app).Command; got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}

		var out strings.Builder

		console.NewPrinter(&out).Tree(tree(app))

		if strings.Contains(out.String(), "Can fail over") != app.CanFailOver {
			t.Errorf("%s: the tree disagrees with the verdict:\n%s", tc.want, &out)
		}
	}
}
