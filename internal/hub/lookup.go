package hub

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PoliciesOf returns the DRPolicies that list the cluster, deleting ones included.
func PoliciesOf(ctx context.Context, c client.Reader, cluster string) ([]ramen.DRPolicy, error) {
	var policies ramen.DRPolicyList
	if err := c.List(ctx, &policies, client.MatchingFields{ByCluster: cluster}); err != nil {
		return nil, fmt.Errorf("listing the DRPolicies of cluster %s: %w", cluster, err)
	}

	return policies.Items, nil
}

// DRPCsOf returns the DRPCs that use the policy. There can be thousands, so they are the cache's own: do not change them.
func DRPCsOf(ctx context.Context, c client.Reader, policy string) ([]ramen.DRPlacementControl, error) {
	var drpcs ramen.DRPlacementControlList

	err := c.List(ctx, &drpcs, client.MatchingFields{ByPolicy: policy},
		client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err != nil {
		return nil, fmt.Errorf("listing the DRPCs of DRPolicy %s: %w", policy, err)
	}

	return drpcs.Items, nil
}
