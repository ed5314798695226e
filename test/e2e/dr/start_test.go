package dr_test

import (
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

func TestHoldsRamensOwnLease(t *testing.T) {
	t.Parallel()

	lease := get[coordinationv1.Lease](t, sb.Hub, client.ObjectKey{Namespace: "ramen-system", Name: "hub.ramendr.openshift.io"})
	expect(t, "held", lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity != "", true)
}

// The API server of the site that is lost for good serves as a hub that has none of the CRDs yet.
func TestStartsWithOnlyTheRequiredCRDs(t *testing.T) {
	t.Parallel()

	bare, err := north.Deploy(t.Context(), "hub")
	must(t, err)

	for _, step := range []struct {
		missing, remedy string
		install         []string
	}{
		{"DRCluster", "config/crd", []string{"DRCluster", "DRPolicy", "DRPlacementControl"}},
		{"ManifestWork", "Open Cluster Management", []string{"ManifestWork", "ManagedCluster", "Placement", "PlacementDecision"}},
		{"ManagedClusterView", "work-manager", []string{"ManagedClusterView"}},
	} {
		out, err := north.Command(t.Context(), sb.Binary, "serve", "--enable=dr",
			"--metrics-bind-address=0", "--health-probe-bind-address=0").CombinedOutput()

		line := strings.TrimSpace(string(out))
		if err == nil || strings.Contains(line, "\n") || !strings.Contains(line, step.missing) || !strings.Contains(line, step.remedy) {
			t.Fatalf("without %s: got %v and %q, want one line that names it and %s", step.missing, err, line, step.remedy)
		}

		must(t, north.InstallCRDs(t.Context(), step.install...))
	}

	_, err = bare.AddReplica(t.Context(), "--leader-elect=false")
	must(t, err)

	defer bare.Kill()

	app := sandbox.App{Name: "bare"}
	must(t, north.EnsureNamespace(t.Context(), app.Name))
	must(t, north.EnsureCreated(t.Context(), app.Placement(), app.DRPC()))
	sandbox.Eventually(t, func() error {
		drpc := app.DRPC()
		must(t, north.Get(t.Context(), app.Key(), drpc))

		return differ("reconciled",
			len(drpc.Status.Conditions) > 0 && drpc.Status.Conditions[0].Message == `DRPolicy "regional" does not exist`, true)
	})

	var leases coordinationv1.LeaseList
	must(t, north.List(t.Context(), &leases, client.InNamespace("ramen-system")))
	expect(t, "leases", len(leases.Items), 0)
}
