package explain

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drlatch/drlatch/internal/rules"
)

func drlatchExplain(args ...string) (string, error) {
	var output bytes.Buffer

	command := NewCommand()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(append([]string{}, args...))
	command.SetOut(&output)
	err := command.Execute()

	return output.String(), err
}

func TestEveryRuleIsListedAndExplained(t *testing.T) {
	list, err := drlatchExplain()
	if err != nil {
		t.Fatal(err)
	}

	for _, rule := range rules.All() {
		text, err := drlatchExplain(strings.TrimPrefix(rule.Explain(), "drlatch explain "))
		if err != nil || !strings.HasPrefix(text, rule.ID+" (docs/rules.md)\n") || !strings.Contains(text, rule.Harm) {
			t.Errorf("%s: %v\n%s", rule.ID, err, text)
		}

		if !strings.Contains(list, "  "+rule.ID+" ") {
			t.Errorf("the list lacks %s", rule.ID)
		}
	}
}

func TestEverySectionThatTheHubPointsToIsThere(t *testing.T) {
	files, _ := filepath.Glob("../../plan/*.go")
	found := 0

	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}

		for _, pointer := range regexp.MustCompile(`drlatch explain ([a-z-]+)`).FindAllSubmatch(source, -1) {
			found++

			if _, err := drlatchExplain(string(pointer[1])); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}

	if found == 0 {
		t.Fatal("the plan points to no section")
	}
}

func TestEveryReasonIsExplained(t *testing.T) {
	articles, err := readManual()
	if err != nil {
		t.Fatal(err)
	}

	files, _ := filepath.Glob("../../../api/wire/*.go")
	found := 0

	// The dr-cluster operator gives these, and drlatch only reads them.
	ofAVRG := []string{"Replicating", "HookFailed", "Uploading", "PeerClassNotFound", "KubeObjectsRestored"}

	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}

		for _, match := range regexp.MustCompile(`\bReason\w+ += "(\w+)"`).FindAllSubmatch(source, -1) {
			found++

			if reason := string(match[1]); !slices.Contains(ofAVRG, reason) {
				if _, err := explain(articles, reason); err != nil {
					t.Error(err)
				}
			}
		}
	}

	if found < 50 {
		t.Errorf("found only %d reasons in api/wire", found)
	}
}

func TestWhatIsPrinted(t *testing.T) {
	for name, test := range map[string]struct{ has, lacks string }{
		"schemelatched":  {"Condition: `PeerClassesCurrent`\n  Status: False\n  Reason: `SchemeLatched`", "StaleIdentifiers"},
		"Cleaning Up":    {"Waits for: The old site", "SettingUpVolSyncDest"},
		"override":       {"kubectl patch drcluster", "## "},
		"scheme-changed": {"Refuses another scheme", "entry-dropped"},
	} {
		if text, err := drlatchExplain(name); err != nil || !strings.Contains(text, test.has) || strings.Contains(text, test.lacks) {
			t.Errorf("%s: want %q and no %q, got %v:\n%s", name, test.has, test.lacks, err, text)
		}
	}

	for name, want := range map[string]string{"scheme-": "try scheme-ambiguous, scheme-changed", "no\nsuch": `"no\nsuch"`, "": "lists them"} {
		if text, err := drlatchExplain(name); err == nil || !strings.Contains(err.Error(), want) || text != "" {
			t.Errorf("%q: want an error with %q, got %v", name, want, err)
		}
	}
}

func TestEveryPointerInTheOutputLeadsSomewhere(t *testing.T) {
	articles, err := readManual()
	if err != nil {
		t.Fatal(err)
	}

	known := map[string]bool{}
	for _, name := range namesOf(articles) {
		known[name] = true
	}

	pointer := regexp.MustCompile(`\(drlatch explain ([^)]+)\)`)

	for _, a := range articles {
		for _, match := range pointer.FindAllStringSubmatch(withoutLinks(a.text), -1) {
			if !known[match[1]] {
				t.Errorf("%s, in %s, points to %q", a.title, a.page, match[1])
			}
		}
	}
}
