package hub

import (
	"context"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// ConfigCache reads the hub's RamenConfig. The controllers share one, so that each version of the text is parsed once, and
// not in each of a thousand reconciles.
type ConfigCache struct {
	Reader client.Reader
	// Namespace is Ramen's, which holds its config and the S3 secrets.
	Namespace string

	last atomic.Pointer[parsedConfig]
}

type parsedConfig struct {
	text   string
	config *ramenconfig.Config
	err    error
}

// Get returns the current config, which is shared: do not change it. The error for a missing ConfigMap satisfies
// apierrors.IsNotFound.
func (c *ConfigCache) Get(ctx context.Context) (*ramenconfig.Config, error) {
	var configMap corev1.ConfigMap

	key := client.ObjectKey{Namespace: c.Namespace, Name: wire.HubConfigMap}
	if err := c.Reader.Get(ctx, key, &configMap, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}

	parsed := c.last.Load()
	if text := configMap.Data[wire.ConfigKey]; parsed == nil || parsed.text != text {
		parsed = &parsedConfig{text: text}
		parsed.config, parsed.err = ramenconfig.Parse(text)
		c.last.Store(parsed)
	}

	if parsed.err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", key, parsed.err)
	}

	return parsed.config, nil
}
