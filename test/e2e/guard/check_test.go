package guard

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/config/crd"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

func TestCheckRefusesWhatTheAPIServerRefuses(t *testing.T) {
	given(t, writes.SoundHub()...)

	for _, test := range []struct {
		object writes.Object
		// field is the one that both must name, or empty if both must admit the object.
		field string
	}{
		{writes.DRPC("shop", "metadata: {labels: {a: b}}"), ""},
		{writes.DRPC("shop", "spec: {dryrun: true}"), "spec.dryrun"},
		{writes.DRPC("shop", "spec: {action: failover}"), "spec.action"},
		{writes.DRPC("shop", "spec: {dryRun: 'no'}"), "spec.dryRun"},
		{writes.DRPC("shop", "spec: {pvcSelector: {matchLabels: {a: b}}}"), "spec.pvcSelector"},
		{writes.DRPC("shop", "metadata: {labels: {a: b c}}"), "metadata.labels"},
		{writes.DRPolicy("spec: {replicationClassSelector: {}}"), ""},
		{writes.DRPolicy("spec: {schedulingInterval: 10m}"), "spec.schedulingInterval"},
		{writes.DRPolicy("metadata: {name: new}", "spec: {schedulingInterval: 30s}"), "spec.schedulingInterval"},
		{writes.DRPolicy("metadata: {name: new}", "spec: {drClusters: [east]}"), "spec.drClusters"},
		{writes.DRCluster("east", "spec: {clusterFence: fenced}"), "spec.clusterFence"},
		{writes.VRG("spec: {pvcSelector: null}"), "spec.pvcSelector"},
	} {
		file := writeFile(t, "object.json", test.object)
		fromServer, err := sb.Hub.Command(t.Context(), sb.Assets+"/kubectl", "apply", "--dry-run=server", "-f", file).CombinedOutput()
		output, code := drlatchCheck(t, file)

		if refused := test.field != ""; (err != nil) != refused || (code == 1) != refused ||
			!strings.Contains(string(fromServer), test.field) || !strings.Contains(output, test.field) {
			t.Errorf("%s\nkubectl says: %s\ncheck exits with %d, and prints:\n%s", test.object, fromServer, code, output)
		}
	}
}

func TestCheckTakesTheClustersCRDs(t *testing.T) {
	const property = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/future"

	definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "drclusters.ramendr.openshift.io"}}
	file := writeFile(t, "east.json", writes.DRCluster("east", "spec: {s3ProfileName: NoS3, future: true}"))

	for _, step := range []struct {
		patch string
		code  int
	}{
		{`[{"op":"add","path":"` + property + `","value":{"type":"boolean"}}]`, 0},
		{`[{"op":"remove","path":"` + property + `"}]`, 1},
	} {
		sandbox.Must(t, sb.Hub.Patch(t.Context(), definition, client.RawPatch(types.JSONPatchType, []byte(step.patch))))

		if output, code := drlatchCheck(t, file); code != step.code {
			t.Errorf("after %s, check exits with %d, and prints:\n%s", step.patch, code, output)
		}
	}
}

func TestAStoredFieldIsNotRefusedByAnOlderCRD(t *testing.T) {
	given(t, writes.DRCluster("east", "spec: {s3ProfileName: NoS3, region: eu}"))

	shipped, err := crd.Files.ReadFile("ramendr.openshift.io_drclusters.yaml")
	sandbox.Must(t, err)

	older := writeFile(t, "crd.yaml", bytes.Replace(shipped, []byte(" region:"), []byte(" area:"), 1))
	file := writeFile(t, "east.json", writes.DRCluster("east", "spec: {s3ProfileName: NoS3, clusterFence: ManuallyFenced}"))

	for _, args := range [][]string{{"--crds", older}, {"--crds", older, file}} {
		output, _ := drlatchCheck(t, args...)
		if !strings.Contains(output, `warned: DRCluster "east": spec.region: unknown field`) ||
			strings.Contains(output, "has been fenced by hand") != slices.Contains(args, file) {
			t.Errorf("check %v prints:\n%s", args, output)
		}
	}
}

func TestAnAuditSeesAnIntervalAsItIsStored(t *testing.T) {
	given(t, writes.DRPC("shop", "spec: {kubeObjectProtection: {captureInterval: 1d}}",
		writes.Annotate(wire.AnnotationOverride, "from before")))

	output, code := drlatchCheck(t)
	if code != 1 || !strings.Contains(output, `spec.kubeObjectProtection.captureInterval: it does not decode`) {
		t.Errorf("check exits with %d, and prints:\n%s", code, output)
	}
}
