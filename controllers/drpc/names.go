package drpc

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// findOwn returns the DRPC's object under either form of a derived name, or else the name that is free for it. An
// object that is marked with no DRPC is taken to be this one's if fits says so, or is nil. The object is the cache's own.
func findOwn[T any, P interface {
	*T
	client.Object
}](ctx context.Context, p *scope, cluster string, name wire.Name, fits func(P) bool) (string, P, error) {
	var free string

	for _, candidate := range []string{name.Plain, name.Hashed} {
		object, err := kube.GetOrNil[T, P](ctx, p.client, cluster, candidate, client.UnsafeDisableDeepCopy)
		if err != nil {
			return "", nil, err
		}

		if object == nil {
			if free == "" {
				free = candidate
			}

			continue
		}

		if owner, marked := ocm.DRPCOf(object); owner == p.key() || !marked && (fits == nil || fits(object)) {
			return candidate, object, nil
		}
	}

	if free == "" {
		return "", nil, fmt.Errorf("other DRPCs have taken the names %s and %s in namespace %s", name.Plain, name.Hashed, cluster)
	}

	return free, nil, nil
}

// sharedName is upstream's name for something that several DRPCs may each want, with a hashed form of this one's own.
func (p *scope) sharedName(derive func(string, ...string) wire.Name, objectType string, parts ...string) wire.Name {
	plain := derive(objectType, parts...).Plain

	return wire.Name{Plain: plain, Hashed: derive(objectType, append(parts, p.drpc.Namespace, p.drpc.Name)...).Hashed}
}

func (p *scope) namespaceWorkName(namespace string) wire.Name {
	return p.sharedName(wire.WorkName, "ns", p.drpc.Name, namespace)
}
