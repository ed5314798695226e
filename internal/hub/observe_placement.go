package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/rules"
)

func (a *Application) readPlacement(ctx context.Context) error {
	if a.observer.WithoutPlacements {
		a.Placement = plan.Placement{Decision: plan.Decision{Current: plan.LastPlacedOn(a.DRPC)}, Retains: true}

		return nil
	}

	ref := a.DRPC.Spec.PlacementRef
	a.Placement.Gone = true

	if err := rules.CheckPlacementRef(a.DRPC); err != nil {
		a.block("%s", err)

		return nil
	}

	placer, err := a.findPlacer(ctx)
	if err != nil {
		return err
	}

	if placer == nil {
		a.block("There is no %q named %q in this namespace", cmp.Or(ref.Kind, "Placement"), ref.Name)

		return nil
	}

	// The annotations outlive a deleted DRPC, so only one that exists holds the placement.
	if owner, marked := ocm.DRPCOf(placer.Object()); marked && owner != a.Key() {
		other, err := kube.GetOrNil[ramen.DRPlacementControl](ctx, a.observer.Reader, owner.Namespace, owner.Name)
		if err != nil || other != nil && other.Spec.PlacementRef.Name == ref.Name {
			a.block("%s belongs to DRPC %s", ref.Name, owner)

			return err
		}
	}

	a.Placer = placer
	a.Placement.Retains, a.Placement.Deleting = placer.Retains(), kube.Deleting(placer.Object())
	a.Placement.Gone = a.Placement.Deleting
	a.Placement.Current, a.Placement.Retained = placer.Decision()
	a.Placement.Undecided = placer.Undecided()

	if why := placer.Unusable(); why != "" {
		a.block("%s", why)
	}

	return nil
}

func (a *Application) findPlacer(ctx context.Context) (ocm.Placer, error) {
	for _, key := range rules.PlacementsOf(a.DRPC) {
		switch {
		case key.Kind == rules.KindPlacementRule && a.observer.ServesRules:
			rule, err := kube.GetOrNil[governance.PlacementRule](ctx, a.observer.Reader, key.Namespace, key.Name)
			if err != nil || rule != nil {
				return ocm.NewPlacementRule(rule), err
			}
		case key.Kind == rules.KindPlacement:
			placement, err := kube.GetOrNil[clusterv1beta1.Placement](ctx, a.observer.Reader, key.Namespace, key.Name)
			if err != nil || placement == nil {
				return nil, err
			}

			decisions, err := a.findDecisions(ctx, placement)

			return ocm.NewPlacement(placement, decisions), err
		}
	}

	return nil, nil
}

// findDecisions lists for the names and then gets each. A get waits for our last write to that one object, where a
// consistent list would wait for those of every other application.
func (a *Application) findDecisions(ctx context.Context, placement *clusterv1beta1.Placement) ([]clusterv1beta1.PlacementDecision, error) {
	var list clusterv1beta1.PlacementDecisionList

	err := a.observer.Reader.List(ctx, &list, client.InNamespace(placement.Namespace), client.MatchingFields{ByPlacement: placement.Name},
		kube.Peek)
	if err != nil {
		return nil, fmt.Errorf("listing the decisions of Placement %s: %w", placement.Name, err)
	}

	names := []string{ocm.DecisionName(placement.Name, 1)}

	for _, decision := range list.Items {
		if !slices.Contains(names, decision.Name) {
			names = append(names, decision.Name)
		}
	}

	var decisions []clusterv1beta1.PlacementDecision

	for _, name := range names {
		decision, err := kube.GetOrNil[clusterv1beta1.PlacementDecision](ctx, a.observer.Reader, placement.Namespace, name)
		if err != nil {
			return nil, err
		}

		if decision != nil && decision.Labels[wire.LabelPlacement] == placement.Name {
			decisions = append(decisions, *decision)
		}
	}

	return decisions, nil
}

// readNamespace chooses the VRGs' namespace. It stays the same from the first VRG on: another would abandon them.
func (a *Application) readNamespace(ctx context.Context) error {
	namespace := a.DRPC.Annotations[wire.AnnotationAppNamespace]
	if latched := plan.LatchedOf(a.DRPC); latched != nil {
		namespace = latched.Namespace
	}

	if namespace == "" && a.observer.ServesApplicationSets && a.Placement.Retains && !plan.Discovered(a.DRPC) {
		var sets argocd.ApplicationSetList

		err := a.observer.Reader.List(ctx, &sets, client.InNamespace(a.DRPC.Namespace),
			client.MatchingFields{ByPlacement: a.DRPC.Spec.PlacementRef.Name})
		if err != nil {
			return fmt.Errorf("listing ApplicationSets: %w", err)
		}

		for _, set := range sets.Items {
			destination := set.Spec.Template.Spec.Destination.Namespace
			if namespace != "" && destination != namespace {
				a.block("ApplicationSets deploy this Placement to several namespaces: name one in the annotation %s",
					wire.AnnotationAppNamespace)
			}

			namespace = destination
		}
	}

	a.Namespace = cmp.Or(namespace, a.DRPC.Namespace)

	if err := rules.CheckAppNamespace(a.Namespace); err != nil {
		a.block("%s", err)
	}

	return nil
}
