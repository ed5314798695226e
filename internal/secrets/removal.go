package secrets

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// A Policy that leaves a cluster leaves its secret there. A removal is a second Policy, for one secret on one
// cluster, that says the secret must not exist. It lives until that cluster complies, however long it is away.

func (c *Distributor) removalName(cluster string, target client.ObjectKey) string {
	return hashedPolicyName(c.namespace, "drlatch-remove-", cluster, target.String())
}

// removeFromCluster takes a cluster off a Policy, which may be nil, and has the secret removed from it.
func (c *Distributor) removeFromCluster(ctx context.Context, r *boundPolicy, cluster string) error {
	if !slices.Contains(r.clusters(), cluster) {
		return nil
	}

	if err := c.recordRemoval(ctx, cluster, r.content.target); err != nil {
		return err
	}

	return c.unplace(ctx, r, cluster)
}

// recordRemoval runs before the delivering Policy leaves the cluster, so that a crash cannot leave a secret that the hub has
// no record of. The removal starts disabled, or the two Policies would undo each other.
func (c *Distributor) recordRemoval(ctx context.Context, cluster string, target client.ObjectKey) error {
	name := c.removalName(cluster, target)

	spec, err := secretPolicy{config: configPrefix + name, compliance: mustNotHave, target: target}.spec()
	if err != nil {
		return err
	}

	policy := &governance.Policy{ObjectMeta: newMeta(c.namespace, name), Spec: spec}
	policy.Annotations = ocm.DRClusterAnnotations(cluster)

	policy.Spec.Disabled = true
	if err := client.IgnoreAlreadyExists(c.client.Create(ctx, policy)); err != nil {
		return fmt.Errorf("removing secret %s from cluster %s: %w", target, cluster, err)
	}

	return nil
}

func (c *Distributor) findRemoval(ctx context.Context, cluster string, target client.ObjectKey) (*governance.Policy, error) {
	if !c.governed {
		return nil, nil
	}

	return kube.GetOrNil[governance.Policy](ctx, c.reader, c.namespace, c.removalName(cluster, target))
}

func (c *Distributor) cancelRemoval(ctx context.Context, cluster string, target client.ObjectKey) error {
	policy, err := c.findRemoval(ctx, cluster, target)
	if policy == nil {
		return err
	}

	removal, err := c.withBindings(ctx, policy)
	if err != nil {
		return err
	}

	return c.deletePolicy(ctx, removal)
}

// ReconcileRemovals carries a cluster's removals forward, those of VolSync keys included, and reports whether any is left.
// With abandon, for a cluster that is gone for good, it drops them unanswered.
func (c *Distributor) ReconcileRemovals(ctx context.Context, cluster string, abandon bool) (pending bool, err error) {
	removals, err := c.listPolicies(ctx, c.namespace, byCluster, cluster)
	if err != nil {
		return false, err
	}

	for _, removal := range removals {
		done, err := c.advanceRemoval(ctx, removal, cluster, abandon)
		if err != nil {
			return false, fmt.Errorf("removing secret %s from cluster %s: %w", removal.content.target, cluster, err)
		}

		pending = pending || !done
	}

	return pending, nil
}

// advanceRemoval sends a removal to its cluster once OCM has taken the delivery away, and deletes it once the cluster complies.
func (c *Distributor) advanceRemoval(ctx context.Context, removal *boundPolicy, cluster string, abandon bool) (done bool, err error) {
	deliveries, err := c.listPolicies(ctx, "", byDelivery, removal.content.target.String())
	if err != nil {
		return false, err
	}

	delivering := false

	for _, delivery := range deliveries {
		if delivery.halfDeleted() {
			if err := c.deletePolicy(ctx, delivery); err != nil {
				return false, err
			}

			continue
		}

		_, placed := delivery.verdict(cluster)
		delivering = delivering || placed || slices.Contains(delivery.clusters(), cluster)
	}

	switch {
	case abandon || removal.confirmedBy(cluster):
		return true, c.deletePolicy(ctx, removal)
	case delivering:
		return false, nil
	}

	if err := c.place(ctx, removal, cluster); err != nil {
		return false, err
	}

	return false, client.IgnoreNotFound(kube.Patch(ctx, c.client, removal.policy, func() { removal.policy.Spec.Disabled = false }))
}
