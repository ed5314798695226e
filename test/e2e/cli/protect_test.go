package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func TestProtectAndUnprotectAPlacedApplication(t *testing.T) {
	t.Parallel()

	ctx, app := t.Context(), sandbox.App{Name: "placed"}
	scheduled := app.Placement()
	scheduled.Annotations = nil

	eventuallyOffered(t, sandbox.NativeClass)
	sandbox.Must(t, box.Hub.EnsureNamespace(ctx, app.Name))
	sandbox.Must(t, box.Hub.EnsureCreated(ctx, scheduled, app.Workload()))
	sandbox.Must(t, ocm.NewPlacement(scheduled, nil).Decide(ctx, box.Hub, "west", ""))
	sandbox.Eventually(t, func() error { return shell(t, "kubectl get pvc data -n placed --context west").check(0) })
	claim := claimUID(t, "west", app)

	const protect = "drlatch protect placed -n placed --policy regional"

	shell(t, protect+" --on east").expect(1, "Placement placed/placed places it on west, not on east")
	shell(t, protect+" --pvc-selector app=plcaed").expect(1, `matches none of the PVCs on west: data has the labels "app=placed"`)
	drlatch(t, "protect placed -n placed --policy reginal").expect(1, "choose from [regional")
	drlatch(t, "protect placed -n placed --policy regional").expect(1, "Its PVCs were not checked", "nothing was changed")
	shell(t, protect+" --dry-run -o yaml | kubectl apply --dry-run=server -f -").expect(0,
		"placed configured", "drplacementcontrol.ramendr.openshift.io/placed created")
	kubectl(t, "label", "placement", "placed", "-n", "placed", "kustomize.toolkit.fluxcd.io/name=apps")
	shell(t, protect+" --dry-run").expect(0, "Flux applies it: commit what --dry-run -o yaml prints")
	kubectl(t, "label", "placement", "placed", "-n", "placed", "kustomize.toolkit.fluxcd.io/name-")
	shell(t, protect+" --timeout 2m").expect(0, "Protect placed/placed on west", "OCM stops scheduling Placement placed/placed",
		"data 1Gi block async native VolumeReplication", "placed/placed is protected.")
	drlatch(t, "status -n placed --check").expect(0, "placed west Deployed")
	shell(t, protect).expect(0, "DR is already enabled")
	shell(t, protect+" --pvc-selector app=placed").expect(1, "change that one with reprotect -f")

	drlatch(t, "unprotect placed -n placed").expect(1, "Its copy on east and its objects in S3 are deleted", "nothing was changed")
	drlatch(t, "unprotect placed -n placed --yes --timeout 2m").expect(0, "DR is disabled for 1 application")
	drlatch(t, "status placed -n placed").expect(1, "there is no DRPlacementControl")

	if claimUID(t, "west", app) != claim {
		t.Error("the PVC was replaced")
	}
}

func TestProtectFindsThePlacementOfAnApplicationSet(t *testing.T) {
	t.Parallel()

	eventuallyOffered(t, sandbox.NativeClass)
	sandbox.Must(t, box.Hub.EnsureNamespace(t.Context(), "argo"))
	sandbox.Must(t, box.Hub.Create(t.Context(), sandbox.App{Name: "argo"}.Placement()))

	set := filepath.Join(t.TempDir(), "set.yaml")
	sandbox.Must(t, os.WriteFile(set, []byte(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: front, namespace: argo}
spec:
  generators: [{clusterDecisionResource: {labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: argo}}}}]
  template: {spec: {destination: {namespace: front}}}
`), 0o600))
	kubectl(t, "create", "-f", set)

	drlatch(t, "protect front -n front --policy regional --on east --dry-run").expect(0, "Protect argo/front on east")
	drlatch(t, "protect front -n argo --policy regional --on east --placement new --dry-run -o json").expect(0,
		`"kind": "List"`, `"kind": "Placement"`, `"numberOfClusters": 1`)
}

// followAdvice runs each command that unprotected prints for a namespace on east, and waits until it has no more to say.
func followAdvice(t *testing.T, namespace string) {
	t.Helper()

	var report struct {
		Items []struct {
			Next []struct{ Commands []string }
		}
	}

	list := "drlatch unprotected --contexts east,west -n " + namespace
	shell(t, list+" -o json").expect(0).decode(&report)

	for _, next := range report.Items[0].Next {
		for _, command := range next.Commands {
			shell(t, command).expect(0)
		}
	}

	sandbox.Eventually(t, func() error { return shell(t, list+" --check").check(0, "0 PVCs unprotected") })
}

func createClaim(t *testing.T, namespace, name, class string) {
	t.Helper()

	claim := standin.Claim(namespace, name, class)
	claim.Labels = nil

	sandbox.Must(t, box.Cluster("east").EnsureNamespace(t.Context(), namespace))
	sandbox.Must(t, box.Cluster("east").Create(t.Context(), claim))
}

func TestWhatIsUnprotectedAndTheAdviceForIt(t *testing.T) {
	t.Parallel()
	eventuallyOffered(t, sandbox.NativeClass)
	createClaim(t, "found", "data", sandbox.NativeClass)
	createClaim(t, "found", "scratch", "local")
	createClaim(t, "openshift-monitoring", "metrics", sandbox.NativeClass)

	const list = "drlatch unprotected --contexts east,west --check"

	out := shell(t, list+" -o wide").expect(1, "east found data 1Gi block no DRPC", "east found scratch 1Gi local class has no peer").stdout
	if strings.Contains(out, "openshift-monitoring") {
		t.Error(out)
	}

	followAdvice(t, "found")
	eventually(t, "status found -n "+sandbox.OpsNamespace+" --check", 0, "found/data: block")

	if preview := drlatch(t, "doctor --takeover").stdout; strings.Contains(preview, "spec.kubeObjectProtection") {
		t.Errorf("a takeover is said to change a discovered application: %s", preview)
	}

	createClaim(t, "found", "later", sandbox.NativeClass)
	shell(t, list+" -n found").expect(1, "later 1Gi block not selected", "kubectl label pvc later")
	followAdvice(t, "found")

	shell(t, list+" -n found").expect(0, "0 PVCs unprotected, 2 protected, 1 excused")
}

func TestTheAdviceForAMistypedSelector(t *testing.T) {
	t.Parallel()

	app := sandbox.App{Name: "retyped"}
	drpc := app.DRPC()
	drpc.Spec.PVCSelector.MatchLabels["app"] = "retpyed"

	sandbox.Must(t, box.CreateApp(t.Context(), app))
	sandbox.Must(t, box.Hub.Create(t.Context(), drpc))
	eventually(t, "status -n retyped", 0, "no PVC matches")
	sandbox.Eventually(t, func() error {
		return shell(t, "drlatch unprotected --contexts east -n retyped").check(0, "drlatch reprotect retyped -n retyped --pvc-selector ''")
	})

	claim := claimUID(t, "east", app)
	followAdvice(t, app.Name)
	sandbox.Must(t, box.AwaitPhase(t.Context(), app, ramen.Deployed))

	if claimUID(t, "east", app) != claim {
		t.Error("the PVC was replaced")
	}
}

func TestAClusterThatDoesNotAnswerIsAnError(t *testing.T) {
	t.Parallel()

	refusing := kubeconfigThrough(t, box.Cluster("west"), func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	})

	r := shell(t, fmt.Sprintf("KUBECONFIG=%s:%s:$KUBECONFIG drlatch unprotected --contexts east,west", box.Hub.Kubeconfig, refusing))
	if r.expect(1, "context west:").stdout != "" {
		t.Error("it printed a list all the same")
	}
}
