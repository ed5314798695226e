package standin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	policyGroup                = "policy.open-cluster-management.io"
	rootPolicyLabel            = policyGroup + "/root-policy"
	hubTemplateErrorAnnotation = policyGroup + "/hub-templates-error"

	compliant, nonCompliant = "Compliant", "NonCompliant"
)

var (
	policyKind  = schema.GroupVersionKind{Group: policyGroup, Version: "v1", Kind: "Policy"}
	bindingKind = policyKind.GroupVersion().WithKind("PlacementBinding")
)

type rootStatus struct {
	Compliant string              `json:"compliant,omitempty"`
	Clusters  []clusterCompliance `json:"status,omitempty"`
}

type clusterCompliance struct {
	Name      string `json:"clustername"`
	Namespace string `json:"clusternamespace"`
	Compliant string `json:"compliant,omitempty"`
}

// propagator stands in for the hub's half of OCM's governance: it copies each Policy into the namespace of every
// cluster it is bound to, and sums up their compliance. It does not watch the secrets that templates read, so a
// rotation needs the trigger-update annotation. Compliance names no generation, and stays as it was until the
// cluster reports again.
type propagator struct {
	hub *cluster
	// written holds the versions of the root and the replica at each replica's last write.
	written ledger[string]
}

func startPropagator(c *crew, hub *cluster) error {
	if !hub.serves(placementRuleKind) {
		return nil
	}

	p := &propagator{hub: hub}
	rules := c.loop("placement rule scheduler", p.scheduleRule)

	err := errors.Join(
		c.watch(hub, object(placementRuleKind), enqueue(rules)),
		c.watch(hub, &clusterv1.ManagedCluster{}, c.enqueueAll(rules, hub, listOf(placementRuleKind))))
	if err != nil || !hub.serves(policyKind) {
		return err
	}

	roots := c.loop("policy propagator", p.propagate)
	inNamespace := func(old, obj client.Object) {
		c.enqueueAll(roots, hub, listOf(policyKind), client.InNamespace(obj.GetNamespace()))(old, obj)
	}

	return errors.Join(
		c.watch(hub, object(policyKind), func(_, policy client.Object) {
			key := client.ObjectKeyFromObject(policy)
			if root, ok := policy.GetLabels()[rootPolicyLabel]; ok {
				key.Namespace, key.Name, _ = strings.Cut(root, ".")
			}

			roots.Add(key)
		}),
		c.watch(hub, object(bindingKind), inNamespace),
		c.watch(hub, object(placementRuleKind), inNamespace))
}

func (p *propagator) propagate(ctx context.Context, key client.ObjectKey) error {
	root := object(policyKind)

	err := p.hub.cache.Get(ctx, key, root)
	if client.IgnoreNotFound(err) != nil {
		return err
	}

	gone := apierrors.IsNotFound(err)

	var clusters []string
	if disabled, _, _ := unstructured.NestedBool(root.Object, "spec", "disabled"); !gone && !disabled {
		clusters, err = p.boundClusters(ctx, key)
		if err != nil {
			return err
		}
	}

	name := key.Namespace + "." + key.Name
	if err := p.deleteReplicas(ctx, name, clusters); err != nil || gone {
		return err
	}

	var (
		status rootStatus
		errs   []error
	)

	verdicts := map[string]bool{}

	for _, cluster := range clusters {
		replica := ref{policyKind, client.ObjectKey{Namespace: cluster, Name: name}}.object()
		errs = append(errs, p.replicate(ctx, root, replica))
		verdict := text(replica, "status", "compliant")
		verdicts[verdict] = true
		status.Clusters = append(status.Clusters, clusterCompliance{cluster, cluster, verdict})
	}

	if verdicts[nonCompliant] {
		status.Compliant = nonCompliant
	} else if verdicts[compliant] && len(verdicts) == 1 {
		status.Compliant = compliant
	}

	return errors.Join(append(errs, writeStatus(ctx, p.hub, root, &status))...)
}

func (p *propagator) boundClusters(ctx context.Context, policy client.ObjectKey) ([]string, error) {
	bindings := listOf(bindingKind)
	if err := p.hub.cache.List(ctx, bindings, client.InNamespace(policy.Namespace)); err != nil {
		return nil, err
	}

	type reference struct {
		APIGroup string `json:"apiGroup"`
		Kind     string `json:"kind"`
		Name     string `json:"name"`
	}

	var clusters []string

	for _, obj := range bindings.Items {
		var binding struct {
			PlacementRef reference   `json:"placementRef"`
			Subjects     []reference `json:"subjects"`
		}
		if err := decode(&obj, &binding); err != nil {
			return nil, err
		}

		if slices.Contains(binding.Subjects, reference{policyGroup, policyKind.Kind, policy.Name}) {
			names, err := decided(ctx, p.hub, client.ObjectKey{Namespace: policy.Namespace, Name: binding.PlacementRef.Name})
			if err != nil {
				return nil, err
			}

			clusters = append(clusters, names...)
		}
	}

	slices.Sort(clusters)

	return slices.Compact(clusters), nil
}

func (p *propagator) deleteReplicas(ctx context.Context, root string, keep []string) error {
	replicas, err := listObjects(ctx, p.hub.cache, listOf(policyKind), client.MatchingLabels{rootPolicyLabel: root})
	for _, replica := range replicas {
		if !slices.Contains(keep, replica.GetNamespace()) {
			err = errors.Join(err, client.IgnoreNotFound(p.hub.Delete(ctx, replica)))
		}
	}

	return err
}

// replicate writes a cluster's copy of a policy. A template that fails is passed on as an annotation.
func (p *propagator) replicate(ctx context.Context, root, replica *unstructured.Unstructured) error {
	cluster, key := replica.GetNamespace(), client.ObjectKeyFromObject(replica)

	// Most events are reports of compliance, which change nothing that is copied.
	if seen := object(policyKind); p.hub.cache.Get(ctx, key, seen) == nil && p.written.get(key) == versions(root, seen) {
		*replica = *seen

		return nil
	}

	annotations := merged(nil, root.GetAnnotations())

	spec, templateErr := hubTemplates(ctx, p.hub, root.GetNamespace(), cluster).resolve(root.Object["spec"])
	if templateErr != nil {
		spec = root.DeepCopy().Object["spec"]
		annotations = merged(annotations, map[string]string{hubTemplateErrorAnnotation: templateErr.Error()})
	}

	labels := map[string]string{
		rootPolicyLabel: replica.GetName(), policyGroup + "/cluster-name": cluster, policyGroup + "/cluster-namespace": cluster,
	}
	maps.Copy(labels, root.GetLabels())

	_, err := controllerutil.CreateOrUpdate(ctx, p.hub, replica, func() error {
		replica.Object["spec"] = spec
		replica.SetLabels(labels)
		replica.SetAnnotations(annotations)

		return nil
	})

	if err == nil && templateErr == nil {
		p.written.set(key, versions(root, replica))
	}

	return errors.Join(err, templateErr)
}

// versions changes with all of the objects but their status.
func versions(objects ...client.Object) (text string) {
	for _, o := range objects {
		text += fmt.Sprintln(o.GetUID(), o.GetGeneration(), o.GetLabels(), o.GetAnnotations())
	}

	return text
}
