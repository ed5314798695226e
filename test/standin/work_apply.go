package standin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// delivery is an object that a manifest stands for. Its resource is empty if the cluster does not know the kind.
type delivery struct {
	ref
	resource string
}

func (d delivery) identifier() workv1.ResourceIdentifier {
	return workv1.ResourceIdentifier{Group: d.gvk.Group, Resource: d.resource, Namespace: d.key.Namespace, Name: d.key.Name}
}

// outcome is what came of applying one manifest.
type outcome struct {
	delivery
	exists bool
	err    error
}

func (o outcome) applied() metav1.Condition {
	if o.err != nil {
		return condition(workv1.ManifestApplied, false, "AppliedManifestFailed", "Failed to apply manifest: "+o.err.Error())
	}

	return condition(workv1.ManifestApplied, true, "AppliedManifestComplete", "Apply manifest complete")
}

func (o outcome) available() metav1.Condition {
	if !o.exists {
		return condition(workv1.ManifestAvailable, false, "ResourceNotAvailable", "Resource is not available")
	}

	return condition(workv1.ManifestAvailable, true, "ResourceAvailable", "Resource is available")
}

// applyAll applies Namespaces first and custom resources last. One failure does not stop the others.
func (a *workAgent) applyAll(ctx context.Context, work *workv1.ManifestWork) []outcome {
	outcomes := make([]outcome, len(work.Spec.Workload.Manifests))

	var turns [3][]func()

	for i, manifest := range work.Spec.Workload.Manifests {
		want := &unstructured.Unstructured{}

		outcomes[i].err = want.UnmarshalJSON(manifest.Raw)
		if outcomes[i].err != nil {
			continue
		}

		turn := 1

		switch group := want.GroupVersionKind().Group; {
		case want.GetKind() == "Namespace" || want.GetKind() == "CustomResourceDefinition":
			turn = 0
		case strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io"):
			turn = 2
		}

		turns[turn] = append(turns[turn], func() { outcomes[i] = a.apply(ctx, work, want) })
	}

	for _, apply := range slices.Concat(turns[:]...) {
		apply()
	}

	return outcomes
}

func (a *workAgent) apply(ctx context.Context, work *workv1.ManifestWork, want *unstructured.Unstructured) outcome {
	o := outcome{delivery: delivery{ref: refTo(want)}}

	mapping, err := a.managed.RESTMapper().RESTMapping(o.gvk.GroupKind(), o.gvk.Version)
	if err != nil {
		o.err = fmt.Errorf("the server doesn't have a resource type %q", o.gvk.Kind)

		return o
	}

	o.resource = mapping.Resource.Resource
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		o.key.Namespace = ""
	}

	live := o.object()

	err = a.managed.Get(ctx, o.key, live)

	o.exists, o.err = err == nil, client.IgnoreNotFound(err)
	if o.err != nil {
		return o
	}

	strategy := strategyFor(work, o.identifier())
	if strategy == workv1.UpdateStrategyTypeReadOnly {
		return o
	}

	owners := withoutOwner(live, work)
	if !orphans(work, o.identifier()) {
		owners = append(owners, ownerFor(work))
		slices.SortFunc(owners, func(a, b metav1.OwnerReference) int { return strings.Compare(a.Name, b.Name) })
	}

	switch {
	case strategy == workv1.UpdateStrategyTypeServerSideApply:
		o.err = a.managed.Apply(ctx, client.ApplyConfigurationFromUnstructured(want), client.FieldOwner("work-agent"))
		if o.err == nil {
			o.err = patch(ctx, a.managed, want, func() { want.SetOwnerReferences(owners) })
		}
	case !o.exists:
		o.err = a.managed.Create(ctx, overwritten(live, want, owners))
	case strategy == workv1.UpdateStrategyTypeCreateOnly:
		o.err = patch(ctx, a.managed, live, func() { live.SetOwnerReferences(owners) })
	default:
		if next := overwritten(live, want, owners); !equality.Semantic.DeepEqual(live, next) {
			o.err = a.managed.Update(ctx, next)
		}
	}

	o.exists = o.exists || o.err == nil

	return o
}

