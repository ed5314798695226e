package ramenconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
)

const profilesKey = "s3StoreProfiles"

// ForCluster turns the hub's config into a managed cluster's, with only the named profiles. One that the hub's
// config has lost is kept as it was last shipped, if it was.
//
// The defaults are spelt out. The dr-cluster operator writes them into its ConfigMap only when it starts, the work agent
// reverts that, and from then on the operator takes a missing key for false or empty.
func (c *Config) ForCluster(ramenNamespace string, profiles []string, shipped *Config) (string, error) {
	fields := withDefaults(c.fields, defaultFields)

	election := takeMap(fields, "leaderElection")
	take(election, "resourceName")
	election["resourceName"] = wire.ClusterLease
	fields["leaderElection"] = election

	take(fields, "ramenControllerType")
	fields["ramenControllerType"] = ramen.DRClusterType

	var entries []map[string]any

	for _, name := range Union(profiles) {
		if profile, ok := c.Profile(name); ok {
			entries = append(entries, c.entryForCluster(profile, ramenNamespace))
		} else if _, ok := shipped.Profile(name); ok {
			entries = append(entries, shipped.entry(name))
		}
	}

	take(fields, profilesKey)

	if len(entries) > 0 {
		fields[profilesKey] = entries
	}

	text, err := yaml.Marshal(fields)
	if err != nil {
		return "", fmt.Errorf("writing a managed cluster's %s: %w", wire.ConfigKey, err)
	}

	return string(text), nil
}

// withDefaults returns a copy of fields that also has each default which they leave out or set to null.
func withDefaults(fields, defaults map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, fields)

	for key, value := range defaults {
		// Ramen reads the spellings of one key in sorted order, so a default under the first yields to all the others.
		if own := spellings(fields, key); len(own) > 0 {
			key = own[0]
		}

		if nestedDefaults, isMap := value.(map[string]any); isMap {
			nested, _ := merged[key].(map[string]any)
			merged[key] = withDefaults(nested, nestedDefaults)
		} else if merged[key] == nil {
			merged[key] = value
		}
	}

	return merged
}

// spellings returns, sorted, the keys that Ramen takes for the given one. Its decoder ignores case, so a list spelt
// S3StoreProfiles must not slip through as an unknown key with every profile in it.
func spellings(fields map[string]any, key string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(spelling string) bool { return !strings.EqualFold(spelling, key) })
}

// take removes a key in all its spellings, and returns the value of the last.
func take(fields map[string]any, key string) any {
	var value any

	for _, spelling := range spellings(fields, key) {
		value = fields[spelling]
		delete(fields, spelling)
	}

	return value
}

// takeMap is take for a nested map, which it copies so that the caller may change it.
func takeMap(fields map[string]any, key string) map[string]any {
	merged := map[string]any{}

	for _, spelling := range spellings(fields, key) {
		nested, _ := fields[spelling].(map[string]any)
		maps.Copy(merged, nested)
		delete(fields, spelling)
	}

	return merged
}

// entry returns a profile that the config has, as the user wrote it.
func (c *Config) entry(name string) map[string]any {
	entries, _ := take(maps.Clone(c.fields), profilesKey).([]any)
	entry, _ := entries[c.profiles[name]].(map[string]any)

	return entry
}

// entryForCluster points the profile at the namespace that its secret is delivered to. The dr-cluster operator
// takes an explicit namespace verbatim, and would look for the hub's.
func (c *Config) entryForCluster(profile ramen.S3StoreProfile, ramenNamespace string) map[string]any {
	entry := c.entry(profile.S3ProfileName)
	if entry == nil || !c.DrClusterOperator.S3SecretDistributionEnabled || profile.S3SecretRef.Namespace != ramenNamespace {
		return entry
	}

	entry = maps.Clone(entry)
	ref := takeMap(entry, "s3SecretRef")
	take(ref, "namespace")
	ref["namespace"] = OperatorNamespace(c.RamenConfig, ramenNamespace)
	entry["s3SecretRef"] = ref

	return entry
}

// Shipped returns the config that a work wire.ClusterWork delivers, or nil if it holds none that can be read. If the
// operator's namespace was changed there are several, and the last is the current one. The work may be nil.
func Shipped(work *workv1.ManifestWork) *Config {
	if work == nil {
		return nil
	}

	for _, manifest := range slices.Backward(work.Spec.Workload.Manifests) {
		var configMap corev1.ConfigMap
		if json.Unmarshal(manifest.Raw, &configMap) == nil && configMap.Kind == "ConfigMap" && configMap.Name == wire.ClusterConfigMap {
			config, _ := Parse(configMap.Data[wire.ConfigKey])

			return config
		}
	}

	return nil
}
