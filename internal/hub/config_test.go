package hub_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
)

// configText serves a ConfigMap with the text, or none if the text is empty.
type configText struct {
	client.Reader

	text string
}

func (c *configText) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if c.text == "" {
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	}

	object.(*corev1.ConfigMap).Data = map[string]string{wire.ConfigKey: c.text}

	return nil
}

func TestTheConfigIsParsedOncePerTextAndNeverOutlivesIt(t *testing.T) {
	stored := &configText{text: "ramenOpsNamespace: first"}
	cache := &hub.ConfigCache{Reader: stored}

	first, _ := cache.Get(t.Context())
	if again, err := cache.Get(t.Context()); err != nil || again != first || first.RamenOpsNamespace != "first" {
		t.Fatalf("got %p and then %p, %v, want one config", first, again, err)
	}

	stored.text = "ramenOpsNamespace: second"

	if config, err := cache.Get(t.Context()); err != nil || config.RamenOpsNamespace != "second" {
		t.Errorf("after an edit: got %+v, %v", config, err)
	}

	stored.text = "ramenOpsNamespace: ["

	for range 2 {
		if config, err := cache.Get(t.Context()); err == nil || config != nil {
			t.Errorf("a malformed text: got %+v, %v", config, err)
		}
	}

	stored.text = ""

	if _, err := cache.Get(t.Context()); !apierrors.IsNotFound(err) {
		t.Errorf("a missing ConfigMap: got %v", err)
	}
}
