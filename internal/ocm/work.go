// Package ocm writes and reads Open Cluster Management's works, views and placement decisions.
package ocm

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

// NewWork returns a work, not yet stored, that delivers the objects to a cluster. Each needs its apiVersion and kind.
func NewWork(cluster, name string, annotations map[string]string, objects ...any) (*workv1.ManifestWork, error) {
	work := &workv1.ManifestWork{ObjectMeta: newMeta(cluster, name, annotations)}

	for _, object := range objects {
		manifest, err := NewManifest(object)
		if err != nil {
			return nil, fmt.Errorf("building ManifestWork %s/%s: %w", cluster, name, err)
		}

		work.Spec.Workload.Manifests = append(work.Spec.Workload.Manifests, manifest)
	}

	return work, nil
}

// NewManifest encodes an object, less its status.
func NewManifest(object any) (workv1.Manifest, error) {
	fields, err := fieldsOf(object)
	if err != nil {
		return workv1.Manifest{}, err
	}

	return manifestOf(fields)
}

func manifestOf(fields map[string]any) (workv1.Manifest, error) {
	raw, err := json.Marshal(fields)

	return workv1.Manifest{RawExtension: runtime.RawExtension{Raw: raw}}, err
}

// SameManifests compares by meaning, since the API server and upstream's hub each spell a manifest their own way.
func SameManifests(a, b []workv1.Manifest) bool {
	return slices.EqualFunc(a, b, func(a, b workv1.Manifest) bool {
		if slices.Equal(a.Raw, b.Raw) {
			return true
		}

		fieldsA, errA := fieldsOf(a)
		fieldsB, errB := fieldsOf(b)

		return errA == nil && errB == nil && reflect.DeepEqual(fieldsA, fieldsB)
	})
}

// Applied reports whether the cluster has this generation of the work. OCM's Available condition does not show that.
func Applied(work *workv1.ManifestWork) bool {
	return wire.Met(work.Status.Conditions, workv1.WorkApplied, work.Generation)
}

// ApplyError returns the cluster's own words for why it did not take this generation of the work, if it did not.
func ApplyError(work *workv1.ManifestWork) string {
	applied := conditions.Find(work.Status.Conditions, workv1.WorkApplied)
	if applied.Status != metav1.ConditionFalse || applied.ObservedGeneration != work.Generation {
		return ""
	}

	var messages []string

	for _, manifest := range work.Status.ResourceStatus.Manifests {
		if condition := conditions.Find(manifest.Conditions, workv1.ManifestApplied); condition.Status == metav1.ConditionFalse {
			messages = append(messages, condition.Message)
		}
	}

	if len(messages) == 0 {
		return applied.Message
	}

	return strings.Join(messages, "; ")
}

// fieldsOf returns the part of an object that a work delivers.
func fieldsOf(object any) (map[string]any, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, fmt.Errorf("encoding a manifest: %w", err)
	}

	var fields map[string]any
	if err := json.Unmarshal(raw, &fields); err != nil {
		return nil, fmt.Errorf("decoding a manifest: %w", err)
	}

	return delivered(fields), nil
}

func delivered(fields map[string]any) map[string]any {
	delete(fields, "status")

	if metadata, ok := fields["metadata"].(map[string]any); ok {
		delete(metadata, "creationTimestamp")
	}

	return fields
}

func newMeta(cluster, name string, annotations map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:   cluster,
		Name:        name,
		Labels:      map[string]string{wire.LabelCreatedByRamen: wire.True},
		Annotations: maps.Clone(annotations),
	}
}

func addMeta(to, from *metav1.ObjectMeta) {
	for key, value := range from.Labels {
		metav1.SetMetaDataLabel(to, key, value)
	}

	for key, value := range from.Annotations {
		metav1.SetMetaDataAnnotation(to, key, value)
	}
}
