package cli_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/test/sandbox"
)

func TestFailoverAndBack(t *testing.T) {
	t.Parallel()
	app := protect(t, sandbox.App{Name: "mover"})
	generation := drpcOf(t, app).Generation

	drlatch(t, "failover mover -n mover --dry-run").expect(0, "Fail over mover/mover from east to west", "It loses up to the last")
	drlatch(t, "failover mover -n mover --dry-run -o json").expect(0, `"to": "west"`)
	drlatch(t, "failover mover -n mover").expect(1, "Go on? [y/N]", "nothing was changed")
	drlatch(t, "failover mover -n mover --to east").expect(0, "mover/mover runs on east")
	drlatch(t, "failover mover -n mover --to north --yes").expect(1, "choose from east, west")

	if drpcOf(t, app).Generation != generation {
		t.Fatal("the DRPC was changed")
	}

	thaw := box.Cluster("west").Site.FreezeWorks("mover-mover-vrg")
	defer thaw()

	answered := command(t, "failover mover -n mover")
	answered.Stdin = strings.NewReader("y\n")
	run(t, answered).expect(0, "Ordered.")
	drlatch(t, "failover mover -n mover --timeout 1s").expect(1, "already been ordered to fail over to west",
		"timed out: mover/mover is waiting for the work agent: west has not applied work", "the hub carries on")
	drlatch(t, "status -n mover --check").expect(1, "no (a failover is under way)", "1 of 1 application cannot fail over")
	drlatch(t, "reprotect mover -n mover --yes").expect(1, "its Failover is not finished")
	thaw()
	drlatch(t, "failover mover -n mover --to west --wait --timeout 2m").expect(0, "mover/mover runs on west")
	sandbox.Must(t, box.AwaitPhase(t.Context(), app, ramen.FailedOver))

	eventually(t, "status -n mover --check", 0, "mover west FailedOver")
	drlatch(t, "relocate mover -n mover --yes --wait --timeout 2m").expect(0, "It loses nothing", "mover/mover runs on east")

	if drpc := drpcOf(t, app); drpc.Status.Phase != ramen.Relocated || drpc.Status.Progression != ramen.ProgressionCompleted {
		t.Errorf("relocate returned at %s, %s", drpc.Status.Phase, drpc.Status.Progression)
	}
}

func TestAnEditDuringTheQuestionIsNotOverwritten(t *testing.T) {
	t.Parallel()
	app := protect(t, sandbox.App{Name: "raced"})

	cmd := command(t, "failover raced -n raced")

	var stderr strings.Builder

	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	sandbox.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	sandbox.Must(t, err)
	sandbox.Must(t, cmd.Start())

	_, err = bufio.NewReader(stdout).ReadString('?')
	sandbox.Must(t, err)

	kubectl(t, "patch", "drpc", "raced", "-n", "raced", "--type=merge", "-p", `{"spec":{"failoverCluster":"east"}}`)

	_, err = io.WriteString(stdin, "y\n")
	sandbox.Must(t, err)

	if err := cmd.Wait(); err == nil || !strings.Contains(stderr.String(), "changed after the plan was made") {
		t.Errorf("got %v: %s", err, &stderr)
	}

	if action := drpcOf(t, app).Spec.Action; action != "" {
		t.Errorf("the action is %s", action)
	}
}

func TestChoosingByLabel(t *testing.T) {
	t.Parallel()

	gold, silver := protect(t, sandbox.App{Name: "gold"}), protect(t, sandbox.App{Name: "silver"})
	kubectl(t, "label", "drpc", "gold", "-n", "gold", "tier=gold", "argocd.argoproj.io/instance=dr")

	drlatch(t, "status -A -l tier=gold --check").expect(0, "FAILOVER gold gold east")
	drlatch(t, "status -A -l tier=glod --check").expect(1, "-l matches no application")
	drlatch(t, "failover -A -l tier=glod --yes").expect(1, "No application matches tier=glod")
	drlatch(t, "drill start -A -l tier=gold").expect(1, "pause Argo CD, which could end the drill early", "nothing was changed")
	drlatch(t, "unprotect gold -n gold").expect(1, "Argo CD would put it back. Commit the removal of the DRPC", "nothing was changed")
	drlatch(t, "failover -A -l tier=gold --to west --yes --timeout 2m").expect(0, "1 application arrived",
		"gold/gold is applied by Argo CD, which could undo this. Commit to its DRPC's spec: action: Failover failoverCluster: west")
	sandbox.Must(t, box.AwaitPhase(t.Context(), gold, ramen.FailedOver))
	drlatch(t, "relocate --all-from west -l tier=gold --yes --timeout 2m").expect(0, "1 application arrived", "preferredCluster: east")

	if action := drpcOf(t, silver).Spec.Action; action != "" {
		t.Errorf("the application without the label was given %s", action)
	}
}
