package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/writes"
)

// drlatchCheck runs the command, and returns its output, or else its error, and its exit code.
func drlatchCheck(stdin string, args ...string) (string, int) {
	var output bytes.Buffer

	command := NewCommand()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(append([]string{}, args...))
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&output)

	if exit, failed := errors.AsType[exitError](command.Execute()); failed {
		return output.String() + exit.Error(), exit.ExitCode()
	}

	return output.String(), 0
}

// inFolder makes a folder of files the working directory.
func inFolder(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())

	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func asYAML(objects ...writes.Object) string {
	documents := make([]string, len(objects))

	for i, object := range objects {
		text, _ := yaml.JSONToYAML(object)
		documents[i] = string(text)
	}

	return strings.Join(documents, "---\n")
}

func reportOf(t interface{ Fatalf(string, ...any) }, stdin string, args ...string) (report, int) {
	var parsed report

	output, code := drlatchCheck(stdin, append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(output), &parsed); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	return parsed, code
}

func (r report) places() (places []string) {
	for _, f := range r.Findings {
		places = append(places, fmt.Sprintf("%s:%d %s %s", filepath.ToSlash(f.File), f.Line, f.Outcome, f.Rule))
	}

	return places
}

func TestTheExampleInTheManualIsReal(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}

	t.Chdir("testdata")

	output, code := drlatchCheck("", "proposed", "--against", "main")
	if want := "$ drlatch check proposed --against main\n" + output + "```"; code != 1 || !strings.Contains(string(manual), want) {
		t.Errorf("exit code %d, and docs/check.md lacks:\n%s", code, want)
	}
}

func TestTheShippedSamplesPass(t *testing.T) {
	if r, code := reportOf(t, "", "../../../config/samples"); code != 0 || r.Summary.Objects == 0 {
		t.Errorf("exit code %d: %+v", code, r)
	}
}

func TestFilesAsPeopleSaveThemGiveOneVerdict(t *testing.T) {
	objects := append(writes.SoundHub(), writes.DRPC("shop", "metadata: {name: again}",
		"spec: {placementRef: {name: other}, failoverCluster: north}", writes.Annotate(wire.AnnotationAppNamespace, "again")))
	clean := asYAML(objects...)

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}

	items := strings.Trim(strings.ReplaceAll(fmt.Sprint(objects), "} {", "},{"), "[]")
	list := `{"apiVersion":"v1","kind":"List","items":[` + items + "]}"

	for name, text := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "PowerShell": wide, "JSON": list, "List": asYAML([]byte(list)),
		"comments and empty documents": "# DR\n---\n" + strings.ReplaceAll(clean, "---\n", "---\n\n--- # next\n"),
		"anchors":                      strings.ReplaceAll(clean, "  failoverCluster: north\n", "  <<: [&to {failoverCluster: north}, *to]\n"),
		"unrelated": clean + "---\napiVersion: apps/v1\nkind: Deployment\n---\nreplicas: 3\n---\n[a]\n---\ntext\n---\n" +
			"apiVersion: example.com/v1\nkind: DRPolicy\nspec: {drClusters: [a, a]}\n",
		"an object twice": clean + "---\n" + asYAML(writes.DRPolicy()),
	} {
		r, code := reportOf(t, text, "-")
		if len(r.Findings) != 2 || r.Findings[0].Rule != "target-outside-policy" || r.Summary.Objects != 6 || code != 1 {
			t.Errorf("%s: exit code %d, %+v", name, code, r)
		}
	}
}

func TestFoldersAndLines(t *testing.T) {
	inFolder(t, map[string]string{
		"dr/config.yaml": asYAML(writes.Config(writes.Profiles(writes.Profile("east", ""), writes.Profile("west", "s3Bucket: ''")),
			"metadata: {namespace: null}")),
		"dr/deep/east.YML":    "# east\n" + asYAML(writes.Secret(), writes.DRCluster("east", "spec: {cidrs: [10.0.0.0/8, x]}")),
		"dr/west.json":        writes.DRCluster("west", "spec: {s3ProfileName: gone}").String(),
		"dr/managed.yaml":     "---\nkind: RamenConfig\nramenControllerType: dr-cluster\nvolsinc: {}\n",
		"dr/README.md":        "a: [",
		"dr/.github/ci.yaml":  "a: [",
		"dr/._resources.yaml": "\x00\x05",
	})

	r, code := reportOf(t, "", "dr", "dr/west.json")
	want := []string{
		"dr/config.yaml:6 refused profile-incomplete", "dr/deep/east.YML:18 refused cidr-malformed",
		"dr/managed.yaml:4 warned unknown-key", "dr/west.json:1 warned cluster-profile-missing",
	}

	if diff := cmp.Diff(want, r.places()); diff != "" || code != 1 {
		t.Errorf("exit code %d\n%s", code, diff)
	}
}

