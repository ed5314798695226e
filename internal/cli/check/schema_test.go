package check

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/crdschema"
	"github.com/drlatch/drlatch/test/writes"
)

// app is a DRPC whose spec ends on line 9, so that a test can add lines from 10 on.
const app = `apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: wiki
  namespace: wiki
spec:
  drPolicyRef: {name: regional}
  placementRef: {kind: Placement, name: wiki}
  pvcSelector: {}
`

const policyHead = "apiVersion: ramendr.openshift.io/v1alpha1\nkind: DRPolicy\nmetadata: {name: nightly}\nspec:\n"

// expectation is one input, each finding as "LINE OUTCOME RULE FIELD", and a part of their messages.
type expectation struct {
	text, message string
	want          []string
}

// check judges the text beside a sound hub.
func (e expectation) check(t *testing.T, args ...string) {
	t.Helper()

	r, code := reportOf(t, e.text, append([]string{"-", "hub.yaml"}, args...)...)

	var got, said []string

	for _, f := range r.Findings {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%d %s %s %s", f.Line, f.Outcome, f.Rule, f.Field)))
		said = append(said, f.Message+"\n")
	}

	messages := strings.Join(said, "")

	refused := strings.Contains(strings.Join(e.want, ""), "refused")
	if diff := cmp.Diff(e.want, got); diff != "" || !strings.Contains(messages, e.message) || refused != (code == exitRefused) {
		t.Errorf("exit code %d, saying\n%swant %q\n%s", code, messages, e.message, diff)
	}
}

func besideSoundHub(t *testing.T, files map[string]string) {
	t.Helper()

	files["hub.yaml"] = asYAML(append(writes.SoundHub(), writes.Placement("wiki"))...)
	inFolder(t, files)
}

func TestWhatTheAPIServerRefuses(t *testing.T) {
	besideSoundHub(t, map[string]string{})

	for name, test := range map[string]expectation{
		"sound":                {text: app},
		"a null, and a status": {text: app + "  action:\nstatus: {phase: Deployed}\n"},
		"a generated name":     {text: strings.Replace(app, "  name: wiki", "  generateName: wiki-", 1)},
		"an enum":              {app + "  action: relocate\n", `"Failover", "Relocate"`, []string{"10 refused schema-invalid spec.action"}},
		"a type":               {app + "  dryRun: 'true'\n", "must be of type boolean", []string{"10 refused schema-invalid spec.dryRun"}},
		"a required field": {
			strings.Replace(app, "  pvcSelector: {}\n", "", 1), "Required", []string{"6 refused schema-invalid spec.pvcSelector"},
		},
		"a misspelt dryRun": {
			app + "  action: Failover\n  failoverCluster: west\n  dryrun: true\n", `did you mean "dryRun"?`,
			[]string{"12 refused unknown-field spec.dryrun"},
		},
		"a misspelt key of metadata": {
			strings.Replace(app, "spec:", "  anotations: {}\nspec:", 1), "", []string{"6 refused unknown-field metadata.anotations"},
		},
		"a name": {
			strings.Replace(app, "name: wiki", "name: My_Wiki", 1), "RFC 1123", []string{"4 refused schema-invalid metadata.name"},
		},
		"a pattern and a CEL rule": {
			policyHead + "  drClusters: [east]\n  schedulingInterval: 90s\n", "requires a list of 2",
			[]string{"5 refused schema-invalid spec.drClusters", "6 refused schema-invalid spec.schedulingInterval"},
		},
		"a duration that only the API server reads": {
			app + "  kubeObjectProtection:\n    captureInterval: 2d\n", `"2d": write it in hours`,
			[]string{"11 refused malformed spec.kubeObjectProtection.captureInterval"},
		},
		"a version": {strings.Replace(app, "v1alpha1", "v1", 1), "write v1alpha1", []string{"1 refused unknown-kind apiVersion"}},
		"a kind that no rule reads": {
			"apiVersion: ramendr.openshift.io/v1alpha1\nkind: MaintenanceMode\nmetadata: {name: m}\n" +
				"spec:\n  storageProvisioner: p\n  modes:\n  - Failover\n  - Sideways\n",
			"", []string{"8 refused schema-invalid spec.modes[1]"},
		},
		"a key beside a ConfigMap's data": {
			asYAML(writes.Config("volSync: {}", writes.OnCluster, "{spec: {}}")), "", []string{"8 refused unknown-field spec"},
		},
		"a VRG in a work": {
			writes.Work(writes.VRG("spec: {dryrun: true}")).String(), "shows on the managed cluster", []string{"1 warned unknown-field spec.dryrun"},
		},
	} {
		t.Run(name, func(t *testing.T) { test.check(t) })
	}
}

