package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/release"
)

func TestATestFailoverNeverReachesAnOlderOperator(t *testing.T) {
	const dryRun = `{"spec":{"action":"Failover","failoverCluster":"west","dryRun":true}}`

	current := sb.CRD("VolumeReplicationGroup")

	t.Cleanup(func() { must(t, west.ReplaceCRD(context.Background(), current)) })
	must(t, west.ReplaceCRD(t.Context(), release.VRG(current, "4.18")))

	policy := withPolicy(t, "older", sandbox.Interval, sandbox.NativeStorage("older"))
	app := protect(t, sandbox.App{Name: "older", Class: "older", Policy: policy.Name})
	drpc := app.DRPC()

	eventually(t, has(drCluster("east"), "OperatorDiscovered=True/AllFeatures"))
	eventually(t, has(drCluster("west"), "OperatorDiscovered=True/LacksDryRun,LacksGlobalGroups,LacksVolSyncWithoutSubmariner,LacksGroups"))

	out, err := hub.Command(t.Context(), sb.Binary, "status", "clusters").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Operator lacks test failovers (from 4.22)") {
		t.Errorf("status clusters: %v\n%s", err, out)
	}

	refused := func(words string) func() error {
		return func() error {
			vrg := &ramen.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: app.Name, Name: app.Name}}
			if err := errors.Join(reread(hub, drpc), reread(west, vrg)); err != nil {
				return err
			}

			if message := messageOf(drpc.Status.Conditions, ramen.ConditionAvailable); !strings.Contains(message, words) {
				return fmt.Errorf("the DRPC says %q", message)
			}

			return equal(ramen.Secondary, vrg.Spec.ReplicationState)
		}
	}

	t.Log("The guard warns, the hub refuses, and the command that it gives withdraws the test.")

	warning, err := hub.Kubectl(t.Context(), "patch", "drpc", app.Name, "-n", app.Name, "--type=merge", "-p", dryRun)
	if err != nil || !strings.Contains(warning, "does not support test failovers") {
		t.Errorf("kubectl: %v\n%s", err, warning)
	}

	eventually(t, refused("would take the test for a real failover"))
	stays(t, sandbox.DRPCController, drpc, refused("which came with release 4.22"))

	_, withdraw, _ := strings.Cut(messageOf(drpc.Status.Conditions, ramen.ConditionAvailable), "To withdraw the test: ")
	shell := hub.Command(t.Context(), "sh", "-c", withdraw)
	shell.Env = append(shell.Env, "PATH="+sb.Assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	must(t, shell.Run())
	must(t, sb.AwaitPhase(t.Context(), app, ramen.Deployed))

	t.Log("While the hub cannot see the operator's CRD it starts no test, and carries out a real failover.")

	heal := west.Site.FailViews("volumereplicationgroups")
	defer heal()

	eventually(t, has(drCluster("west"), "OperatorDiscovered=Unknown/Initializing", "Validated=True/Succeeded"))
	patch(t, drpc, dryRun)
	eventually(t, refused("not known whether"))
	patch(t, drpc, `{"spec":{"dryRun":false}}`)
	must(t, sb.AwaitPhase(t.Context(), app, ramen.FailedOver))

	t.Log("An upgrade is noticed.")
	heal()
	must(t, west.ReplaceCRD(t.Context(), current))
	eventually(t, has(drCluster("west"), "OperatorDiscovered=True/AllFeatures"))
}
