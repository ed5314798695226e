package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()

	path := filepath.Join(t.TempDir(), name)
	sandbox.Must(t, os.WriteFile(path, content, 0o700))

	return path
}

// failedOver is an application that started on east and now runs on west.
func failedOver() writes.Object {
	return writes.DRPC("shop", "spec: {action: Failover, failoverCluster: west}", "status: {phase: FailedOver}",
		writes.Annotate(wire.AnnotationLastCluster, "west"))
}

// refusalWith waits for a refusal that has a text, as the DRPC takes a moment to reach the guard's cache.
func refusalWith(t *testing.T, text string, args ...string) (output string) {
	t.Helper()
	sandbox.Eventually(t, func() (err error) {
		output, err = sb.Hub.Kubectl(t.Context(), args...)
		if err == nil {
			t.Fatalf("kubectl %s was admitted", args)
		} else if strings.Contains(output, text) {
			return nil
		}

		return err
	})

	return output
}

const flip = `[{"op":"add","path":"/spec/async/peerClasses/1/replicationID","value":"r2"}]`

func TestTheRefusalInTheManualIsReal(t *testing.T) {
	given(t, failedOver(), writes.VRG())

	patched := refusalWith(t, "cluster=west", "-n", "shop", "patch", "vrg", "shop", "--type=json", "-p", flip)

	manual, err := os.ReadFile(filepath.Join(sb.Root, "docs", "guard.md"))
	sandbox.Must(t, err)

	want := "$ kubectl -n shop patch vrg shop --type=json \\\n    -p '" + flip + "'\n" + patched + "```"
	if !strings.Contains(string(manual), want) {
		t.Errorf("docs/guard.md lacks:\n%s", want)
	}

	_, refusal, _ := strings.Cut(strings.TrimSpace(patched), "denied the request")
	flipped := writeFile(t, "vrg.json", writes.VRG(writes.Flip))
	refusalWith(t, refusal, "apply", "-f", flipped)

	edit := sb.Hub.KubectlCommand(t.Context(), "-n", "shop", "edit", "vrg", "shop")
	editor := "#!/bin/sh\nsed -i.old 's/^      storageClassName: files/      replicationID: r2\\n&/' \"$1\"\n"
	edit.Env = append(edit.Env, "KUBE_EDITOR="+writeFile(t, "editor", []byte(editor)), "TMPDIR="+t.TempDir())

	if output, err := edit.CombinedOutput(); err == nil || !strings.Contains(string(output), refusal) {
		t.Errorf("kubectl edit: %v, and printed:\n%s", err, output)
	}
}

func TestTheCommandsInARefusalAreSafe(t *testing.T) {
	given(t, writes.VRG())

	// A managed cluster's guard has no DRPC to read the cluster from, and prints the command that does.
	unknown := refusalWith(t, "cluster=$(kubectl", "-n", "shop", "patch", "vrg", "shop", "--type=json", "-p", flip)
	given(t, failedOver())

	known := refusalWith(t, "cluster=west", "-n", "shop", "patch", "vrg", "shop", "--type=json", "-p", flip)
	key := client.ObjectKey{Namespace: "shop", Name: "shop"}

	for _, refusal := range []string{unknown, known} {
		var before, after ramen.DRPlacementControl

		sandbox.Must(t, as(t, writes.User).update(t.Context(), failedOver()).err)
		sandbox.Must(t, sb.Hub.Get(t.Context(), key, &before))

		_, script, _ := strings.Cut(refusal, "or by hand:\n")
		script, _, _ = strings.Cut(script, "\nT")

		shell := sb.Hub.Command(t.Context(), "sh", "-ec", script)
		shell.Dir = t.TempDir()
		shell.Env = append(shell.Env, "PATH="+sb.Assets+string(os.PathListSeparator)+os.Getenv("PATH"))

		if output, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%s\n%v: %s", script, err, output)
		}

		sandbox.Must(t, sb.Hub.Get(t.Context(), key, &after))

		if after.UID == before.UID || after.Annotations[wire.AnnotationDoNotDeletePVC] != wire.True ||
			after.Spec.PreferredCluster != "west" || after.Spec.Action != "" || after.Spec.FailoverCluster != "" {
			t.Errorf("want a new DRPC on west that keeps its PVCs, got %+v", after)
		}
	}
}
