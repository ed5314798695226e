package ramenconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
)

// Document is a RamenConfig together with the keys that our types lack. It is never changed once read.
type Document struct {
	Config *ramen.RamenConfig

	fields   map[string]any
	profiles map[string]map[string]any
}

// ReadDocument is Parse for a config that will be written out again.
func ReadDocument(text string) (*Document, error) {
	source, err := Read(text)
	if err != nil {
		return nil, err
	}
	config := source.Config
	if err := checkNamespaces(config); err != nil {
		return nil, err
	}
	d := &Document{Config: config, profiles: map[string]map[string]any{}}
	decoder := json.NewDecoder(bytes.NewReader(source.Document.JSON))
	decoder.UseNumber()
	if err := decoder.Decode(&d.fields); err != nil {
		return nil, fmt.Errorf("%s: %w", wire.ConfigKey, err)
	}

	entries, _ := take(d.fields, "s3StoreProfiles").([]any)
	if len(entries) != len(config.S3StoreProfiles) {
		return nil, fmt.Errorf("%s: s3StoreProfiles is given more than once", wire.ConfigKey)
	}
	// Backwards, so that of two profiles with one name the first stands, as it does for Ramen.
	for i, profile := range slices.Backward(config.S3StoreProfiles) {
		d.profiles[profile.S3ProfileName], _ = entries[i].(map[string]any)
	}
	return d, nil
}

// checkNamespaces keeps a slip out of the cluster's work, from which a Namespace is never removed.
func checkNamespaces(config *ramen.RamenConfig) error {
	for _, setting := range []struct{ key, value string }{
		{"drClusterOperator.namespaceName", config.DrClusterOperator.NamespaceName},
		{"kubeObjectProtection.veleroNamespaceName", config.KubeObjectProtection.VeleroNamespaceName},
		{"ramenOpsNamespace", config.RamenOpsNamespace},
	} {
		if setting.value != "" && len(validation.IsDNS1123Label(setting.value)) > 0 {
			return fmt.Errorf("%s: %s is %.70q, which cannot name a namespace", wire.ConfigKey, setting.key, setting.value)
		}
	}
	return nil
}

// take removes a key and returns its value. Ramen's parser ignores the case of keys, so a list spelt
// S3StoreProfiles must not slip through as an unknown key with every profile in it.
func take(fields map[string]any, key string) any {
	var value any
	for _, spelling := range slices.Sorted(maps.Keys(fields)) {
		if strings.EqualFold(spelling, key) {
			value = fields[spelling]
			delete(fields, spelling)
		}
	}
	return value
}

// takeMap is take for a nested map, which it copies so that the caller may change it.
func takeMap(fields map[string]any, key string) map[string]any {
	nested, _ := take(fields, key).(map[string]any)
	clone := map[string]any{}
	maps.Copy(clone, nested)
	return clone
}

// Profile returns the profile of that name. A nil Document has none.
func (d *Document) Profile(name string) (ramen.S3StoreProfile, bool) {
	if d != nil {
		for _, profile := range d.Config.S3StoreProfiles {
			if profile.S3ProfileName == name {
				return profile, true
			}
		}
	}
	return ramen.S3StoreProfile{}, false
}

// ProfileNames returns the names of the profiles, sorted. A nil Document has none.
func (d *Document) ProfileNames() []string {
	if d == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(d.profiles))
}

// ForCluster turns the hub's config into a managed cluster's, with only the named profiles. One that the hub's
// config has lost is kept as it was last shipped, if it was.
func (d *Document) ForCluster(ramenNamespace string, profiles []string, shipped *Document) (string, error) {
	fields := map[string]any{}
	maps.Copy(fields, d.fields)

	election := takeMap(fields, "leaderElection")
	take(election, "resourceName")
	election["resourceName"] = wire.ClusterLease
	fields["leaderElection"] = election
	take(fields, "ramenControllerType")
	fields["ramenControllerType"] = ramen.DRClusterType

	var entries []map[string]any
	for _, name := range Union(profiles) {
		if profile, ok := d.Profile(name); ok {
			entries = append(entries, d.entryForCluster(profile, ramenNamespace))
		} else if _, ok := shipped.Profile(name); ok {
			entries = append(entries, shipped.profiles[name])
		}
	}
	if len(entries) > 0 {
		fields["s3StoreProfiles"] = entries
	}

	text, err := yaml.Marshal(fields)
	if err != nil {
		return "", fmt.Errorf("writing a managed cluster's %s: %w", wire.ConfigKey, err)
	}
	return string(text), nil
}

// entryForCluster points the profile at the namespace that its secret is delivered to. The dr-cluster operator
// takes an explicit namespace verbatim, and would look for the hub's.
func (d *Document) entryForCluster(profile ramen.S3StoreProfile, ramenNamespace string) map[string]any {
	entry := d.profiles[profile.S3ProfileName]
	if !d.Config.DrClusterOperator.S3SecretDistributionEnabled || profile.S3SecretRef.Namespace != ramenNamespace {
		return entry
	}
	entry = maps.Clone(entry)
	ref := takeMap(entry, "s3SecretRef")
	take(ref, "namespace")
	ref["namespace"] = OperatorNamespace(d.Config, ramenNamespace)
	entry["s3SecretRef"] = ref
	return entry
}

// Shipped returns the config that a work wire.ClusterWork delivers, or nil if it holds none that can be read. If the
// operator's namespace was changed there are several, and the last is the current one. The work may be nil.
func Shipped(work *workv1.ManifestWork) *Document {
	if work == nil {
		return nil
	}
	for _, manifest := range slices.Backward(work.Spec.Workload.Manifests) {
		var configMap corev1.ConfigMap
		if json.Unmarshal(manifest.Raw, &configMap) == nil && configMap.Kind == "ConfigMap" && configMap.Name == wire.ClusterConfigMap {
			document, _ := ReadDocument(configMap.Data[wire.ConfigKey])
			return document
		}
	}
	return nil
}
