package standin

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var placementRuleKind = schema.FromAPIVersionAndKind("apps.open-cluster-management.io/v1", "PlacementRule")

type placementRule struct {
	Spec struct {
		SchedulerName   string                `json:"schedulerName"`
		Clusters        []named               `json:"clusters"`
		ClusterSelector *metav1.LabelSelector `json:"clusterSelector"`
	} `json:"spec"`
	Status struct {
		Decisions []ruleDecision `json:"decisions,omitempty"`
	} `json:"status"`
}

type named struct {
	Name string `json:"name"`
}

type ruleDecision struct {
	ClusterName      string `json:"clusterName"`
	ClusterNamespace string `json:"clusterNamespace"`
}

// decided lists the clusters of the Placement or PlacementRule with a name, those retained for a failover included.
func decided(ctx context.Context, hub *cluster, placement client.ObjectKey) ([]string, error) {
	var decisions clusterv1beta1.PlacementDecisionList

	err := hub.cache.List(ctx, &decisions, client.InNamespace(placement.Namespace),
		client.MatchingLabels{clusterv1beta1.PlacementLabel: placement.Name})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}

	var clusters []string

	for _, item := range decisions.Items {
		for _, decision := range item.Status.Decisions {
			clusters = append(clusters, decision.ClusterName)
		}
	}

	if len(decisions.Items) > 0 || !hub.serves(placementRuleKind) {
		return clusters, nil
	}

	obj := object(placementRuleKind)
	if err := hub.cache.Get(ctx, placement, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}

	var rule placementRule

	err = decode(obj, &rule)
	for _, decision := range rule.Status.Decisions {
		clusters = append(clusters, decision.ClusterName)
	}

	return clusters, err
}

// scheduleRule stands in for the default scheduler of PlacementRules. Like it, it takes a rule that names no
// cluster and has no selector to mean every cluster.
func (p *propagator) scheduleRule(ctx context.Context, key client.ObjectKey) error {
	obj := object(placementRuleKind)
	if err := p.hub.cache.Get(ctx, key, obj); err != nil {
		return client.IgnoreNotFound(err)
	}

	var rule placementRule
	if err := decode(obj, &rule); err != nil || rule.Spec.SchedulerName != "" && rule.Spec.SchedulerName != "default" {
		return err
	}

	selector := labels.Everything()

	if len(rule.Spec.Clusters) == 0 && rule.Spec.ClusterSelector != nil {
		var err error

		selector, err = metav1.LabelSelectorAsSelector(rule.Spec.ClusterSelector)
		if err != nil {
			return err
		}
	}

	clusters, err := listObjects(ctx, p.hub.cache, &clusterv1.ManagedClusterList{}, client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return err
	}

	var names []string

	for _, c := range clusters {
		if len(rule.Spec.Clusters) == 0 || slices.Contains(rule.Spec.Clusters, named{c.GetName()}) {
			names = append(names, c.GetName())
		}
	}

	slices.Sort(names)

	rule.Status.Decisions = nil
	for _, name := range names {
		rule.Status.Decisions = append(rule.Status.Decisions, ruleDecision{name, name})
	}

	return writeStatus(ctx, p.hub, obj, &rule.Status)
}
