package ocm

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
)

// This file and VRGWorks are the only code that creates or changes a ManifestWork.

// EnsureWork is WriteWork for a work whose spec does not depend on the stored one.
func EnsureWork(ctx context.Context, c client.Client, want *workv1.ManifestWork) (*workv1.ManifestWork, error) {
	stored, err := kube.GetOrNil[workv1.ManifestWork](ctx, c, want.Namespace, want.Name, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, fmt.Errorf("reading ManifestWork %s/%s: %w", want.Namespace, want.Name, err)
	}

	return WriteWork(ctx, c, stored, want)
}

// WriteWork creates the work if stored is nil, and otherwise gives stored the wanted manifests and delete option. It
// returns the work as the API server has it. Labels and annotations are only added, and a work that is being deleted is
// left alone. The write fails if stored is out of date, so a manifest that someone else has just added is not lost.
func WriteWork(ctx context.Context, c client.Client, stored, want *workv1.ManifestWork) (*workv1.ManifestWork, error) {
	if stored == nil {
		work := want.DeepCopy()

		return work, workError(work, c.Create(ctx, work))
	}

	return patchWork(ctx, c, stored, func(work *workv1.ManifestWork) {
		if kube.Deleting(work) {
			return
		}

		addMeta(&work.ObjectMeta, &want.ObjectMeta)

		if !SameManifests(work.Spec.Workload.Manifests, want.Spec.Workload.Manifests) {
			work.Spec.Workload = want.Spec.Workload
		}

		if want.Spec.DeleteOption != nil && !equality.Semantic.DeepDerivative(want.Spec.DeleteOption, work.Spec.DeleteOption) {
			work.Spec.DeleteOption = want.Spec.DeleteOption
		}
	})
}

// MarkWork adds a DRPC's annotations to a work, and returns the work as the API server has it.
func MarkWork(ctx context.Context, c client.Client, stored *workv1.ManifestWork, drpc metav1.Object) (*workv1.ManifestWork, error) {
	mark := newMeta(stored.Namespace, stored.Name, DRPCAnnotations(drpc))

	return patchWork(ctx, c, stored, func(work *workv1.ManifestWork) { addMeta(&work.ObjectMeta, &mark) })
}

// OrphanWork is Orphan for a stored work.
func OrphanWork(ctx context.Context, c client.Client, stored *workv1.ManifestWork) error {
	_, err := patchWork(ctx, c, stored, Orphan)

	return err
}

// AbandonWork removes the work agent's finalizer, for a cluster whose agent will never do that.
func AbandonWork(ctx context.Context, c client.Client, stored *workv1.ManifestWork) error {
	_, err := patchWork(ctx, c, stored, func(work *workv1.ManifestWork) { controllerutil.RemoveFinalizer(work, wire.FinalizerWork) })

	return client.IgnoreNotFound(err)
}

// patchWork edits a copy, so stored may be the cache's own object.
func patchWork(
	ctx context.Context, c client.Client, stored *workv1.ManifestWork, edit func(*workv1.ManifestWork),
) (*workv1.ManifestWork, error) {
	work := stored.DeepCopy()

	return work, workError(work, kube.Patch(ctx, c, work, func() { edit(work) }))
}

func workError(work *workv1.ManifestWork, err error) error {
	if err != nil {
		return fmt.Errorf("writing ManifestWork %s/%s: %w", work.Namespace, work.Name, err)
	}

	return nil
}
