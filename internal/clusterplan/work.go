// Package clusterplan decides what the hub does for a cluster and for a policy. Each decision is a method of an
// observation, which a controller gathers, and returns the writes and the status that the controller then makes:
//
//   - Cluster: fencing, maintenance modes, the DRClusterConfig and validation.
//   - Policy: validation and peerClasses.
//   - Delivery: the work that installs Ramen on a cluster, with its S3 profiles and secrets.
//   - Migration: one application's move to new S3 profiles.
package clusterplan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// Work is a stored ManifestWork, with the agent's answer to its current generation. ManifestWork is nil if there is none.
type Work struct {
	*workv1.ManifestWork

	Applied bool
	// ApplyError is the cluster's own words for why it refused the work.
	ApplyError string
}

// live reports whether the work exists and is not being deleted.
func (w Work) live() bool { return w.ManifestWork != nil && w.DeletionTimestamp == nil }

// ViewedWork is a work that asks something of a cluster's storage, a fence or a maintenance mode, with the answer.
type ViewedWork[T any] struct {
	Work

	Desired *T
	// Observed is nil unless this generation of the work is applied, and a view shows its object.
	Observed *T
}

// WorkKind describes the works that deliver one kind of object, in the way that Ramen's hub names and labels them.
type WorkKind struct {
	schema.GroupVersionKind

	// NameSuffix is part of the names of the works and their views.
	NameSuffix             string
	WorkLabels, ViewLabels map[string]string
	// WorkAnnotations are on the works that drlatch sends.
	WorkAnnotations map[string]string
}

// Matches reports whether the work has this kind's labels.
func (k WorkKind) Matches(work *workv1.ManifestWork) bool {
	return labels.SelectorFromValidatedSet(k.WorkLabels).Matches(labels.Set(work.Labels))
}

// Writes are the changes to a DRCluster's works. The deletions come first.
type Writes struct {
	Delete []*workv1.ManifestWork
	Send   []DesiredWork
}

// DesiredWork is a work that delivers one object.
type DesiredWork struct {
	Key                 types.NamespacedName
	Labels, Annotations map[string]string
	Object              metav1.Object
}

func (w *Writes) send(kind WorkKind, owner string, key types.NamespacedName, object metav1.Object) {
	annotations := labels.Merge(kind.WorkAnnotations, labels.Set{wire.AnnotationDRClusterName: owner})
	w.Send = append(w.Send, DesiredWork{Key: key, Labels: kind.WorkLabels, Annotations: annotations, Object: object})
}

func deliveredMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{wire.LabelCreatedByRamen: wire.True}}
}
