package gather

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const (
	redacted = "REDACTED"
	// shortestSecret keeps a value such as "1" from being struck out of everything.
	shortestSecret = 5
)

// The parser's own words could quote a key that was pasted into the text.
var errUnreadableConfig = errors.New("it cannot be parsed: see drlatch check --cluster")

// openKinds are kept whole inside a work, a view or a Policy. Any other keeps just its name: a Recipe's hooks and a
// ConfigurationPolicy's templates can hold passwords as well as a Secret can.
var openKinds = []string{
	wire.KindVRG, "DRClusterConfig", "MaintenanceMode", "NetworkFence", "NetworkFenceClass", "Namespace", "ConfigMap",
	"PersistentVolumeClaim", "StorageClass", "VolumeSnapshotClass", "VolumeGroupSnapshotClass", "VolumeReplicationClass",
	"VolumeGroupReplicationClass", "ClusterRole", "ClusterRoleBinding", "RoleBinding", "OperatorGroup", "Subscription",
}

// openAnnotation matches the keys whose values are kept. Anybody can put anything in the others, and kubectl puts a
// whole Secret in one.
var openAnnotation = regexp.MustCompile(`^([\w.-]+\.)?(drlatch\.io|ramendr\.openshift\.io|cluster\.open-cluster-management\.io)/`)

var urlPassword = regexp.MustCompile(`://[^/\s"']*@`)

// redactor works twice over. It removes from each object the places where a secret can be, and it strikes the secret
// values that it has met from all text, since a message or a log can quote one.
type redactor struct {
	values []string
}

func (r *redactor) learn(value string) {
	for _, text := range []string{value, strings.TrimSpace(value)} {
		if len(text) >= shortestSecret {
			quoted, _ := json.Marshal(text)
			r.values = append(r.values, text, base64.StdEncoding.EncodeToString([]byte(text)),
				url.QueryEscape(text), string(quoted[1:len(quoted)-1]))
		}
	}
}

func (r *redactor) scrubber() func(string) string {
	// Longest first, or a value that begins another would leave the rest of that one.
	slices.SortFunc(r.values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })

	var pairs []string
	for _, value := range slices.Compact(slices.Clone(r.values)) {
		pairs = append(pairs, value, redacted)
	}

	replacer := strings.NewReplacer(pairs...)

	return func(text string) string {
		return urlPassword.ReplaceAllString(replacer.Replace(text), "://"+redacted+"@")
	}
}

// redact returns a copy of an object.
func (r *redactor) redact(object map[string]any) map[string]any {
	copied := make(map[string]any, len(object))

	for key, value := range object {
		switch key {
		case "managedFields":
		case "annotations":
			copied[key] = mask(value, openAnnotation.MatchString)
		case "parameters":
			copied[key] = mask(value, func(key string) bool { return key == "schedulingInterval" })
		case "recipeParameters", "binaryData":
			copied[key] = mask(value, func(string) bool { return false })
		case "data":
			copied[key] = redactConfig(value)
		case "env", "statusFeedback":
			copied[key] = redacted
		default:
			copied[key] = r.inner(value)
		}
	}

	return copied
}

func (r *redactor) inner(value any) any {
	switch value := value.(type) {
	case []any:
		copied := make([]any, len(value))
		for i := range value {
			copied[i] = r.inner(value[i])
		}

		return copied
	case map[string]any:
		kind, _ := value["kind"].(string)

		metadata, isObject := value["metadata"].(map[string]any)
		if !isObject || kind == "" || slices.Contains(openKinds, kind) {
			return r.redact(value)
		}

		r.learnEmbedded(value)

		return map[string]any{
			"apiVersion": value["apiVersion"], "kind": kind, "content": redacted,
			"metadata": map[string]any{"name": metadata["name"], "namespace": metadata["namespace"]},
		}
	default:
		return value
	}
}

func (r *redactor) learnEmbedded(object map[string]any) {
	if object["kind"] != "Secret" {
		return
	}

	data, _ := object["data"].(map[string]any)
	for _, value := range data {
		encoded, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			r.learn(string(decoded))
		}
	}

	plain, _ := object["stringData"].(map[string]any)
	for _, value := range plain {
		text, _ := value.(string)
		r.learn(text)
	}
}

// mask returns a map with all its keys, and the values of only those that are open.
func mask(value any, open func(key string) bool) map[string]any {
	entries, _ := value.(map[string]any)
	masked := make(map[string]any, len(entries))

	for key, entry := range entries {
		masked[key] = redacted
		if open(key) {
			masked[key] = entry
		}
	}

	return masked
}

// redactConfig keeps of a ConfigMap's data only the settings that a RamenConfig has, and not its comments or stray keys.
func redactConfig(value any) map[string]any {
	masked := mask(value, func(key string) bool { return key == wire.ConfigKey })

	if text, found := masked[wire.ConfigKey].(string); found {
		masked[wire.ConfigKey] = redacted

		if config, err := ramenconfig.Parse(text); err == nil {
			settings, _ := yaml.Marshal(config.RamenConfig)
			masked[wire.ConfigKey] = string(settings)
		}
	}

	return masked
}
