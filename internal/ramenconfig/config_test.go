package ramenconfig_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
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

var readableConfigs = []string{
	savedConfig,
	"\uFEFF" + strings.ReplaceAll(savedConfig, "\n", "\r\n"),
	"---\n" + savedConfig + "---\n",
	savedConfig + "volSync: {disabled: true}\n",
	savedConfig + "---\ns3StoreProfiles: []\n",
	savedConfig + "---\nnot: [even yaml\n",
}

// asRamenReads is what Ramen's hub makes of a text.
func asRamenReads(text string) (*ramen.RamenConfig, error) {
	config := ramenconfig.Defaults()

	return config, yaml.Unmarshal([]byte(text), config)
}

func TestParseReadsWhatRamenReads(t *testing.T) {
	for _, text := range readableConfigs {
		want, err := asRamenReads(text)
		if err != nil {
			t.Fatal(err)
		}

		got := parse(t, text)
		if diff := cmp.Diff(want, got.RamenConfig); diff != "" || got.S3StoreProfiles[1].S3Bucket != "2026" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestTwoThousandProfilesFit(t *testing.T) {
	text := "s3StoreProfiles:\n" + strings.Repeat(`- s3ProfileName: s3-profile-east-1
  s3Bucket: ramen-east-1
  s3Region: us-east-1
  s3CompatibleEndpoint: https://s3.example.com:9000
  s3SecretRef: {name: s3-east, namespace: ramen-system}
`, 2000)

	if got := len(parse(t, text).S3StoreProfiles); got != 2000 {
		t.Errorf("got %d profiles", got)
	}
}

var unreadableConfigs = map[string]string{
	"":                                   "missing or empty",
	"# nothing\n":                        "missing or empty",
	"just text":                          "line 1: the configuration must be a mapping",
	"---\n---\n" + savedConfig:           "line 4: Ramen reads only the first document",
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
		"a: [" + strings.Repeat("1,", 400_000) + "]",
		"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 30) + "]",
	} {
		if _, err := ramenconfig.Parse(savedConfig + text); err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%.20q: got %v, want a limit", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range slices.Concat(readableConfigs, slices.Collect(maps.Keys(unreadableConfigs))) {
		f.Add(text)
	}

	f.Fuzz(func(t *testing.T, text string) {
		config, err := ramenconfig.Parse(text)
		if err != nil {
			if len(err.Error()) > 1000 {
				t.Errorf("the error is %d bytes long", len(err.Error()))
			}

			return
		}

		if want, err := asRamenReads(text); err != nil || !cmp.Equal(want, config.RamenConfig) {
			t.Errorf("Ramen reads %q otherwise: %v", text, err)
		}

		config.Validate("ramen-system")

		if _, err := config.ForCluster("ramen-system", config.ProfileNames(), nil); err != nil {
			t.Errorf("%q cannot be shipped: %v", text, err)
		}
	})
}
