package advice

import (
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

const onTheHub = "On the hub:"

// This is not parallel: the config's refusals name every application.
func TestTheRefusalsOfTheConfigNameDRPCs(t *testing.T) {
	files := protect(t, sandbox.App{Name: "files", Class: sandbox.VolSyncClass})

	config := sandbox.RamenConfig(east.S3, west.S3)
	config.VolSync.Disabled = true
	text, err := yaml.Marshal(map[string]any{"data": sandbox.HubConfigMap(config).Data})
	sandbox.Must(t, err)

	inRamen := []string{"configmap", wire.HubConfigMap, "-n", sandbox.RamenNamespace}

	paste(t, blockAfter(t, files.refused(sb.Hub, "volsync-disabled", append([]string{"patch", "-p", string(text)}, inRamen...)...), onTheHub))
	files.expectDisabled()

	block := protect(t, sandbox.App{Name: "block"})

	refusal := block.refused(sb.Hub, "config-deleted", append([]string{"delete"}, inRamen...)...)
	if strings.Contains(refusal, `ManifestWork "`) {
		t.Errorf("it names a ManifestWork:\n%s", refusal)
	}

	paste(t, blockAfter(t, refusal, onTheHub))
	block.expectDisabled()
}

func TestDisablingDRAsARefusalSays(t *testing.T) {
	t.Parallel()

	for rule, mistake := range map[string]struct {
		cluster *sandbox.Cluster
		command string
	}{
		"work-deleted":       {sb.Hub, "delete manifestwork work-deleted-work-deleted-vrg-mw -n east"},
		"vrg-deleted":        {east, "delete vrg vrg-deleted"},
		"profiles-emptied":   {east, `patch vrg profiles-emptied --type=merge -p {"spec":{"s3Profiles":[]}}`},
		"scheduling-resumed": {sb.Hub, "annotate placement scheduling-resumed " + wire.AnnotationSchedulingDisabled + "-"},
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()

			app := protect(t, sandbox.App{Name: rule})
			refusal := app.refused(mistake.cluster, rule, strings.Fields(mistake.command)...)
			paste(t, blockAfter(t, refusal, onTheHub))
			app.expectDisabled()

			if strings.Contains(refusal, "Then make this edit again") {
				app.kubectl(mistake.cluster, strings.Fields(mistake.command)...)
			}
		})
	}
}

func TestReplacingAVRGByForce(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "forced"})
	before := app.vrgOn(east)
	edited := writes.Object(app.kubectl(east, "get", "vrg", app.Name, "-o", "json")).With(writes.Async("{storageClassName: block}"))

	output, err := east.Kubectl(t.Context(), "replace", "--force", "-f", writeFile(t, edited))
	if after := app.vrgOn(east); err == nil || !strings.Contains(output, "vrg-deleted") || after.UID != before.UID ||
		after.DeletionTimestamp != nil {
		t.Errorf("the VRG was replaced (%v): %s", err, output)
	}
}

func TestTakingUseVolSyncAsTheRefusalSays(t *testing.T) {
	t.Parallel()

	// The workload has moved since its DRPC was written, and must stay where it runs now.
	app := application{App: sandbox.App{Name: "switched", Cluster: "west"}, t: t}
	sandbox.Must(t, sb.Protect(t.Context(), app.App))
	paste(t, "drlatch failover switched -n switched --yes")
	app.await(ramen.FailedOver)

	app.pvc = app.pvcOn(east).UID

	for _, edit := range []string{"=true", "-"} {
		refusal := app.refused(sb.Hub, "use-volsync-changed", "annotate", "drpc", app.Name, wire.AnnotationUseVolSync+edit)
		paste(t, blockAfter(t, refusal, onTheHub))
		app.await(ramen.Deployed)
		app.expectItsPVC()

		if pvcs := app.vrgOn(east).Status.ProtectedPVCs; len(pvcs) != 1 || pvcs[0].ProtectedByVolSync != (edit == "=true") {
			t.Fatalf("after %q, the VRG protects %+v", edit, pvcs)
		}
	}
}

func TestTakingANewSelectorAsTheRefusalSays(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "selected"})
	patch := `{"spec":{"pvcSelector":{"matchLabels":null,"matchExpressions":[{"key":"app","operator":"In","values":["selected","more"]}]}}}`

	paste(t, blockAfter(t, app.refused(east, "selector-changed", "patch", "vrg", app.Name, "--type=merge", "-p", patch), onTheHub))
	app.await(ramen.Deployed)
	app.expectItsPVC()

	if selector := app.vrgOn(east).Spec.PVCSelector; len(selector.MatchLabels) != 0 || len(selector.MatchExpressions) != 1 {
		t.Errorf("the selector is %+v", selector)
	}
}

func TestTakingANewNamespaceAsTheRefusalSays(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "renamed"})
	refusal := app.refused(sb.Hub, "app-namespace-changed", "annotate", "--overwrite", "drpc", app.Name, wire.AnnotationAppNamespace+"=other")

	paste(t, blockAfter(t, refusal, onTheHub))
	sandbox.Eventually(t, func() error {
		return east.Get(t.Context(), client.ObjectKey{Namespace: "other", Name: app.Name}, &ramen.VolumeReplicationGroup{})
	})
	app.expectItsPVC()
}

const unusedClass = `[{"op":"add","path":"/spec/async/peerClasses/-","value":{"storageClassName":"unused"}}]`

