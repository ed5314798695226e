package dr_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

// restoreHub loses all that the hub has of the applications, and restores their DRPCs as they were first written.
func restoreHub(t *testing.T, apps ...sandbox.App) {
	t.Helper()
	must(t, operator.Stop(t.Context()))

	for _, app := range apps {
		defer east.Site.FreezeWorks(app.Name)()
		defer west.Site.FreezeWorks(app.Name)()

		for _, object := range append(belongings(t, app.Key()), app.DRPC()) {
			lose(t, object)
		}

		must(t, sb.Hub.Create(t.Context(), app.DRPC()))
	}

	must(t, operator.Restart(t.Context()))
}

// follow runs the first command in a condition's message, as its reader would.
func follow(t *testing.T, message string) {
	t.Helper()

	arguments, ok := strings.CutPrefix(regexp.MustCompile(`kubectl patch .*?}'`).FindString(message), "kubectl")
	expect(t, "a command in "+message, ok, true)

	kubectl := sb.Hub.KubectlCommand(t.Context())
	shell := exec.CommandContext(t.Context(), "sh", "-c", `"$0"`+arguments, kubectl.Path)
	shell.Env = kubectl.Env

	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("kubectl%s: %v\n%s", arguments, err, out)
	}
}

func TestHubRecovery(t *testing.T) {
	same, moved := protect(t, sandbox.App{Name: "unchanged"}), protect(t, sandbox.App{Name: "outdated"})
	failOver(t, moved.Key(), "west")
	await(t, moved, ramen.FailedOver)

	before := vrgOf(t, east, same.Key())
	restoreHub(t, same, moved)

	await(t, same, ramen.Deployed)
	after := vrgOf(t, east, same.Key())
	expect(t, "the VRG", []any{after.UID, after.Generation}, []any{before.UID, before.Generation})
	sandbox.Eventually(t, func() error {
		return differ("its DRPC", vrgOf(t, east, same.Key()).Annotations[annotation+"drpc-uid"], string(drpcOf(t, same.Key()).UID))
	})

	awaitStatus(t, moved.Key(), ramen.WaitForUser, ramen.ProgressionActionPaused)
	message := awaitCondition(t, moved.Key(), "Available", isTrue, "Success",
		`asks for a first deployment on "east", but the clusters show a failover to "west"`)
	expect(t, "rebuilt works",
		[]ramen.ReplicationState{orderOf(t, east, moved).Spec.ReplicationState, orderOf(t, west, moved).Spec.ReplicationState},
		[]ramen.ReplicationState{ramen.Secondary, ramen.Primary})
	expect(t, "decisions", decisions(t, moved.Key()), []string{"west/west"})

	follow(t, message)
	await(t, moved, ramen.FailedOver)
}

func TestHubRecoveryWithThePrimarySiteDead(t *testing.T) {
	app := protect(t, sandbox.App{Name: "stranded"})
	must(t, east.CutOff(t.Context()))
	restoreHub(t, app)

	follow(t, awaitCondition(t, app.Key(), "Available", isTrue, "Success", `saved in S3 shows a first deployment on "east"`))
	awaitStatus(t, app.Key(), ramen.FailedOver, ramen.ProgressionCleaningUp)

	must(t, east.Restore(t.Context()))
	await(t, app, ramen.FailedOver)
	expect(t, "east", vrgOf(t, east, app.Key()).Status.State, ramen.SecondaryState)
}

func TestTakeoverChangesNoVRGAndRestartsNoAction(t *testing.T) {
	settled, midway := protect(t, sandbox.App{Name: "inherited", Class: sandbox.VolSyncClass}), protect(t, sandbox.App{Name: "midway"})
	thaw := withholdReports(west, midway)
	failOver(t, midway.Key(), "west")
	awaitStatus(t, midway.Key(), ramen.FailingOver, ramen.ProgressionWaitingForResourceRestore)
	sandbox.Eventually(t, func() error { return differ("west", vrgOf(t, west, midway.Key()).Status.State, ramen.PrimaryState) })
	must(t, operator.Stop(t.Context()))

	// Upstream writes each manifest with an empty status, and none with a role sequence.
	edit(t, workKey(west, midway), `{"op":"remove","path":"/spec/workload/manifests/0/metadata/annotations/drlatch.io~1role-sequence"}`)

	for _, key := range []client.ObjectKey{workKey(east, settled), workKey(west, settled), workKey(east, midway), workKey(west, midway)} {
		edit(t, key, `{"op":"add","path":"/spec/workload/manifests/0/status","value":{"kubeObjectProtection":{},"lastUpdateTime":null}}`)
	}

	since, started := time.Now(), drpcOf(t, midway.Key()).Status.ActionStartTime
	must(t, operator.Restart(t.Context()))

	awaitReconcile(t, settled)
	awaitReconcile(t, midway)

	writes, err := sb.Hub.Writes(since)
	must(t, err)
	expect(t, "writes", slices.DeleteFunc(writes, func(write sandbox.Request) bool {
		return !strings.Contains(write.URI, settled.Name) && !strings.Contains(write.URI, midway.Name)
	}), nil)

	thaw()
	await(t, midway, ramen.FailedOver)
	expect(t, "the action's start", drpcOf(t, midway.Key()).Status.ActionStartTime, started)
}
