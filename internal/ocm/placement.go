package ocm

import (
	"context"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/rules"
)

// maxDecisionNames bounds the search for a PlacementDecision's name that no other Placement has taken.
const maxDecisionNames = 5

// Placer is a Placement with its PlacementDecision, or a PlacementRule.
type Placer interface {
	// Object is the Placement or PlacementRule.
	Object() client.Object
	// Unusable says why the hub cannot decide for it, if it cannot.
	Unusable() string
	// Retains reports whether it can hold a retained decision beside the current one.
	Retains() bool
	Decision() (current, retained string)
	// Undecided reports whether there is no decision at all, not even an empty one.
	Undecided() bool
	// KeepOutOfBackups labels the decision. A hub's backup restores it without its status, and a deployer takes that for
	// an order to delete the workload.
	KeepOutOfBackups(ctx context.Context, c client.Client) error
	Decide(ctx context.Context, c client.Client, current, retained string) error
}

// NewPlacement returns the Placer of a Placement, given the PlacementDecisions that are labelled with its name.
func NewPlacement(object *clusterv1beta1.Placement, decisions []clusterv1beta1.PlacementDecision) Placer {
	return &placement{object: object, decisions: decisions}
}

type placement struct {
	object    *clusterv1beta1.Placement
	decisions []clusterv1beta1.PlacementDecision
}

func (p *placement) Object() client.Object { return p.object }

func (p *placement) Retains() bool { return true }

func (p *placement) Unusable() string {
	switch {
	case rules.ScheduledByOCM(rules.KindPlacement, p.object.Annotations, ""):
		return fmt.Sprintf("OCM still schedules Placement %s: kubectl annotate placement %s -n %s --overwrite %s=true",
			p.object.Name, p.object.Name, p.object.Namespace, wire.AnnotationSchedulingDisabled)
	case len(p.decisions) > 1:
		return fmt.Sprintf("Placement %s has %d PlacementDecisions, and DR needs one", p.object.Name, len(p.decisions))
	case len(p.clusters(false)) > 1:
		return fmt.Sprintf("Placement %s puts the workload on %q, and DR needs one cluster", p.object.Name, p.clusters(false))
	default:
		return ""
	}
}

func (p *placement) Decision() (current, retained string) {
	return first(p.clusters(false)), first(p.clusters(true))
}

func (p *placement) Undecided() bool { return len(p.decisions) == 0 }

func (p *placement) KeepOutOfBackups(ctx context.Context, c client.Client) error {
	if p.Undecided() {
		return nil
	}

	decision := &p.decisions[0]

	return kube.Patch(ctx, c, decision, func() { metav1.SetMetaDataLabel(&decision.ObjectMeta, wire.LabelNoBackup, wire.True) })
}

func (p *placement) clusters(retained bool) []string {
	var names []string

	for _, decision := range p.decisions {
		for _, entry := range decision.Status.Decisions {
			if (entry.Reason == wire.DecisionRetained) == retained {
				names = append(names, entry.ClusterName)
			}
		}
	}

	return names
}

func (p *placement) Decide(ctx context.Context, c client.Client, current, retained string) error {
	if p.Undecided() {
		if err := p.createDecision(ctx, c); err != nil {
			return err
		}
	}

	// The field is required, so an empty list must not be nil.
	entries := []clusterv1beta1.ClusterDecision{}
	if current != "" {
		entries = append(entries, clusterv1beta1.ClusterDecision{ClusterName: current, Reason: current})
	}

	if retained != "" {
		entries = append(entries, clusterv1beta1.ClusterDecision{ClusterName: retained, Reason: wire.DecisionRetained})
	}

	decision := &p.decisions[0]

	return kube.PatchStatus(ctx, c, decision, func() { decision.Status.Decisions = entries })
}

func (p *placement) createDecision(ctx context.Context, c client.Client) error {
	for n := 1; n <= maxDecisionNames; n++ {
		name := DecisionName(p.object.Name, n)

		taken, err := kube.GetOrNil[clusterv1beta1.PlacementDecision](ctx, c, p.object.Namespace, name)
		if err != nil {
			return err
		}

		if taken != nil && taken.Labels[wire.LabelPlacement] != p.object.Name {
			continue
		}

		decision := clusterv1beta1.PlacementDecision{ObjectMeta: metav1.ObjectMeta{
			Namespace: p.object.Namespace,
			Name:      name,
			Labels: map[string]string{
				wire.LabelPlacement: p.object.Name, wire.LabelNoBackup: wire.True, wire.LabelCreatedByRamen: wire.True,
			},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: clusterv1beta1.GroupVersion.String(), Kind: "Placement",
				Name: p.object.Name, UID: p.object.UID, Controller: new(true),
			}},
		}}
		if err := c.Create(ctx, &decision); err != nil {
			return err
		}

		p.decisions = append(p.decisions, decision)

		return nil
	}

	return fmt.Errorf("other Placements have taken the first %d names for a decision of %s", maxDecisionNames, p.object.Name)
}

// DecisionName is OCM's name for a Placement's n-th PlacementDecision.
func DecisionName(placement string, n int) string {
	return placement + "-decision-" + strconv.Itoa(n)
}

// NewPlacementRule returns the Placer of a PlacementRule.
func NewPlacementRule(object *governance.PlacementRule) Placer {
	return placementRule{object}
}

type placementRule struct {
	object *governance.PlacementRule
}

func (r placementRule) Object() client.Object { return r.object }

func (r placementRule) Retains() bool { return false }

func (r placementRule) Unusable() string {
	switch {
	case rules.ScheduledByOCM(rules.KindPlacementRule, nil, r.object.Spec.SchedulerName):
		return fmt.Sprintf("OCM still schedules PlacementRule %s: set its spec.schedulerName to %s", r.object.Name, wire.SchedulerRamen)
	case len(r.object.Status.Decisions) > 1:
		return fmt.Sprintf("PlacementRule %s has %d decisions, and DR needs one", r.object.Name, len(r.object.Status.Decisions))
	default:
		return ""
	}
}

func (r placementRule) Decision() (current, retained string) {
	return first(r.object.Status.Decisions).ClusterName, ""
}

func (r placementRule) Undecided() bool { return false }

func (r placementRule) KeepOutOfBackups(context.Context, client.Client) error { return nil }

func (r placementRule) Decide(ctx context.Context, c client.Client, current, _ string) error {
	var decisions []governance.Decision
	if current != "" {
		decisions = []governance.Decision{{ClusterName: current, ClusterNamespace: current}}
	}

	return kube.PatchStatus(ctx, c, r.object, func() { r.object.Status.Decisions = decisions })
}

func first[T any](items []T) (item T) {
	if len(items) > 0 {
		item = items[0]
	}

	return item
}
