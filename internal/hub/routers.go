package hub

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/ocm"
)

// Routers lead from an object to the DRPCs that it concerns.
type Routers struct {
	Cache client.Reader
}

// Where names the DRPCs that match.
func (r Routers) Where(ctx context.Context, where ...client.ListOption) ([]client.ObjectKey, error) {
	drpcs, err := DRPCsWhere(ctx, r.Cache, where...)

	keys := make([]client.ObjectKey, len(drpcs))
	for i := range drpcs {
		keys[i] = client.ObjectKeyFromObject(&drpcs[i])
	}

	return keys, err
}

// Marked names the DRPC that an object is marked with.
func (Routers) Marked(_ context.Context, object client.Object) ([]client.ObjectKey, error) {
	if key, marked := ocm.DRPCOf(object); marked {
		return []client.ObjectKey{key}, nil
	}

	return nil, nil
}

// UsingPolicy names the DRPCs of a DRPolicy.
func (r Routers) UsingPolicy(ctx context.Context, policy client.Object) ([]client.ObjectKey, error) {
	return r.Where(ctx, client.MatchingFields{ByPolicy: policy.GetName()})
}

// OnCluster names the DRPCs whose policies list a DRCluster or a ManagedCluster.
func (r Routers) OnCluster(ctx context.Context, cluster client.Object) (keys []client.ObjectKey, err error) {
	policies, err := PoliciesOf(ctx, r.Cache, cluster.GetName())
	for i := range policies {
		using, listErr := r.UsingPolicy(ctx, &policies[i])
		keys, err = append(keys, using...), errors.Join(err, listErr)
	}

	return keys, err
}