func TestTheSchemaOfAnUpdate(t *testing.T) {
	const sound = policyHead + "  drClusters: [east, west]\n  schedulingInterval: 5m\n"

	for name, test := range map[string]struct {
		old string
		expectation
	}{
		"an immutable field": {sound, expectation{
			strings.Replace(sound, "5m", "10m", 1), "is immutable", []string{"6 refused schema-invalid spec.schedulingInterval"},
		}},
		"a default that is spelt out": {sound, expectation{text: sound + "  replicationClassSelector: {}\n"}},
		"a wrong value that was there": {app + "  action: relocate\n", expectation{
			app + "  action: relocate\n", "it was so before", []string{"10 warned schema-invalid spec.action"},
		}},
		"an unknown field that was there": {app + "  dryrun: true\n", expectation{
			app + "  dryrun: true\n", "", []string{"10 refused unknown-field spec.dryrun"},
		}},
		"mending what was never stored": {strings.Replace(app, "pvcSelector: {}", "pvcSelector: all", 1), expectation{text: app}},
	} {
		t.Run(name, func(t *testing.T) {
			besideSoundHub(t, map[string]string{"old.yaml": test.old})
			test.check(t, "--against", "old.yaml", "--against", "hub.yaml")
		})
	}
}

func TestTheCRDsOfANewerRamen(t *testing.T) {
	shipped, err := os.ReadFile("../../../config/crd/ramendr.openshift.io_drplacementcontrols.yaml")
	if err != nil {
		t.Fatal(err)
	}

	newer := strings.Replace(string(shipped), "              action:\n", "              future: {type: boolean}\n              action:\n", 1)
	besideSoundHub(t, map[string]string{
		"crds/drpc.yaml": newer, "crds/kustomization.yaml": "resources: [drpc.yaml]",
		"broken.yaml": strings.Replace(newer, "{type: boolean}", "{}", 1),
	})

	expectation{app + "  future: true\n", "", []string{"10 refused unknown-field spec.future"}}.check(t)
	expectation{text: app + "  future: true\n"}.check(t, "--crds", "crds")
	expectation{app + "  future: 3\n", "boolean", []string{"10 refused schema-invalid spec.future"}}.check(t, "--crds", "crds")

	for path, want := range map[string]string{"hub.yaml": "no CustomResourceDefinition", "broken.yaml": "properties[future].type"} {
		if output, code := drlatchCheck(app, "-", "--crds", path); code != exitUnreadable || !strings.Contains(output, want) {
			t.Errorf("--crds %s exits with %d and says %q, want %q", path, code, output, want)
		}
	}
}

// inPolicy puts an object in an OCM Policy, from line 15 on.
func inPolicy(compliance, object string) string {
	const indentation = "            "

	return `apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {name: protect, namespace: governance}
spec:
  disabled: false
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata: {name: protect}
      spec:
        object-templates:
        - complianceType: ` + compliance + `
          objectDefinition:
` + indentation + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n"+indentation) + "\n"
}

