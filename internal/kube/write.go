package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/semantic"
)

// Patch calls edit, which changes object, and writes the difference, if any. A merge patch keeps the fields that our
// types lack, and its optimistic lock keeps a decision made from a stale cache from undoing a newer write.
func Patch(ctx context.Context, c client.Client, object client.Object, edit func()) error {
	patch := difference(object, edit)
	if patch == nil {
		return nil
	}

	return c.Patch(ctx, object, patch)
}

// PatchStatus is Patch for the status subresource.
func PatchStatus(ctx context.Context, c client.Client, object client.Object, edit func()) error {
	patch := difference(object, edit)
	if patch == nil {
		return nil
	}

	return c.Status().Patch(ctx, object, patch)
}

func difference(object client.Object, edit func()) client.Patch {
	before, _ := object.DeepCopyObject().(client.Object)

	edit()

	if semantic.Equal(before, object) {
		return nil
	}

	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Delete deletes the object that was read, never a later one of the same name, and only once.
func Delete(ctx context.Context, c client.Client, object client.Object) error {
	if Deleting(object) {
		return nil
	}

	return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
}

// Deleting reports whether the object is waiting for its finalizers.
func Deleting(object metav1.Object) bool {
	return object.GetDeletionTimestamp() != nil
}

// IsStaleWrite reports whether a write failed only because the cache was behind. The watch then brings the newer object.
func IsStaleWrite(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}
