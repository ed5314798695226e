package ramenconfig_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const savedConfig = `# The hub's.
leaderElection: {leaderElect: true, leaseDuration: 15s}
volSync:
  disabled: no
multiNamespace: {featureEnabled: false}
s3StoreProfiles:
- &east
  s3ProfileName: east
  s3Bucket: 2026
  s3SecretRef: {name: s3}
  caCertificates: aGk=
- <<: *east
  s3ProfileName: west
`

func TestParseReadsWhatRamenReads(t *testing.T) {
	want := ramenconfig.Defaults()
	if err := yaml.Unmarshal([]byte(savedConfig), want); err != nil {
		t.Fatal(err)
	}

	for _, text := range []string{savedConfig, "\uFEFF" + strings.ReplaceAll(savedConfig, "\n", "\r\n"), "---\n" + savedConfig + "---\n"} {
		got, err := ramenconfig.Parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" || got.S3StoreProfiles[1].S3Bucket != "2026" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

var unreadableConfigs = map[string]string{
	"":                                   "missing or empty",
	"# nothing\n":                        "missing or empty",
	"just text":                          "line 1: the configuration must be a mapping",
	savedConfig + "volSync: {}\n":        `line 14: duplicate key "volSync"`,
	savedConfig + "---\nvolSync: {}\n":   "line 15: a second document",
	"s3StoreProfiles:\n  s3Bucket: a\n":  "line 1: s3StoreProfiles must be a list",
	"a: 1\nmaxConcurrentReconciles: '5'": "line 2: maxConcurrentReconciles must be a whole number",
	"leaderElection:\n  retryPeriod: 2":  "line 2: leaderElection.retryPeriod must be a duration",
	"volSync:\n\tdisabled: true":         "line 2: a tab",
}

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range unreadableConfigs {
		if _, err := ramenconfig.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}

	for _, text := range []string{
		strings.Repeat("#", ramenconfig.MaxBytes),
		strings.Repeat("- *east\n", 10_000),
		"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 30) + "]",
	} {
		if _, err := ramenconfig.Parse(savedConfig + text); err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%.20q: got %v, want a limit", text, err)
		}
	}
}

func TestUnknownKeys(t *testing.T) {
	source, err := ramenconfig.Read(savedConfig + "  endpoint: x\n  s3Regoin: eu\nfuture: {a: 1}\n")
	if err != nil {
		t.Fatal(err)
	}

	want := []ramenconfig.UnknownKey{
		{Name: "future"},
		{Parent: "s3StoreProfiles[1]", Name: "endpoint", Near: "s3CompatibleEndpoint"},
		{Parent: "s3StoreProfiles[1]", Name: "s3Regoin", Near: "s3Region"},
	}
	if diff := cmp.Diff(want, source.UnknownKeys()); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(savedConfig)

	for text := range unreadableConfigs {
		f.Add(text)
	}

	f.Fuzz(func(t *testing.T, text string) {
		source, err := ramenconfig.Read(text)
		if err != nil {
			if len(err.Error()) > 1000 {
				t.Errorf("the error is %d bytes long", len(err.Error()))
			}

			return
		}

		source.UnknownKeys()

		// What it was read as means the same.
		if again, err := ramenconfig.Parse(string(source.Document.JSON)); err == nil && !cmp.Equal(again, source.Config) {
			t.Errorf("%q and %s differ", text, source.Document.JSON)
		}
	})
}