func TestNothingIsSkippedInSilence(t *testing.T) {
	besideSoundHub(t, map[string]string{})

	const definition = "14 warned not-checked spec.policy-templates[0].objectDefinition.spec.object-templates[0].objectDefinition"

	ofKind := func(kind string) string { return strings.Replace(app, "DRPlacementControl", kind, 1) }
	clusterConfig := func(text string) string { return inPolicy("musthave", asYAML(writes.Config(text, writes.OnCluster))) }

	for name, test := range map[string]expectation{
		"a kind for profiles": {ofKind("S3StoreProfile"), "in the ConfigMap", []string{"2 refused unknown-kind kind"}},
		"a short name":        {ofKind("DRPC"), "DRPlacementControl", []string{"2 refused unknown-kind kind"}},
		"a kind with no CRD":  {ofKind("ReplicationGroupSource"), "--crds", []string{"2 warned not-checked kind"}},
		"a misspelt group":    {strings.Replace(app, "openshift.io", "io", 1), "did you mean", []string{"1 warned not-checked apiVersion"}},
		"a ConfigMap's name": {
			asYAML(writes.Config("a: 1", "metadata: {name: ramen}")), wire.HubConfigMap,
			[]string{"6 warned config-misnamed metadata.name"},
		},
		"a ConfigMap's kind": {asYAML(writes.Config("a: 1", "kind: configmap")), "kind: ConfigMap", []string{"4 warned config-misnamed kind"}},
		"an object past the limit": {
			app + "  protectedNamespaces: [" + strings.Repeat("1,", crdschema.MaxValues) + "]", "more than 30000 values",
			[]string{"1 warned not-checked", "10 refused malformed spec.protectedNamespaces[0]"},
		},
		"lists in lists": {
			strings.Repeat(`{"kind":"List","items":[`, 4) + writes.DRPolicy().String() + strings.Repeat("]}", 4), "",
			[]string{"1 warned not-checked items[0]"},
		},
		"any other ConfigMap": {text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {a: b}}"},
		"an owner of Ramen's": {
			text: "{apiVersion: v1, kind: Pod, metadata: {ownerReferences: [{apiVersion: ramendr.openshift.io/v1alpha1, kind: X}]}}",
		},
		"sound, in a Policy":    {text: inPolicy("musthave", app)},
		"a config for each":     {text: clusterConfig("ramenOpsNamespace: a") + "---\n" + clusterConfig("ramenOpsNamespace: b")},
		"a schema, in a Policy": {inPolicy("mustonlyhave", app+"  dryrun: true"), "", []string{"24 refused unknown-field spec.dryrun"}},
		"a rule, in a Policy": {
			inPolicy("musthave", policyHead+"  drClusters:\n  - north\n  - north\n  schedulingInterval: 5m"), "north",
			[]string{"20 warned cluster-missing spec.drClusters[0]", "21 refused cluster-twice spec.drClusters[1]"},
		},
		"a patch, in a Policy": {
			inPolicy("musthave", strings.Replace(app, "  pvcSelector: {}\n", "", 1)), "cannot create",
			[]string{"20 warned schema-invalid spec.pvcSelector"},
		},
		"a template, in a Policy": {inPolicy("musthave", app+"  action: '{{hub .Action hub}}'"), "template", []string{definition}},
		"a removal, in a Policy":  {inPolicy("mustnothave", app), "removes", []string{definition}},
		"no name, in a Policy": {
			inPolicy("musthave", "{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy}"), "name", []string{definition},
		},
		"raw templates": {
			fmt.Sprintf("apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\nspec:\n  object-templates-raw: %q", app),
			"template", []string{"4 warned not-checked spec.object-templates-raw"},
		},
		"a config in a work": {
			asYAML(writes.Work(writes.Config("a: 1", writes.OnCluster))), "ManifestWork",
			[]string{"13 warned not-checked spec.workload.manifests[1]"},
		},
		"another wrapper": {
			"apiVersion: template.openshift.io/v1\nkind: Template\nobjects:\n- " + writes.DRPolicy().String(),
			`"Template"`, []string{"4 warned not-checked objects[0]"},
		},
		"a config behind an empty document": {
			asYAML(writes.Config("---\n# ours\n---\n"+writes.BothProfiles, writes.OnCluster)), "only the first document",
			[]string{"7 refused config-unreadable data[ramen_manager_config.yaml]"},
		},
	} {
		t.Run(name, func(t *testing.T) { test.check(t) })
	}
}

func TestInputWithNothingToCheck(t *testing.T) {
	inFolder(t, map[string]string{"empty/README.md": "", "comments.yaml": "# later\n---\n", "app.yaml": app})

	for _, test := range []struct {
		args, stdin, want string
		code              int
	}{
		{"-", "", "did the command before the pipe fail?", exitUnreadable},
		{"- app.yaml", "---\n# nothing\n", "holds no document", exitUnreadable},
		{"empty comments.yaml", "", "no YAML or JSON document in empty, comments.yaml", exitUnreadable},
		{"app.yaml comments.yaml --against empty", "", "1 object checked", 0},
		{"-", "{apiVersion: apps/v1, kind: Deployment}\n---\n{apiVersion: v1, kind: Secret}", "nothing that drlatch guards in 2 documents", 0},
		{"-", "{apiVersion: v1, kind: List, items: []}", "nothing that drlatch guards", 0},
	} {
		if output, code := drlatchCheck(test.stdin, strings.Fields(test.args)...); code != test.code || !strings.Contains(output, test.want) {
			t.Errorf("check %s exits with %d and says %q, want %d and %q", test.args, code, output, test.code, test.want)
		}
	}
}

