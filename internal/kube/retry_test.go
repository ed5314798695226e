package kube_test

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drlatch/drlatch/internal/kube"
)

func TestRetryKeepsEveryRealFailure(t *testing.T) {
	conflict, failure := apierrors.NewConflict(schema.GroupResource{}, "a", nil), errors.New("refused")
	for name, tt := range map[string]struct {
		err            error
		requeue, fails bool
	}{
		"success":                   {},
		"a failure":                 {err: failure, fails: true},
		"conflicts":                 {err: errors.Join(conflict, fmt.Errorf("writing: %w", conflict)), requeue: true},
		"a failure among conflicts": {err: errors.Join(conflict, fmt.Errorf("writing: %w", errors.Join(conflict, failure))), fails: true},
	} {
		if result, err := kube.Retry(tt.err); (result.RequeueAfter > 0) != tt.requeue || (err != nil) != tt.fails {
			t.Errorf("%s: got %v, %v", name, result, err)
		}
	}
}
