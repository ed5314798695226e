package metrics_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

const (
	rulesPath = "../../config/prometheus/alerts.yaml"
	docsPath  = "../../docs/monitoring.md"
)

var metricName = regexp.MustCompile(`\b(?:ramen|drlatch)_[a-z0-9_]+`)

func readRules(t *testing.T, into any) {
	t.Helper()

	var resource struct{ Spec json.RawMessage }
	must(t, yaml.Unmarshal([]byte(read(t, rulesPath)), &resource))
	must(t, json.Unmarshal(resource.Spec, into))
}

// promtool runs in a folder that holds the files.
func promtool(t *testing.T, files map[string]string, args ...string) {
	t.Helper()

	program, err := exec.LookPath("promtool")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("promtool is not on PATH; it comes with Prometheus")
	}

	must(t, err)

	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()

	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600))
	}

	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", args, err, out)
	}
}

func TestAlertsFireAsTheirTestsSay(t *testing.T) {
	var rules json.RawMessage
	readRules(t, &rules)

	files := map[string]string{"rules.yaml": string(rules), "tests.yaml": read(t, "testdata/alerts.yaml")}
	promtool(t, files, "check", "rules", "rules.yaml")
	promtool(t, files, "test", "rules", "tests.yaml")
}

func TestEveryAlertHasATestAndARunbookEntry(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	readRules(t, &rules)
	tests, alerts := read(t, "testdata/alerts.yaml"), sets.New[string]()

	for _, group := range rules.Groups {
		for _, rule := range group.Rules {
			if rule.Alert == "" {
				continue
			}

			alerts.Insert(rule.Alert)

			if url := rule.Annotations["runbook_url"]; !strings.HasSuffix(url, "/docs/monitoring.md#"+strings.ToLower(rule.Alert)) {
				t.Errorf("%s points to %q", rule.Alert, url)
			}

			if !strings.Contains(tests, `{alertname="`+rule.Alert+`"`) {
				t.Errorf("no test makes %s fire", rule.Alert)
			}
		}
	}

	var entries []string
	for _, heading := range regexp.MustCompile(`(?m)^### (\w+)\n\n\w`).FindAllStringSubmatch(read(t, docsPath), -1) {
		entries = append(entries, heading[1])
	}

	slices.Sort(entries)

	if diff := cmp.Diff(sets.List(alerts), entries); diff != "" {
		t.Errorf("(-alerts +runbook entries):\n%s", diff)
	}
}

func TestTheDocsListEveryMetricAndTheRulesReadNoOther(t *testing.T) {
	series, err := scrape(sampleHub(t).Build())
	must(t, err)

	exported := sets.New(metricName.FindAllString(series, -1)...)

	documented := sets.New(metricName.FindAllString(read(t, docsPath), -1)...)
	if missing := exported.Difference(documented); len(missing) > 0 {
		t.Errorf("the docs lack %v", sets.List(missing))
	}

	if missing := sets.New(metricName.FindAllString(read(t, rulesPath), -1)...).Difference(documented); len(missing) > 0 {
		t.Errorf("the rules read %v, which the docs lack", sets.List(missing))
	}

	// The other components' collectors are private to them, so their names are looked up in their source.
	source := sourceOf(t, "../../webhooks") + sourceOf(t, "../../controllers")
	for name := range documented.Difference(exported) {
		if !strings.Contains(source, `"`+strings.TrimPrefix(name, "drlatch_quota_")+`"`) {
			t.Errorf("the docs list %s, which nothing exports", name)
		}
	}
}

func sourceOf(t *testing.T, dir string) string {
	t.Helper()

	var source strings.Builder

	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			source.WriteString(read(t, path))
		}

		return err
	}))

	return source.String()
}
