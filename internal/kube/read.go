package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Peek is a read option that returns the cache's own objects, which must not be changed, and does not wait for our own
// writes to reach the cache.
var Peek peek

type peek struct{}

func (peek) ApplyToGet(options *client.GetOptions) {
	options.ApplyOptions([]client.GetOption{client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency})
}

func (peek) ApplyToList(options *client.ListOptions) {
	options.ApplyOptions([]client.ListOption{client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency})
}

// GetOrNil gets an object, and returns nil if there is none.
func GetOrNil[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Reader, namespace, name string, opts ...client.GetOption) (P, error) {
	object := P(new(T))

	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object, opts...)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}

	return object, nil
}

// NewUnstructured returns an empty object of a kind.
func NewUnstructured(kind schema.GroupVersionKind) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind}}
}

// NewUnstructuredList returns an empty list of a kind.
func NewUnstructuredList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: NewUnstructured(kind.GroupVersion().WithKind(kind.Kind + "List")).Object}
}

// Pointers returns the address of each of a list's items.
func Pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}

	return all
}
