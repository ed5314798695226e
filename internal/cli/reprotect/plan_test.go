package reprotect

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

func TestRefusal(t *testing.T) {
	for want, change := range map[string]func(*readiness.Hub){
		"<nil>":                    func(*readiness.Hub) {},
		"being disabled":           func(h *readiness.Hub) { h.DRPCs[0].DeletionTimestamp = new(metav1.Now()) },
		"not validated":            func(h *readiness.Hub) { h.Policies[0].Status.Conditions = nil },
		"Relocate is not finished": func(h *readiness.Hub) { h.DRPCs[0].Spec.Action = ramen.ActionRelocate },
		"not clear where it runs":  func(h *readiness.Hub) { h.DRPCs[0].Annotations[wire.AnnotationLastCluster] = "west" },
		"both clusters are needed": func(h *readiness.Hub) { upstream.Lose(h, upstream.West) },
		"cannot be seen":           func(h *readiness.Hub) { h.Views[upstream.East].Status.Conditions = nil },
		"would stay unprotected":   func(h *readiness.Hub) { h.Policies[0].Status.Async.PeerClasses = nil },
	} {
		hub := upstream.Hub("shop")
		change(hub)

		if got := fmt.Sprint(refusal(hub.Applications()[0], &hub.Policies[0], false)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const oldDRPC = `
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: shop
  namespace: shop
  uid: old
  resourceVersion: "7"
  finalizers: [drpc.ramendr.openshift.io/finalizer]
  labels: {team: a}
  annotations:
    theirs: "yes"
    drlatch.io/override: once
    drplacementcontrol.ramendr.openshift.io/last-action: Failover
spec: {action: Failover, failoverCluster: east, preferredCluster: west, fromANewerRelease: 9007199254740993}
status: {phase: FailedOver}
`

const newDRPC = `apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  annotations:
    drlatch.io/policy-uid: uid-regional
    drlatch.io/replaces: old
    theirs: "yes"
  labels:
    team: a
  name: shop
  namespace: shop
spec:
  fromANewerRelease: 9007199254740993
  preferredCluster: east
`

var shop = client.ObjectKey{Namespace: "shop", Name: "shop"}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func TestTheSavedSuccessorStartsWhereTheWorkloadRuns(t *testing.T) {
	old, path := &unstructured.Unstructured{}, filepath.Join(t.TempDir(), "saved.yaml")
	must(t, yaml.Unmarshal([]byte(oldDRPC), old))

	app := upstream.Hub("shop").Applications()[0]
	app.DRPC.UID = old.GetUID()

	successor, err := successorOf(old, app, app.DRPolicy)
	must(t, err)
	must(t, save(path, successor))

	saved, err := os.ReadFile(path)
	must(t, err)

	if diff := cmp.Diff(newDRPC, string(saved)); diff != "" {
		t.Error(diff)
	}

	for _, text := range []string{newDRPC, "\uFEFF# kept\r\n---\r\n" + strings.ReplaceAll(newDRPC, "\n", "\r\n")} {
		must(t, os.WriteFile(path, []byte(text), 0o600))

		loaded, err := load(path, shop)
		must(t, err)

		if diff := cmp.Diff(successor, loaded); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnyOtherFileIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"empty":           "",
		"not YAML":        "{",
		"a user's DRPC":   oldDRPC,
		"another's":       strings.Replace(newDRPC, "name: shop", "name: blog", 1),
		"a key twice":     newDRPC + "  preferredCluster: west\n",
		"beyond the size": newDRPC + strings.Repeat("#\n", maxFileSize),
	} {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, []byte(text), 0o600))

		if _, err := load(path, shop); err == nil || !strings.Contains(err.Error(), "choose another with --file") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAManifestIsReadAsPeopleSaveIt(t *testing.T) {
	const (
		drpc      = "apiVersion: ramendr.openshift.io/v1alpha1\nkind: DRPlacementControl\nmetadata: {name: shop}\nspec: {}\n"
		placement = "apiVersion: cluster.open-cluster-management.io/v1beta1\nkind: Placement\nmetadata: {name: shop}\n"
	)

	for text, want := range map[string]string{
		drpc: "shop/shop",
		"\uFEFF---\r\n" + strings.ReplaceAll(placement+"---\n"+drpc+"---\n", "\n", "\r\n"): "shop/shop",
		placement:               "and holds 0",
		drpc + "---\n" + drpc:   "and holds 2",
		drpc + "spec: {a: b}\n": "reading",
		strings.Replace(drpc, "shop}", "shop, namespace: blog}", 1):           "and holds 0",
		strings.Replace(drpc, "shop}", "shop, annotations: {keep: true}}", 1): "expected string",
	} {
		path := filepath.Join(t.TempDir(), "drpc.yaml")
		must(t, os.WriteFile(path, []byte(text), 0o600))

		manifest, err := readManifest(path, client.ObjectKey{Namespace: "shop"}, true)

		got := fmt.Sprint(err)
		if err == nil {
			got = client.ObjectKeyFromObject(manifest).String()
		}

		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
