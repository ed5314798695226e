package cli_test

// Each of these tests breaks an application in a way that must never show as a plain yes.

import (
	"strings"
	"testing"
	"unicode/utf8"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func TestASelectorThatMatchesNothing(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "mistyped"}
	drpc := app.DRPC()
	drpc.Spec.PVCSelector.MatchLabels["app"] = "mistpyed"

	sandbox.Must(t, box.CreateApp(t.Context(), app))
	sandbox.Must(t, box.Hub.Create(t.Context(), drpc))

	eventually(t, "status -n mistyped --check", 1, `no └ no PVC matches its selector "app=mistpyed"`)
	drlatch(t, "failover mistyped -n mistyped --dry-run").expect(0, "It loses the data of any PVC that it has")
	drlatch(t, "relocate mistyped -n mistyped --yes").expect(1, "cannot relocate: no PVC matches")
}

func TestAMistypedNamespacePassesNoCheck(t *testing.T) {
	t.Parallel()

	drlatch(t, "status -n shpo --check").expect(1, `there is no namespace "shpo"`)
	drlatch(t, "status -n default --check").expect(0)
	shell(t, "drlatch unprotected --contexts east,west -n shpo --check").expect(1, `has a namespace "shpo"`)
}

func TestAMissingStorageClassIsNamed(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "with-a-name-as-long-as-people-really-give", Class: "absent"}
	sandbox.Must(t, box.CreateApp(t.Context(), app))
	sandbox.Must(t, box.Hub.Create(t.Context(), app.DRPC()))

	eventually(t, "status --check -n "+app.Name, 1, "no └ the VRG on east is not DataReady", `class "absent" of PVC data not found`)
	drlatch(t, "status -A -o wide").expect(0, app.Name+" "+app.Name+" east west regional Deployed")

	for line := range strings.Lines(drlatch(t, "status -A").expect(0).stdout) {
		if utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > 80 {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}
}

func TestAWorkThatIsNotApplied(t *testing.T) {
	t.Parallel()

	ctx, east, west := t.Context(), box.Cluster("east"), box.Cluster("west")
	app := sandbox.App{Name: "frozen", Class: sandbox.VolSyncClass}

	thaw := east.Site.FreezeWorks("frozen-frozen-vrg")
	defer thaw()

	sandbox.Must(t, box.CreateApp(ctx, app))
	sandbox.Must(t, box.Hub.Create(ctx, app.DRPC()))
	eventually(t, "status frozen -n frozen --check", 1, "Waiting for the work agent: east has not applied work frozen-frozen-vrg-mw")
	thaw()
	sandbox.Must(t, box.AwaitPhase(ctx, app, ramen.Deployed))

	defer west.Site.FreezeWorks("frozen-frozen-vrg")()

	sandbox.Must(t, east.Create(ctx, standin.Claim(app.Name, "more", app.Class)))
	eventually(t, "status -n frozen --check", 1, "PVC frozen/more has no destination on west: west has not applied work")
	drlatch(t, "failover frozen -n frozen --dry-run").expect(0, "It loses possibly everything")
}

func TestAMissingPrimaryVRG(t *testing.T) {
	t.Parallel()

	app, east := protect(t, sandbox.App{Name: "beheaded"}), box.Cluster("east")
	defer east.Site.FreezeWorks("beheaded-beheaded-vrg")()

	vrg := &ramen.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: app.Name, Name: app.Name}}
	sandbox.Must(t, east.Delete(t.Context(), vrg))
	eventually(t, "status -n beheaded --check", 1, "its primary VRG on east is missing")
	drlatch(t, "unprotect beheaded -n beheaded --yes").expect(1, "the copy on west may be the only one")
}

func TestNothingIsAwaitedAfterARelocationAndATestFailover(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "drilled"})
	order := func(spec string) {
		kubectl(t, "patch", "drpc", "drilled", "-n", "drilled", "--type=merge", "-p", `{"spec":`+spec+`}`)
	}

	drlatch(t, "relocate drilled -n drilled --yes --timeout 2m").expect(0)
	sandbox.Must(t, box.AwaitPhase(t.Context(), app, ramen.Relocated))
	order(`{"action":"Failover","failoverCluster":"east","dryRun":true}`)
	eventually(t, "status drilled -n drilled", 0, "but a test failover runs on east", "Waiting for you to end the dry-run failover")
	order(`{"action":null,"failoverCluster":null,"dryRun":false}`)
	sandbox.Must(t, box.AwaitPhase(t.Context(), app, ramen.Relocated))

	if out := drlatch(t, "status drilled -n drilled --check").expect(0).stdout; strings.Contains(out, "Waiting") {
		t.Error(out)
	}
}
