package drpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/rules"
)

func (p *scope) findPlacement(ctx context.Context) error {
	ref := p.drpc.Spec.PlacementRef
	p.seen.Placement.Gone = true

	if err := rules.CheckPlacementRef(p.drpc); err != nil {
		p.block("%s", err)

		return nil
	}

	placer, err := p.findPlacer(ctx, ref.Kind, ref.Name)
	if err != nil {
		return err
	}

	if placer == nil {
		p.block("There is no %q named %q in this namespace", cmp.Or(ref.Kind, "Placement"), ref.Name)

		return nil
	}

	// The annotations outlive a deleted DRPC, so only one that exists holds the placement.
	if owner, marked := ocm.DRPCOf(placer.Object()); marked && owner != p.key() {
		other, err := kube.GetOrNil[ramen.DRPlacementControl](ctx, p.client, owner.Namespace, owner.Name)
		if err != nil || other != nil && other.Spec.PlacementRef.Name == ref.Name {
			p.block("%s belongs to DRPC %s", ref.Name, owner)

			return err
		}
	}

	p.placer = placer
	p.seen.Placement.Retains, p.seen.Placement.Gone = placer.Retains(), kube.Deleting(placer.Object())
	p.seen.Placement.Current, p.seen.Placement.Retained = placer.Decision()
	p.seen.Placement.Undecided = placer.Undecided()

	if why := placer.Unusable(); why != "" {
		p.block("%s", why)
	}

	return nil
}

// findPlacer tries a PlacementRule first where no kind is given, as upstream does.
func (p *scope) findPlacer(ctx context.Context, kind, name string) (ocm.Placer, error) {
	if p.servesRules && (kind == "" || kind == "PlacementRule") {
		rule, err := kube.GetOrNil[governance.PlacementRule](ctx, p.client, p.drpc.Namespace, name)
		if err != nil || rule != nil {
			return ocm.NewPlacementRule(rule), err
		}
	}

	if kind != "" && kind != "Placement" {
		return nil, nil
	}

	placement, err := kube.GetOrNil[clusterv1beta1.Placement](ctx, p.client, p.drpc.Namespace, name)
	if err != nil || placement == nil {
		return nil, err
	}

	decisions, err := p.findDecisions(ctx, placement)

	return ocm.NewPlacement(placement, decisions), err
}

// findDecisions lists for the names and then gets each. A get waits for our last write to that one object, where a
// consistent list would wait for those of every other application.
func (p *scope) findDecisions(ctx context.Context, placement *clusterv1beta1.Placement) ([]clusterv1beta1.PlacementDecision, error) {
	var list clusterv1beta1.PlacementDecisionList

	err := p.client.List(ctx, &list, client.InNamespace(placement.Namespace), client.MatchingFields{byPlacement: placement.Name},
		client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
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
		decision, err := kube.GetOrNil[clusterv1beta1.PlacementDecision](ctx, p.client, placement.Namespace, name)
		if err != nil {
			return nil, err
		}

		if decision != nil && decision.Labels[wire.LabelPlacement] == placement.Name {
			decisions = append(decisions, *decision)
		}
	}

	return decisions, nil
}

// findNamespace chooses the VRGs' namespace. It stays the same from the first VRG on: another would abandon them.
func (p *scope) findNamespace(ctx context.Context) error {
	namespace := p.drpc.Annotations[wire.AnnotationAppNamespace]
	if latched := plan.LatchedOf(p.drpc); latched != nil {
		namespace = latched.Namespace
	}

	if namespace == "" && p.servesApplicationSets && p.seen.Placement.Retains && !plan.Discovered(p.drpc) {
		var sets argocd.ApplicationSetList

		err := p.client.List(ctx, &sets, client.InNamespace(p.drpc.Namespace),
			client.MatchingFields{byPlacement: p.drpc.Spec.PlacementRef.Name})
		if err != nil {
			return fmt.Errorf("listing ApplicationSets: %w", err)
		}

		for _, set := range sets.Items {
			destination := set.Spec.Template.Spec.Destination.Namespace
			if namespace != "" && destination != namespace {
				p.block("ApplicationSets deploy this Placement to several namespaces: name one in the annotation %s",
					wire.AnnotationAppNamespace)
			}

			namespace = destination
		}
	}

	p.seen.Namespace = cmp.Or(namespace, p.drpc.Namespace)

	if err := rules.CheckAppNamespace(p.seen.Namespace); err != nil {
		p.block("%s", err)
	}

	return nil
}

// ensureFinalizers ties the DRPC and its placement together: deleting either disables DR, and both wait until it is done.
func (p *scope) ensureFinalizers(ctx context.Context) error {
	if kube.Deleting(p.drpc) || p.placer == nil {
		return nil
	}

	placement := p.placer.Object()

	kind, err := p.client.GroupVersionKindFor(placement)
	if err != nil {
		return err
	}

	asked := p.drpc.Annotations[wire.AnnotationAppNamespace]

	err = kube.Patch(ctx, p.client, p.drpc, func() {
		controllerutil.AddFinalizer(p.drpc, wire.FinalizerDRPC)
		p.drpc.Labels = labels.Merge(labels.Set{wire.LabelBackup: wire.LabelBackupValue}, p.drpc.Labels)
		metav1.SetMetaDataAnnotation(&p.drpc.ObjectMeta, wire.AnnotationAppNamespace, p.seen.Namespace)

		// A backup may name the Placement of the old hub, and the garbage collector deletes a DRPC whose owner is gone.
		p.drpc.OwnerReferences = slices.DeleteFunc(p.drpc.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == kind.Kind && owner.Name == placement.GetName() && owner.UID != placement.GetUID()
		})

		if metav1.GetControllerOfNoCopy(p.drpc) == nil {
			p.drpc.OwnerReferences = append(p.drpc.OwnerReferences, metav1.OwnerReference{
				APIVersion: kind.GroupVersion().String(), Kind: kind.Kind,
				Name: placement.GetName(), UID: placement.GetUID(), Controller: new(true),
			})
		}
	})
	if err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}

	if asked != "" && asked != p.seen.Namespace {
		p.warn(wire.ReasonNamespaceLatched, fmt.Sprintf("The annotation %s was set back from %q to %q, where the VRGs are. "+
			"To protect another namespace, create another DRPC", wire.AnnotationAppNamespace, asked, p.seen.Namespace))
	}

	// The label must not hold up a failover, so a failure is only reported.
	p.recordError(p.placer.KeepOutOfBackups(ctx, p.client))

	err = kube.Patch(ctx, p.client, placement, func() {
		controllerutil.AddFinalizer(placement, wire.FinalizerDRPC)
		placement.SetAnnotations(labels.Merge(placement.GetAnnotations(), ocm.DRPCAnnotations(p.drpc)))
	})
	if err != nil {
		return fmt.Errorf("claiming %s %s: %w", kind.Kind, placement.GetName(), err)
	}

	return nil
}
