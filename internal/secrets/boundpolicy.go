package secrets

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// boundPolicy is a Policy with the rule and binding that place it. The rule and the binding are nil while they are
// missing. Clusters share a Policy, and each adds and removes only itself, under the rule's optimistic lock.
type boundPolicy struct {
	content secretPolicy
	policy  *governance.Policy
	rule    *governance.PlacementRule
	binding *governance.PlacementBinding
}

// findDelivery returns the Policy that delivers target from a namespace of the hub, or nil.
func (c *Distributor) findDelivery(ctx context.Context, namespace string, target client.ObjectKey) (*boundPolicy, error) {
	bound, err := c.listPolicies(ctx, namespace, byDelivery, target.String())
	if len(bound) == 0 {
		return nil, err
	}

	return bound[0], nil
}

func (c *Distributor) listPolicies(ctx context.Context, namespace, index, value string) ([]*boundPolicy, error) {
	if !c.governed {
		return nil, nil
	}

	var policies governance.PolicyList
	if err := c.reader.List(ctx, &policies, client.InNamespace(namespace), client.MatchingFields{index: value}); err != nil {
		return nil, fmt.Errorf("listing policies: %w", err)
	}

	bound := make([]*boundPolicy, len(policies.Items))
	for i := range policies.Items {
		var err error

		bound[i], err = c.withBindings(ctx, &policies.Items[i])
		if err != nil {
			return nil, err
		}
	}

	return bound, nil
}

func (c *Distributor) withBindings(ctx context.Context, policy *governance.Policy) (*boundPolicy, error) {
	r := &boundPolicy{content: secretPolicyOf(policy), policy: policy}

	var err error

	r.rule, err = kube.GetOrNil[governance.PlacementRule](ctx, c.reader, policy.Namespace, r.name(rulePrefix))
	if err != nil {
		return nil, err
	}

	r.binding, err = kube.GetOrNil[governance.PlacementBinding](ctx, c.reader, policy.Namespace, r.name(bindingPrefix))

	return r, err
}

// name returns the name that Ramen's hub gives the rule or the binding. Those of a VolSync key have the Policy's name.
func (r *boundPolicy) name(prefix string) string {
	if r.content.volSync {
		return r.policy.Name
	}

	return prefix + r.policy.Name
}

// clusters returns the clusters that the PlacementRule lists.
func (r *boundPolicy) clusters() []string {
	if r == nil || r.rule == nil {
		return nil
	}

	return clustersOf(r.rule)
}

// halfDeleted reports whether only the Policy is left, as after a crash in deletePolicy.
func (r *boundPolicy) halfDeleted() bool { return r != nil && r.rule == nil }

// verdict returns a cluster's compliance, and whether OCM has placed the Policy there.
func (r *boundPolicy) verdict(cluster string) (compliance string, placed bool) {
	for _, status := range r.policy.Status.Clusters {
		if status.Cluster == cluster {
			return status.Compliant, true
		}
	}

	return "", false
}

func (r *boundPolicy) confirmedBy(cluster string) bool {
	compliance, _ := r.verdict(cluster)

	return compliance == governance.Compliant
}

func clustersOf(rule *governance.PlacementRule) []string {
	names := make([]string, len(rule.Spec.Clusters))
	for i, cluster := range rule.Spec.Clusters {
		names[i] = cluster.Name
	}

	return names
}

// place adds clusters to the PlacementRule, and creates the rule and the binding if they are missing.
func (c *Distributor) place(ctx context.Context, r *boundPolicy, clusters ...string) error {
	var missing []governance.ClusterReference

	for _, cluster := range clusters {
		if !slices.Contains(r.clusters(), cluster) {
			missing = append(missing, governance.ClusterReference{Name: cluster})
		}
	}

	var err error

	if r.rule == nil {
		r.rule = &governance.PlacementRule{ObjectMeta: r.childMeta(rulePrefix), Spec: governance.PlacementRuleSpec{Clusters: missing}}
		err = c.client.Create(ctx, r.rule)
	} else {
		err = kube.Patch(ctx, c.client, r.rule, func() { r.rule.Spec.Clusters = append(r.rule.Spec.Clusters, missing...) })
	}

	if err != nil || r.binding != nil {
		return err
	}

	r.binding = &governance.PlacementBinding{
		ObjectMeta:   r.childMeta(bindingPrefix),
		PlacementRef: governance.Subject{APIGroup: governance.AppsVersion.Group, Kind: "PlacementRule", Name: r.rule.Name},
		Subjects:     []governance.Subject{{APIGroup: governance.PolicyVersion.Group, Kind: "Policy", Name: r.policy.Name}},
	}

	return c.client.Create(ctx, r.binding)
}

// childMeta makes the Policy the owner, so that deleting it by hand, or with its DRPC, leaves nothing.
func (r *boundPolicy) childMeta(prefix string) metav1.ObjectMeta {
	meta := newMeta(r.policy.Namespace, r.name(prefix))

	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: governance.PolicyVersion.String(), Kind: "Policy", Name: r.policy.Name, UID: r.policy.UID,
	}}
	if drpc, ok := ocm.DRPCOf(r.policy); ok {
		meta.Annotations = ocm.DRPCAnnotations(&metav1.ObjectMeta{Namespace: drpc.Namespace, Name: drpc.Name})
	}

	return meta
}

// newMeta keeps an object out of backups. A restored hub creates the object again, and a restored one would have an owner
// reference with a stale UID.
func newMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace,
		Name:      name,
		Labels:    map[string]string{wire.LabelCreatedByRamen: wire.True, wire.LabelNoBackup: wire.True},
	}
}

// unplace takes a cluster off the Policy, which may be nil, and leaves the secret on the cluster. The last cluster
// deletes the Policy, since a rule that names no cluster selects them all.
func (c *Distributor) unplace(ctx context.Context, r *boundPolicy, cluster string) error {
	if r.halfDeleted() {
		return c.deletePolicy(ctx, r)
	}

	if !slices.Contains(r.clusters(), cluster) {
		return nil
	}

	others := slices.DeleteFunc(slices.Clone(r.rule.Spec.Clusters), func(other governance.ClusterReference) bool {
		return other.Name == cluster
	})
	if len(others) == 0 {
		return c.deletePolicy(ctx, r)
	}

	return kube.Patch(ctx, c.client, r.rule, func() { r.rule.Spec.Clusters = others })
}

// deletePolicy deletes the Policy last, since the rule and the binding are found through it. It may race with a cluster that
// joins. That cluster's reconcile sees the deletion and creates all three again, and no secret is touched meanwhile.
func (c *Distributor) deletePolicy(ctx context.Context, r *boundPolicy) error {
	if r.binding != nil {
		if err := kube.Delete(ctx, c.client, r.binding); err != nil {
			return err
		}
	}

	if r.rule != nil {
		if err := kube.Delete(ctx, c.client, r.rule); err != nil {
			return err
		}
	}

	return kube.Delete(ctx, c.client, r.policy)
}