// overwritten is the Update strategy: the body is replaced, labels and annotations merge, other metadata stays.
func overwritten(live, want *unstructured.Unstructured, owners []metav1.OwnerReference) *unstructured.Unstructured {
	next := live.DeepCopy()

	isBody := func(field string, _ any) bool { return field != "metadata" && field != "status" }
	if want.GetKind() != "Namespace" {
		maps.DeleteFunc(next.Object, isBody)

		for field, value := range want.Object {
			if isBody(field, value) {
				next.Object[field] = value
			}
		}
	}

	next.SetLabels(merged(live.GetLabels(), want.GetLabels()))
	next.SetAnnotations(merged(live.GetAnnotations(), want.GetAnnotations()))
	next.SetOwnerReferences(owners)

	return next
}

// merged keeps the keys that want omits. The real agent removes a key for "key-", but the hub's API server refuses
// that name in a manifest.
func merged(live, want map[string]string) map[string]string {
	if len(live)+len(want) == 0 {
		return nil
	}

	return labels.Merge(live, want)
}

// remove deletes an object that only this work owns, and fails until it is gone. Of a shared one it lets go.
func (a *workAgent) remove(ctx context.Context, work *workv1.ManifestWork, d delivery) error {
	live := d.object()
	if err := a.managed.Get(ctx, d.key, live); err != nil {
		return client.IgnoreNotFound(err)
	}

	others := withoutOwner(live, work)
	if len(others) == len(live.GetOwnerReferences()) {
		return nil
	}

	if slices.ContainsFunc(others, func(o metav1.OwnerReference) bool { return o.Kind == appliedWorkKind }) {
		return patch(ctx, a.managed, live, func() { live.SetOwnerReferences(others) })
	}

	if !deleting(live) {
		err := a.managed.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())},
			client.PropagationPolicy(metav1.DeletePropagationBackground))
		if err != nil {
			return client.IgnoreNotFound(err)
		}

		if apierrors.IsNotFound(a.managed.Get(ctx, d.key, live)) {
			return nil
		}
	}

	return fmt.Errorf("%s %s is still being deleted", d.gvk.Kind, d.key)
}

const appliedWorkKind = "AppliedManifestWork"

// ownerFor depends on the work's name alone, so that a work that is made again owns what the old one delivered.
func ownerFor(work *workv1.ManifestWork) metav1.OwnerReference {
	name := "hub-" + work.Name

	return metav1.OwnerReference{APIVersion: workv1.GroupVersion.String(), Kind: appliedWorkKind, Name: name, UID: types.UID(name)}
}

func withoutOwner(obj client.Object, work *workv1.ManifestWork) []metav1.OwnerReference {
	var others []metav1.OwnerReference

	for _, owner := range obj.GetOwnerReferences() {
		if owner.UID != ownerFor(work).UID {
			others = append(others, owner)
		}
	}

	return others
}

func orphans(work *workv1.ManifestWork, id workv1.ResourceIdentifier) bool {
	option := work.Spec.DeleteOption
	if option == nil {
		return false
	}

	if option.PropagationPolicy == workv1.DeletePropagationPolicyTypeSelectivelyOrphan && option.SelectivelyOrphan != nil {
		return slices.Contains(option.SelectivelyOrphan.OrphaningRules, workv1.OrphaningRule(id))
	}

	return option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan
}

func strategyFor(work *workv1.ManifestWork, id workv1.ResourceIdentifier) workv1.UpdateStrategyType {
	matches := func(pattern, value string) bool { return pattern == "*" || pattern == value }

	for _, config := range work.Spec.ManifestConfigs {
		want := config.ResourceIdentifier
		if config.UpdateStrategy != nil && want.Group == id.Group && want.Resource == id.Resource &&
			matches(want.Namespace, id.Namespace) && matches(want.Name, id.Name) {
			return config.UpdateStrategy.Type
		}
	}

	return workv1.UpdateStrategyTypeUpdate
}
