package secrets

import (
	"context"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

func (c *Distributor) deliverByPolicy(ctx context.Context, payload Payload, clusters []string) (bool, error) {
	r, err := c.ensurePolicy(ctx, payload)
	if err != nil {
		return false, err
	}

	if err := c.place(ctx, r, clusters...); err != nil {
		return false, err
	}

	delivered := true

	for _, cluster := range clusters {
		if !r.confirmedBy(cluster) {
			delivered = false
		} else if err := c.releaseWork(ctx, cluster, payload); err != nil {
			return false, err
		}
	}

	return delivered, nil
}

func (c *Distributor) ensurePolicy(ctx context.Context, payload Payload) (*boundPolicy, error) {
	r, err := c.findDelivery(ctx, payload.policy.Namespace, payload.Target)
	if err != nil {
		return nil, err
	}

	if r == nil {
		return c.createPolicy(ctx, payload)
	}

	want := r.content
	want.templates = payload.templates

	spec, err := want.spec()
	if err != nil {
		return nil, err
	}

	return r, kube.Patch(ctx, c.client, r.policy, func() {
		payload.mark(&r.policy.ObjectMeta)
		// Ramen's hub spells the same Policy differently, and a takeover has no reason to rewrite it.
		if r.policy.Spec.Disabled || !maps.Equal(r.content.templates, payload.templates) {
			r.policy.Spec = spec
		}
	})
}

// createPolicy takes the name that Ramen's hub would, unless that is too long or names another Policy. Secret "vault" and Velero's
// form of secret "ault" would share one, for instance.
func (c *Distributor) createPolicy(ctx context.Context, payload Payload) (*boundPolicy, error) {
	namespace, name := payload.policy.Namespace, payload.policy.Name

	taken, err := kube.GetOrNil[governance.Policy](ctx, c.reader, namespace, name)
	if err != nil {
		return nil, err
	}

	if taken != nil && secretPolicyOf(taken).target != payload.Target || len(namespace)+len(name) > maxPolicyName {
		name = hashedPolicyName(namespace, "drlatch-", payload.Target.String())
	}

	policy := &governance.Policy{ObjectMeta: newMeta(namespace, name)}
	payload.mark(&policy.ObjectMeta)

	want := secretPolicy{config: payload.configName(name), compliance: mustHave, target: payload.Target, templates: payload.templates}

	policy.Spec, err = want.spec()
	if err != nil {
		return nil, err
	}

	if err := c.client.Create(ctx, policy); err != nil {
		return nil, err
	}

	return c.withBindings(ctx, policy)
}

func (p Payload) mark(policy *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(policy, wire.AnnotationPolicyTrigger, p.revision)

	if p.owner == nil {
		return
	}

	maps.Copy(policy.Annotations, ocm.DRPCAnnotations(p.owner))

	if !metav1.IsControlledBy(policy, p.owner) {
		policy.OwnerReferences = ownedBy(p.owner)
	}
}

func (c *Distributor) heldByPolicy(ctx context.Context, cluster string) ([]clusterplan.HeldSecret, error) {
	if !c.governed {
		return nil, nil
	}

	var rules governance.PlacementRuleList
	if err := c.reader.List(ctx, &rules, client.InNamespace(c.namespace), client.MatchingFields{byCluster: cluster}); err != nil {
		return nil, fmt.Errorf("listing the PlacementRules of cluster %s: %w", cluster, err)
	}

	var held []clusterplan.HeldSecret

	for i := range rules.Items {
		policy, err := kube.GetOrNil[governance.Policy](ctx, c.reader, c.namespace, strings.TrimPrefix(rules.Items[i].Name, rulePrefix))
		if err != nil {
			return nil, err
		}

		if policy == nil {
			continue
		}

		if r := (boundPolicy{content: secretPolicyOf(policy), policy: policy}); r.content.compliance == mustHave && !r.content.volSync {
			held = append(held, clusterplan.HeldSecret{Target: r.content.target, Confirmed: r.confirmedBy(cluster)})
		}
	}

	return held, nil
}

// ClustersFor returns the clusters whose S3 secrets or removals may change with an object of one of the Kinds.
// It runs in an event handler, so it never waits for a write.
func (c *Distributor) ClustersFor(ctx context.Context, object client.Object) ([]string, error) {
	fromCache := *c
	fromCache.reader = c.cache

	return fromCache.clustersFor(ctx, object)
}

func (c *Distributor) clustersFor(ctx context.Context, object client.Object) ([]string, error) {
	var clusters []string

	name := object.GetName()
	switch object := object.(type) {
	case *governance.Policy:
		found := secretPolicyOf(object)
		if found.compliance == mustNotHave {
			return []string{object.Annotations[wire.AnnotationDRClusterName]}, nil
		}
		// A removal waits for the delivery to leave its cluster.
		removals, err := c.listPolicies(ctx, c.namespace, byRemoval, found.target.String())
		if err != nil {
			return nil, err
		}

		for _, removal := range removals {
			clusters = append(clusters, removal.policy.Annotations[wire.AnnotationDRClusterName])
		}
	case *governance.PlacementRule:
		if object.Namespace == c.namespace && strings.HasPrefix(name, rulePrefix) {
			return clustersOf(object), nil
		}
	case *governance.PlacementBinding:
		name = strings.TrimPrefix(name, bindingPrefix)
	}

	if object.GetNamespace() != c.namespace {
		return clusters, nil
	}

	rule, err := kube.GetOrNil[governance.PlacementRule](ctx, c.reader, c.namespace, rulePrefix+name)
	if rule == nil {
		return clusters, err
	}

	return append(clusters, clustersOf(rule)...), nil
}
