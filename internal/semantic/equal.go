// Package semantic compares API objects by what they mean.
package semantic

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Equal is Kubernetes' semantic equality. Most of what a reconcile compares is identical, which reflect finds at a
// fraction of the cost.
func Equal[T any](a, b T) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}
