package hub

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// PoliciesOf returns the DRPolicies that list the cluster, deleting ones included.
func PoliciesOf(ctx context.Context, c client.Reader, cluster string, options ...client.ListOption) ([]ramen.DRPolicy, error) {
	var policies ramen.DRPolicyList
	if err := c.List(ctx, &policies, append(options, client.MatchingFields{ByCluster: cluster})...); err != nil {
		return nil, fmt.Errorf("listing the DRPolicies of cluster %s: %w", cluster, err)
	}

	return policies.Items, nil
}

// DRPCsWhere peeks at the DRPCs that match. There can be thousands, so they are the cache's own: do not change them.
func DRPCsWhere(ctx context.Context, c client.Reader, where ...client.ListOption) ([]ramen.DRPlacementControl, error) {
	var drpcs ramen.DRPlacementControlList
	if err := c.List(ctx, &drpcs, append(where, kube.Peek)...); err != nil {
		return nil, fmt.Errorf("listing DRPCs: %w", err)
	}

	return drpcs.Items, nil
}

// MembersOf returns, sorted, the clusters that the policies list.
func MembersOf(policies []ramen.DRPolicy) []string {
	var members []string
	for i := range policies {
		members = append(members, policies[i].Spec.DRClusters...)
	}

	return ramenconfig.Union(members)
}