func TestAgainst(t *testing.T) {
	wrong := writes.DRCluster("east", "spec: {cidrs: [x]}")
	hub := []writes.Object{writes.Secret(), writes.Config(writes.BothProfiles), wrong, writes.Placement("shop"), writes.DRPC("shop")}
	inFolder(t, map[string]string{
		"old.yaml": asYAML(append([]writes.Object{writes.DRPolicy(), writes.VRG()}, hub...)...),
		"new.yaml": asYAML(append([]writes.Object{writes.VRG(writes.Force, writes.Annotate(wire.AnnotationOverride, "planned"))}, hub...)...),
	})

	r, code := reportOf(t, "", "new.yaml", "--against", "old.yaml")
	want := []string{"new.yaml:6 overridden mechanism-switched", "old.yaml:1 refused policy-in-use"}

	if diff := cmp.Diff(want, r.places()); diff != "" || code != 1 {
		t.Errorf("exit code %d\n%s", code, diff)
	}

	if r, code := reportOf(t, "", "old.yaml", "--against", "old.yaml"); code != 0 || len(r.Findings) > 0 {
		t.Errorf("no change gives exit code %d and %+v", code, r)
	}
}

func TestUnreadableInputExitsWith2(t *testing.T) {
	policy := asYAML(writes.DRPolicy())

	inFolder(t, map[string]string{"two/a.yaml": "a: [", "two/b.yaml": "b:\n\tc: 1", "huge.yaml": ""})

	if err := os.Truncate("huge.yaml", 1<<30); err != nil {
		t.Fatal(err)
	}

	for _, test := range []struct{ args, stdin, want string }{
		{"", "", "nothing to check"},
		{"- -o xml", "", "unknown format"},
		{"- --sarif", "", "unknown flag"},
		{"- --against x --cluster", "", "choose one"},
		{"- --against -", "", "only once"},
		{"gone.yaml", "", "gone.yaml: "},
		{"huge.yaml", "", "larger than the limit of 256 MiB"},
		{"two", "", "b.yaml:2: a tab"},
		{"--cluster --kubeconfig=gone", "", "kubeconfig"},
		{"-", policy + policy, `<stdin>:10: duplicate key "apiVersion"`},
		{"-", strings.Replace(policy, "5m", `"{{ .Values.interval }}"`, 1), "<stdin>:9: {{ }} is an unrendered template"},
		{"-", asYAML(writes.DRPolicy(), writes.DRPolicy("spec: {schedulingInterval: 1h}")), "is also at <stdin>:1, and differs"},
		{"-", asYAML(writes.DRPolicy("metadata: null")), "no metadata.name"},
		{"-", asYAML(writes.DRPolicy("metadata: {name: 2026}")), "must be strings"},
		{"-", asYAML(writes.DRPolicy("apiVersion: null")), "no apiVersion"},
		{"-", asYAML(writes.DRPolicy("kind: null")), "no kind"},
		{"-", "[" + writes.DRPolicy().String() + "]", "a bare list"},
	} {
		if output, code := drlatchCheck(test.stdin, strings.Fields(test.args)...); code != 2 || !strings.Contains(output, test.want) {
			t.Errorf("check %s exits with %d and says %q, want 2 and %q", test.args, code, output, test.want)
		}
	}
}

func TestSARIF(t *testing.T) {
	inFolder(t, map[string]string{"my dr/east.yaml": asYAML(writes.DRCluster("east", "spec: {cidrs: ['[x](y){0}'], s3ProfileName: NoS3}"))})

	output, code := drlatchCheck("", "./my dr", "-o", "sarif")

	var log struct {
		Version string
		Runs    []struct {
			Tool    struct{ Driver struct{ Rules []any } }
			Results []any
		}
	}

	var want []any

	if err := errors.Join(json.Unmarshal([]byte(output), &log), yaml.Unmarshal([]byte(`
- ruleId: cidr-malformed
  level: error
  message:
    text: 'DRCluster "east": spec.cidrs[0]: "[x\](y){{0}}" is not a CIDR: write an address and a prefix length, such as 192.0.2.0/24'
  locations:
  - physicalLocation: {artifactLocation: {uri: my%20dr/east.yaml}, region: {startLine: 7}}
    logicalLocations: [{fullyQualifiedName: DRCluster "east"}]`), &want)); err != nil {
		t.Fatal(err)
	}

	if diff := cmp.Diff(want, log.Runs[0].Results); diff != "" || code != 1 {
		t.Errorf("exit code %d\n%s", code, diff)
	}

	if log.Version != "2.1.0" || len(log.Runs[0].Tool.Driver.Rules) != len(rules.All()) {
		t.Errorf("the log starts %.300s", output)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(asYAML(append(writes.SoundHub(), writes.Work(writes.VRG("spec: {s3Profiles: null}")))...))
	f.Add(asYAML(writes.VRG("metadata: {namespace: null}", "spec: {s3Profiles: []}"), writes.Config("a: [")))
	f.Add("kind: List\nitems:\n- {kind: RamenConfig, s3StoreProfiles: [{}]}\n- [~]\n")

	f.Fuzz(func(t *testing.T, text string) {
		if output, code := drlatchCheck(text, "-", "-o", "json"); code != exitUnreadable && !json.Valid([]byte(output)) {
			t.Errorf("exit code %d: %s", code, output)
		}
	})
}
