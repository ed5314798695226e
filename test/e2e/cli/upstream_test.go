package cli_test

import (
	"context"
	"sync"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

// otherHub makes west's API server play a second hub, which drlatch has never reconciled.
func otherHub(t *testing.T) *sandbox.Cluster {
	t.Helper()
	sandbox.Must(t, installOtherHub())

	return box.Cluster("west")
}

var installOtherHub = sync.OnceValue(func() error { return box.Cluster("west").InstallCRDs(context.Background(), upstream.Kinds...) })

func TestBesideUpstreamsHub(t *testing.T) {
	t.Parallel()
	ctx, other := t.Context(), otherHub(t)
	on := " --kubeconfig=" + other.Kubeconfig
	hub := upstream.Hub("ledger")
	upstream.MakeMetro(hub)
	sandbox.Must(t, upstream.Store(ctx, other, hub))

	eventually(t, "status -A --check"+on, 0,
		"ledger ledger east Deployed metro - yes └ once east is fenced; no hub operator holds a lease")
	drlatch(t, "status ledger -n ledger"+on).expect(0, "Can fail over to west once east is fenced", "s3-east: not probed")
	drlatch(t, "failover ledger -n ledger --dry-run"+on).expect(0, "It loses nothing", `patch drcluster east --type=merge -p '{"spec":`)

	// The CRD admits this interval, and the Go type does not.
	_, err := other.Kubectl(ctx, "patch", "drpc", "ledger", "-n", "ledger", "--type=merge",
		"-p", `{"spec":{"dryRun":true,"kubeObjectProtection":{"captureInterval":"1d"}}}`)
	sandbox.Must(t, err)
	drlatch(t, "failover --all-from east --yes --wait=false"+on).expect(0, "Fence east first", "Ordered 1 application to fail over")

	var east ramen.DRCluster
	sandbox.Must(t, other.Get(ctx, client.ObjectKey{Name: "east"}, &east))
	drpc, err := readiness.FindDRPC(ctx, other, client.ObjectKey{Namespace: "ledger", Name: "ledger"})
	sandbox.Must(t, err)

	if spec := drpc.Spec; east.Spec.ClusterFence != ramen.ClusterFenceStateFenced ||
		spec.Action != ramen.ActionFailover || spec.FailoverCluster != "west" || spec.DryRun {
		t.Errorf("the fence is %q and the DRPC %+v", east.Spec.ClusterFence, spec)
	}
}
