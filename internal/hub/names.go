package hub

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// FindAuxiliaryWork returns the DRPC's work for a namespace or a recipe, or else the name that is free for that work.
func (a *Application) FindAuxiliaryWork(ctx context.Context, cluster string, ref plan.Ref) (string, *workv1.ManifestWork, error) {
	name := a.sharedName(wire.WorkName, wire.WorkTypeNamespace, a.DRPC.Name, ref.Name)
	if ref.Kind == plan.RecipeKind {
		name = a.sharedName(wire.WorkName, wire.WorkTypeRecipe, a.DRPC.Name, a.Namespace)
	}

	return findOwn[workv1.ManifestWork](ctx, a, cluster, name, nil)
}

// FindView returns the DRPC's view under the name for an object, or else the name that is free for that view.
func (a *Application) FindView(ctx context.Context, cluster string, ref plan.Ref) (string, *view.ManagedClusterView, error) {
	var name wire.Name

	switch ref.Kind {
	case plan.VRGKind:
		name = wire.VRGViewName(ref.Name, ref.Namespace)
	case plan.NamespaceKind:
		name = a.sharedName(wire.ViewName, "ns", ref.Name)
	case plan.RecipeKind:
		name = a.sharedName(wire.ViewName, "recipe", ref.Name, ref.Namespace)
	case plan.PVCKind:
		name = a.sharedName(wire.ViewName, "pvc", ref.Name, ref.Namespace)
	case plan.RestoreKind, plan.DestinationKind:
		// The plugin must find these views without the plan, which picks the object.
		name = a.sharedName(wire.ViewName, strings.ToLower(ref.Kind.Kind), a.DRPC.Name, a.Namespace)
	default:
		name = a.sharedName(wire.ViewName, strings.ToLower(ref.Kind.Kind), ref.Name, ref.Namespace)
	}

	return findOwn(ctx, a, cluster, name, func(stored *view.ManagedClusterView) bool { return ViewedRef(stored) == ref })
}

// ViewedRef returns the object that a view reads.
func ViewedRef(v *view.ManagedClusterView) plan.Ref {
	scope := &v.Spec.Scope

	return plan.Ref{
		Kind:           schema.GroupVersionKind{Group: scope.Group, Version: scope.Version, Kind: scope.Kind},
		NamespacedName: types.NamespacedName{Namespace: scope.Namespace, Name: scope.Name},
	}
}

// findOwn returns the DRPC's object under either form of a derived name, or else the name that is free for it. An
// object that is marked with no DRPC is taken to be this DRPC's if fits says so, or is nil. The object is the cache's own.
func findOwn[T any, P interface {
	*T
	client.Object
}](ctx context.Context, a *Application, cluster string, name wire.Name, fits func(P) bool) (string, P, error) {
	var free string

	for _, candidate := range []string{name.Plain, name.Hashed} {
		object, err := kube.GetOrNil[T, P](ctx, a.observer.Reader, cluster, candidate, client.UnsafeDisableDeepCopy)
		if err != nil {
			return "", nil, err
		}

		if object == nil {
			free = cmp.Or(free, candidate)

			continue
		}

		if owner, marked := ocm.DRPCOf(object); owner == a.Key() || !marked && (fits == nil || fits(object)) {
			return candidate, object, nil
		}
	}

	if free == "" {
		return "", nil, fmt.Errorf("other DRPCs have taken the names %s and %s in namespace %s", name.Plain, name.Hashed, cluster)
	}

	return free, nil, nil
}

// sharedName is Ramen's name for something that several DRPCs may each want, with a hashed form that is this DRPC's alone.
func (a *Application) sharedName(derive func(string, ...string) wire.Name, objectType string, parts ...string) wire.Name {
	plain := derive(objectType, parts...).Plain

	return wire.Name{Plain: plain, Hashed: derive(objectType, append(parts, a.DRPC.Namespace, a.DRPC.Name)...).Hashed}
}
