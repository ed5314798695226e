// Package ramenconfig reads and validates Ramen's configuration, and works out which S3 profiles and secrets a cluster
// needs.
package ramenconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

// MaxBytes is the most that a ConfigMap can hold.
const MaxBytes = 1 << 20

// limits are enough for 2,000 profiles. Whoever can make a ConfigMap can make the webhook read one.
var limits = yamlfile.Limits{Bytes: 2 * MaxBytes, Values: 50_000}

// ErrEmpty is returned for a text with no settings. Taking it for the defaults would withdraw every profile.
var ErrEmpty = errors.New(wire.ConfigKey + " is missing or empty")

// defaultsText is what Ramen's hub lays under its ConfigMap when it starts.
const defaultsText = `
apiVersion: ramendr.openshift.io/v1alpha1
kind: RamenConfig
health: {healthProbeBindAddress: ":8081"}
metrics: {bindAddress: "0.0.0.0:9289"}
leaderElection: {leaderElect: true, resourceName: hub.ramendr.openshift.io}
maxConcurrentReconciles: 50
drClusterOperator: {deploymentAutomationEnabled: true, s3SecretDistributionEnabled: true}
kubeObjectProtection: {veleroNamespaceName: velero}
multiNamespace: {FeatureEnabled: true, volsyncSupported: true}
ramenOpsNamespace: ramen-ops
retainNamespaceSCCAcrossPeers: true
volSync: {destinationCopyMethod: Direct}
volumeUnprotectionEnabled: true
`

// The defaults in the two forms that a Config has. Neither is ever changed.
var (
	defaultSettings = mustDecode[ramen.RamenConfig](defaultsText)
	defaultFields   = mustDecode[map[string]any](defaultsText)
)

func mustDecode[T any](text string) (value T) {
	utilruntime.Must(yaml.Unmarshal([]byte(text), &value))

	return value
}

// Defaults returns what Ramen assumes for each key that the configuration leaves out.
func Defaults() *ramen.RamenConfig {
	return defaultSettings.DeepCopy()
}

// Config is a parsed RamenConfig. It is never changed once read, so it may be shared.
type Config struct {
	// RamenConfig holds the settings, over the defaults.
	*ramen.RamenConfig

	// fields are the keys as the user wrote them, those that Ramen's types lack included.
	fields map[string]any
	// profiles is the place in S3StoreProfiles of the first profile of each name, which is the one that Ramen uses.
	profiles map[string]int
	outline  *yamlfile.Outline
}

// Parse reads the text of a ConfigMap's wire.ConfigKey as Ramen does. Its error is ErrEmpty, or wraps a
// *yamlfile.Error. What can be read and is wrong is for Validate to say.
func Parse(text string) (*Config, error) {
	config, fault := parse([]byte(text))

	switch {
	case fault != nil:
		return nil, fmt.Errorf("%s: %w", wire.ConfigKey, fault)
	case config.fields == nil:
		return nil, ErrEmpty
	default:
		return config, nil
	}
}

func parse(text []byte) (*Config, *yamlfile.Error) {
	if len(text) > MaxBytes {
		return nil, &yamlfile.Error{Cause: fmt.Sprintf("larger than the limit of %d MiB", MaxBytes>>20)}
	}

	outline, fault := yamlfile.NewOutline(text, limits)
	if fault != nil {
		return nil, fault
	}

	var document any
	if err := yaml.Unmarshal(text, &document, keepNumbers); err != nil {
		return nil, yamlfile.Explain(text, err)
	}

	c := &Config{RamenConfig: Defaults(), profiles: map[string]int{}, outline: outline}

	// This is Ramen's own call. It reads the first document alone, the last of a repeated key, a key in any case, and a
	// number where a string belongs.
	if err := yaml.Unmarshal(text, c.RamenConfig); err != nil {
		return nil, misfit(document, outline, err)
	}

	if document == nil && len(outline.Ignored) > 0 {
		return nil, &yamlfile.Error{
			Line:  outline.Ignored[0].Line,
			Cause: "Ramen reads only the first document, which is empty: remove the lines of --- above this one",
		}
	}

	c.fields, _ = document.(map[string]any)

	for index, profile := range slices.Backward(c.S3StoreProfiles) {
		c.profiles[profile.S3ProfileName] = index
	}

	return c, nil
}

// keepNumbers spares a large whole number the trip through a float.
func keepNumbers(decoder *json.Decoder) *json.Decoder {
	decoder.UseNumber()

	return decoder
}

// Profile returns the profile of that name. A nil Config has none.
func (c *Config) Profile(name string) (ramen.S3StoreProfile, bool) {
	if c == nil {
		return ramen.S3StoreProfile{}, false
	}

	index, found := c.profiles[name]
	if !found {
		return ramen.S3StoreProfile{}, false
	}

	return c.S3StoreProfiles[index], true
}

// ProfileNames returns the names of the profiles, sorted. A nil Config has none.
func (c *Config) ProfileNames() []string {
	if c == nil {
		return nil
	}

	return slices.Sorted(maps.Keys(c.profiles))
}

// Line returns the line in the text of a path such as "s3StoreProfiles[1].s3Bucket", or else of its nearest parent.
func (c *Config) Line(path string) int {
	return c.outline.Line(path, 0)
}