func TestAnEntryAddedByHandHoldsUpNoAction(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "added"})
	add := func() { app.kubectl(east, "patch", "vrg", app.Name, "--type=json", "-p", unusedClass) }

	// With the agent stopped, the user can take the entry out again.
	thaw := east.Site.FreezeWorks("added-added-vrg")
	entries := len(app.vrgOn(east).Spec.Async.PeerClasses)

	add()
	app.kubectl(east, "patch", "vrg", app.Name, "--type=json", "-p",
		fmt.Sprintf(`[{"op":"remove","path":"/spec/async/peerClasses/%d"}]`, entries))
	add()

	flip := `[{"op":"add","path":"/spec/async/peerClasses/0/global","value":true}]`
	refusal := app.refused(east, "scheme-changed", "patch", "vrg", app.Name, "--type=json", "-p", flip)

	thaw()
	paste(t, blockAfter(t, refusal, onTheHub))
	app.await(ramen.Deployed)
	app.expectItsPVC()

	add()
	paste(t, "drlatch relocate added -n added --yes")

	// The work agent resyncs every few minutes, and at once when the work's labels change.
	app.kubectl(sb.Hub, "label", "manifestwork", "added-added-vrg-mw", "-n", "east", "resync=now")
	app.awaitOn("west")
	paste(t, "drlatch relocate added -n added --yes")
	app.awaitOn("east")

	app.pvc = app.pvcOn(east).UID

	add()
	paste(t, blockAfter(t, app.refused(east, "vrg-deleted", "delete", "vrg", app.Name), onTheHub))
	app.expectDisabled()
}

func (a application) awaitOn(cluster string) {
	a.t.Helper()
	a.await(ramen.Relocated)

	if got := a.drpc().Annotations[wire.AnnotationLastCluster]; got != cluster {
		a.t.Fatalf("the workload is on %s, want %s", got, cluster)
	}
}

func TestGitDoesNotMoveProductionBack(t *testing.T) {
	t.Parallel()

	for name, flags := range map[string][]string{
		"kubectl": nil,
		"argo":    {"--field-manager=argocd-controller"},
		"flux":    {"--field-manager=kustomize-controller", "--server-side", "--force-conflicts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			app := application{App: sandbox.App{Name: name}, t: t}
			manifest := writes.DRPC(name, "spec: {pvcSelector: {matchLabels: {app: "+name+"}}}")
			apply := func() []string { return append([]string{"apply", "-f", writeFile(t, manifest)}, flags...) }

			sandbox.Must(t, sb.CreateApp(t.Context(), app.App))
			app.kubectl(sb.Hub, apply()...)
			app.await(ramen.Deployed)
			paste(t, "drlatch relocate --yes "+name+" -n "+name)
			app.awaitOn("west")

			generation := app.drpc().Generation
			manifest = manifest.With(blockAfter(t, app.refused(sb.Hub, "manifest-stale", apply()...), "in Git:"))
			app.kubectl(sb.Hub, apply()...)

			if drpc := app.drpc(); drpc.Generation != generation {
				t.Fatalf("the spec has changed to %+v", drpc.Spec)
			}

			// An order through Git works, and so does an explicit edit, after which that order is stale in its turn.
			manifest = manifest.With("spec: {preferredCluster: east}")

			app.kubectl(sb.Hub, apply()...)
			app.awaitOn("east")
			app.kubectl(sb.Hub, "patch", "drpc", name, "--type=merge", "-p", `{"spec":{"preferredCluster":"west"}}`)
			app.awaitOn("west")

			paste(t, blockAfter(t, app.refused(sb.Hub, "manifest-stale", apply()...), "or run:"))
			app.awaitOn("east")

			// Nor does that order undo a later failover, until Git has caught up and gives it anew.
			paste(t, "drlatch failover --yes "+name+" -n "+name)
			app.await(ramen.FailedOver)

			manifest = manifest.With(blockAfter(t, app.refused(sb.Hub, "manifest-stale", apply()...), "in Git:"))
			app.kubectl(sb.Hub, apply()...)
			app.await(ramen.FailedOver)

			manifest = manifest.With("spec: {action: Relocate}")

			app.kubectl(sb.Hub, apply()...)
			app.awaitOn("east")
		})
	}
}

func TestTheWarningSaysWhatCallingOffWillDo(t *testing.T) {
	t.Parallel()

	for class, outcome := range map[string]string{
		sandbox.NativeClass:  "undoes it: the workload keeps running on east",
		sandbox.VolSyncClass: "the workload first moves to west, and then back to east",
	} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()

			app := protect(t, sandbox.App{Name: "off-" + class, Class: class})

			// With east's agent stopped, the relocation stays at its first step.
			thaw := east.Site.FreezeWorks(app.Name)
			defer thaw()

			app.kubectl(sb.Hub, "patch", "drpc", app.Name, "--type=merge", "-p", `{"spec":{"action":"Relocate","preferredCluster":"west"}}`)
			app.kubectl(sb.Hub, "wait", "drpc", app.Name, "--for=jsonpath={.status.progression}=PreparingFinalSync")

			output := app.kubectl(sb.Hub, "patch", "drpc", app.Name, "--type=merge", "-p", `{"spec":{"preferredCluster":"east"}}`)
			if !strings.Contains(output, outcome) || !strings.Contains(output, "(drlatch explain relocation-called-off)") {
				t.Errorf("want a warning with %q, got: %s", outcome, output)
			}

			thaw()
			app.awaitOn("east")

			// A workload that has moved away and back has a new PVC.
			if undone := app.pvcOn(east).UID == app.pvc; undone != (class == sandbox.NativeClass) {
				t.Errorf("undone: %t, after the warning: %s", undone, output)
			}
		})
	}
}
