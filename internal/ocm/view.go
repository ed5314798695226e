package ocm

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
)

// NewView returns a view, not yet stored, of one object on a cluster.
func NewView(
	cluster, name string, annotations map[string]string, kind schema.GroupVersionKind, object client.ObjectKey,
) *view.ManagedClusterView {
	return &view.ManagedClusterView{
		ObjectMeta: newMeta(cluster, name, annotations),
		Spec: view.Spec{Scope: view.Scope{
			Group:     kind.Group,
			Version:   kind.Version,
			Kind:      kind.Kind,
			Namespace: object.Namespace,
			Name:      object.Name,
		}},
	}
}

// EnsureView creates the view if there is none, and returns what is stored. A view of something else is replaced, not
// edited: nothing in its status would tell the old object's result from the new one's.
func EnsureView(ctx context.Context, c client.Client, want *view.ManagedClusterView) (*view.ManagedClusterView, error) {
	stored, err := kube.GetOrNil[view.ManagedClusterView](ctx, c, want.Namespace, want.Name)
	if err == nil && stored != nil && !SameScope(stored, want) {
		stored, err = nil, kube.Delete(ctx, c, stored)
	}

	switch {
	case err != nil:
	case stored == nil:
		stored = want.DeepCopy()
		err = c.Create(ctx, stored)
	default:
		err = kube.Patch(ctx, c, stored, func() { addMeta(&stored.ObjectMeta, &want.ObjectMeta) })
	}

	if err != nil {
		return nil, fmt.Errorf("writing ManagedClusterView %s/%s: %w", want.Namespace, want.Name, err)
	}

	return stored, nil
}

// PaceOf returns how often a view is read, and why.
func PaceOf(v *view.ManagedClusterView) plan.Pace {
	interval := time.Duration(v.Spec.Scope.UpdateIntervalSeconds) * time.Second

	return plan.Pace{Urgency: plan.Urgency(v.Annotations[wire.AnnotationUrgency]), Interval: cmp.Or(interval, plan.DefaultViewInterval)}
}

// SetPace edits a view. The agent takes up a shorter interval at once.
func SetPace(v *view.ManagedClusterView, pace plan.Pace) {
	if PaceOf(v) == pace {
		return
	}

	v.Spec.Scope.UpdateIntervalSeconds = int32(pace.Interval.Seconds())
	delete(v.Annotations, wire.AnnotationUrgency)

	if pace.Urgency != plan.Idle {
		metav1.SetMetaDataAnnotation(&v.ObjectMeta, wire.AnnotationUrgency, string(pace.Urgency))
	}
}

// WritePace gives a stored view a pace, if it has another. It takes no lock, or it would lose to the agent's answers.
func WritePace(ctx context.Context, c client.Client, stored *view.ManagedClusterView, pace plan.Pace) error {
	if PaceOf(stored) == pace {
		return nil
	}

	paced := stored.DeepCopy()
	SetPace(paced, pace)

	if err := c.Patch(ctx, paced, client.MergeFrom(stored)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("setting the interval of ManagedClusterView %s/%s: %w", stored.Namespace, stored.Name, err)
	}

	return nil
}

// SameScope reports whether two views read the same object, however often.
func SameScope(a, b *view.ManagedClusterView) bool {
	scope := a.Spec.Scope
	scope.UpdateIntervalSeconds = b.Spec.Scope.UpdateIntervalSeconds

	return scope == b.Spec.Scope
}

// Available reports whether the hub hears from the cluster, which may be nil.
func Available(cluster *clusterv1.ManagedCluster) bool {
	return cluster != nil &&
		meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable)
}

// ClusterAvailable is Available for a cluster's name.
func ClusterAvailable(ctx context.Context, c client.Reader, name string) (bool, error) {
	cluster, err := kube.GetOrNil[clusterv1.ManagedCluster](ctx, c, "", name, client.UnsafeDisableDeepCopy)

	return Available(cluster), err
}