func TestEffects(t *testing.T) {
	const (
		failover = "spec: {action: Failover, failoverCluster: west}"
		dryRun   = "spec: {action: Failover, failoverCluster: west, dryRun: true}"
		fenced   = "spec: {clusterFence: Fenced}"
	)

	shop := func(patches ...string) string { return asYAML(writes.DRPC("shop", patches...)) }
	east := func(patches ...string) string { return asYAML(writes.DRCluster("east", patches...)) }
	both := func(a, b string) string { return a + "---\n" + b }

	for _, test := range []struct{ old, proposed, want string }{
		{shop(failover), shop(failover, "metadata: {labels: {a: b}}"), ""},
		{shop(), shop("spec: {preferredCluster: west}"), ""},
		{shop(), shop(failover), "<stdin>:7 fails shop over to west"},
		{shop(), shop(failover, "spec: {dryrun: true}"), "<stdin>:7 fails shop over to west"},
		{shop(), shop("spec: {action: Failover}"), "<stdin>:7 fails shop over to its peer"},
		{shop(failover), shop(failover, "spec: {failoverCluster: east}"), "<stdin>:7 fails shop over to east"},
		{shop(failover), shop("spec: {action: Relocate}"), "<stdin>:7 relocates shop to east"},
		{shop(), shop("spec: {action: Relocate}"), "<stdin>:7 relocates shop to east, unless it runs there already"},
		{shop(failover), shop(), "<stdin>:6 withdraws the action Failover from shop: one that has finished is not undone"},
		{shop(), shop(dryRun), "<stdin>:10 tests a failover of shop to west"},
		{shop(dryRun), shop(failover), "<stdin>:7 fails shop over to west: the test becomes real"},
		{shop(dryRun), shop(), "<stdin>:6 ends the test failover of shop"},
		{east(), both(east(), shop()), "<stdin>:8 enables DR for shop under DRPolicy regional"},
		{both(shop(), asYAML(writes.DRPC("blog"))), shop(), "old.yaml:15 disables DR for blog"},
		{both(asYAML(writes.Placement("shop")), shop()), shop(), "old.yaml:1 disables DR for shop"},
		{both(inPolicy("musthave", app), shop()), shop(), ""},
		{
			shop(), shop("metadata: {name: store}"),
			"<stdin>:4 renames a DRPC, which syncs it again in full: DR is disabled for shop, and enabled for store",
		},
		{east(), east(fenced), "<stdin>:6 fences east, which cuts it off from its storage"},
		{east(fenced), east("spec: {clusterFence: Unfenced}"), "<stdin>:6 unfences east"},
		{east(), east("spec: {s3ProfileName: north}"), "<stdin>:6 moves east and its applications from S3 profile east to north"},
		{both(east(), shop()), shop(), "old.yaml:1 retires east"},
		{writes.VRG().String(), writes.VRG(writes.Demote).String(), "<stdin>:1 makes the volumes of shop secondary"},
	} {
		inFolder(t, map[string]string{"old.yaml": test.old})

		var got []string

		r, _ := reportOf(t, test.proposed, "-", "--against", "old.yaml")
		for _, e := range r.Effects {
			got = append(got, fmt.Sprintf("%s:%d %s", e.File, e.Line, e.Message))
		}

		if strings.Join(got, "; ") != test.want {
			t.Errorf("from\n%sto\n%sgot %q, want %q", test.old, test.proposed, got, test.want)
		}
	}
}

func TestEveryFormatShowsAnEffect(t *testing.T) {
	inFolder(t, map[string]string{"old.yaml": app})

	for format := range formats {
		output, code := drlatchCheck(app+"  action: Failover\n  failoverCluster: west\n", "-", "--against", "old.yaml", "-o", format)
		if code != 0 || !strings.Contains(output, "fails wiki over to west") || format != "text" && !json.Valid([]byte(output)) {
			t.Errorf("%s: exit code %d:\n%s", format, code, output)
		}
	}
}
