package drcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// viewedWork is a work that asks something of a cluster's storage, a fence or a maintenance mode, with its answer.
type viewedWork[T any] struct {
	work *workv1.ManifestWork
	sent *T
	// answer is nil unless this generation of the work is applied and a view shows its object.
	answer *T
}

// orderKind says how the orders of one kind are recognized and viewed.
type orderKind[T any] struct {
	schema.GroupVersionKind
	// suffix is the type in the names of its works and views.
	suffix     string
	workLabels map[string]string
	viewLabels map[string]string
	name       func(*T) string
}

// owned lists the works and views that carry a DRCluster's annotation, on whichever cluster.
func owned(ctx context.Context, c client.Reader, cluster string) ([]workv1.ManifestWork, []view.ManagedClusterView, error) {
	var (
		works workv1.ManifestWorkList
		views view.ManagedClusterViewList
	)
	owner := client.MatchingFields{hub.ByDRCluster: cluster}
	if err := errors.Join(c.List(ctx, &works, owner), c.List(ctx, &views, owner)); err != nil {
		return nil, nil, fmt.Errorf("listing the works and views of DRCluster %s: %w", cluster, err)
	}
	slices.SortFunc(works.Items, func(a, b workv1.ManifestWork) int { return slices.Compare(keyOf(&a), keyOf(&b)) })
	return works.Items, views.Items, nil
}

func keyOf(object client.Object) []string { return []string{object.GetNamespace(), object.GetName()} }

func (k orderKind[T]) matches(work *workv1.ManifestWork) bool {
	return labels.SelectorFromValidatedSet(k.workLabels).Matches(labels.Set(work.Labels))
}

// listWithViews returns a cluster's orders. It opens a view once an order is delivered, and deletes those without an order
// before anything new is sent, so that the next order of the same name does not find an old answer. The orders are
// complete even if a view could not be written.
func (k orderKind[T]) listWithViews(ctx context.Context, c client.Client, s *scope) ([]viewedWork[T], error) {
	works, views := s.works, s.views
	spare := map[client.ObjectKey]*view.ManagedClusterView{}
	for i := range views {
		if views[i].Spec.Scope.Kind == k.Kind {
			spare[client.ObjectKeyFromObject(&views[i])] = &views[i]
		}
	}
	var (
		orders []viewedWork[T]
		errs   []error
	)
	for i := range works {
		o := viewedWork[T]{work: &works[i]}
		if !k.matches(o.work) {
			continue
		}
		if o.sent = manifestOf[T](o.work); o.sent == nil {
			continue
		}
		if !kube.Deleting(o.work) {
			want := k.view(s.cluster.Name, o)
			key := client.ObjectKeyFromObject(want)
			answer, err := readAnswer[T](ctx, c, o.work, spare[key], want)
			o.answer, errs = answer, append(errs, err)
			delete(spare, key)
		}
		orders = append(orders, o)
	}
	return orders, errors.Join(errors.Join(errs...), deleteAll(ctx, c, slices.Collect(maps.Values(spare))))
}

func (k orderKind[T]) view(cluster string, o viewedWork[T]) *view.ManagedClusterView {
	name := k.name(o.sent)
	v := ocm.NewView(o.work.Namespace, wire.ViewName(k.suffix, name).Plain, ocm.DRClusterAnnotations(cluster),
		k.GroupVersionKind, client.ObjectKey{Name: name})
	maps.Copy(v.Labels, k.viewLabels)
	return v
}

func readAnswer[T any](ctx context.Context, c client.Client, work *workv1.ManifestWork, stored, want *view.ManagedClusterView) (*T, error) {
	available, err := ocm.ClusterAvailable(ctx, c, work.Namespace)
	if err != nil || !available || !ocm.Applied(work) {
		return nil, err
	}
	if stored == nil || !ocm.SameScope(stored, want) {
		if stored, err = ocm.EnsureView(ctx, c, want); err != nil {
			return nil, err
		}
	}
	answer, _ := view.Read[T](stored, available)
	return answer, nil
}

// send writes an order of the DRCluster's to a work on a cluster.
func (k orderKind[T]) send(ctx context.Context, c client.Client, cluster string, to client.ObjectKey, object *T) error {
	work, err := ocm.NewWork(to.Namespace, to.Name, ocm.DRClusterAnnotations(cluster), object)
	if err != nil {
		return err
	}
	maps.Copy(work.Labels, k.workLabels)
	_, err = ocm.EnsureWork(ctx, c, work)
	return err
}

// manifestOf returns a work's first manifest, or nil if it has none that can be read. Such a work is overwritten.
func manifestOf[T any](work *workv1.ManifestWork) *T {
	object := new(T)
	if work == nil || len(work.Spec.Workload.Manifests) == 0 || json.Unmarshal(work.Spec.Workload.Manifests[0].Raw, object) != nil {
		return nil
	}
	return object
}

func deleteAll[T client.Object](ctx context.Context, c client.Client, objects []T) error {
	var errs []error
	for _, object := range objects {
		if err := kube.Delete(ctx, c, object); err != nil {
			errs = append(errs, fmt.Errorf("deleting %s: %w", client.ObjectKeyFromObject(object), err))
		}
	}
	return errors.Join(errs...)
}
