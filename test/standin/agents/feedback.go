package agents

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/jsonpath"
	workv1 "open-cluster-management.io/api/work/v1"
)

// FeedbackConfig returns the first of a work's options that has feedback rules for a manifest, or nil.
func FeedbackConfig(work *workv1.ManifestWork, of workv1.ManifestResourceMeta) *workv1.ManifestConfigOption {
	id := workv1.ResourceIdentifier{Group: of.Group, Resource: of.Resource, Namespace: of.Namespace, Name: of.Name}

	i := slices.IndexFunc(work.Spec.ManifestConfigs, func(config workv1.ManifestConfigOption) bool {
		return config.ResourceIdentifier == id && len(config.FeedbackRules) > 0
	})
	if i < 0 {
		return nil
	}

	return &work.Spec.ManifestConfigs[i]
}

// ReadFeedback reads an object as an agent without feature gates does: the first match of each path, and only scalars.
// The config may be nil.
func ReadFeedback(object map[string]any, config *workv1.ManifestConfigOption) ([]workv1.FeedbackValue, metav1.Condition) {
	synced := metav1.Condition{Type: "StatusFeedbackSynced", Status: metav1.ConditionTrue, Reason: "NoStatusFeedbackSynced"}
	if config == nil {
		return nil, synced
	}

	var (
		values []workv1.FeedbackValue
		failed error
	)

	for _, rule := range config.FeedbackRules {
		for _, path := range rule.JsonPaths {
			value, err := readPath(object, path)
			failed = errors.Join(failed, err)

			if value != nil {
				values = append(values, workv1.FeedbackValue{Name: path.Name, Value: *value})
			}
		}
	}

	synced.Reason = "StatusFeedbackSynced"
	if failed != nil {
		synced.Status, synced.Reason, synced.Message = metav1.ConditionFalse, "StatusFeedbackSyncFailed", failed.Error()
	}

	return values, synced
}

func readPath(object map[string]any, path workv1.JsonPath) (*workv1.FieldValue, error) {
	finder := jsonpath.New(path.Name).AllowMissingKeys(true)
	if err := finder.Parse("{" + path.Path + "}"); err != nil {
		return nil, err
	}

	found, err := finder.FindResults(object)
	if err != nil || len(found) == 0 || len(found[0]) == 0 {
		return nil, err
	}

	switch value := found[0][0].Interface().(type) {
	case nil:
		return nil, nil
	case int64:
		return &workv1.FieldValue{Type: workv1.Integer, Integer: &value}, nil
	case string:
		return &workv1.FieldValue{Type: workv1.String, String: &value}, nil
	case bool:
		return &workv1.FieldValue{Type: workv1.Boolean, Boolean: &value}, nil
	default:
		return nil, fmt.Errorf("%s is a %T, which needs a feature gate", path.Name, value)
	}
}
