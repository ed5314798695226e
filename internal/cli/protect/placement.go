package protect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/rules"
)

// placement is the Placement or PlacementRule that a new DRPC will decide for.
type placement struct {
	kind string
	// object is as it will be once OCM no longer schedules it, and patch makes it so.
	object client.Object
	patch  client.Patch

	isNew, scheduled bool
	// decided is the cluster that it names now, and unusable why DR could not take it over.
	decided, unusable string
	// owner is the name of the DRPC that has it.
	owner string
	// destination is the namespace that its workload goes to.
	destination string
}

func (p *placement) String() string {
	return p.kind + " " + client.ObjectKeyFromObject(p.object).String()
}

func (p *placement) ref() corev1.ObjectReference {
	return corev1.ObjectReference{Kind: p.kind, Name: p.object.GetName()}
}

// adopt describes an existing placement. unschedule edits the placer's object.
func adopt(kind string, placer ocm.Placer, unschedule func()) *placement {
	before, _ := placer.Object().DeepCopyObject().(client.Object)
	p := &placement{
		kind: kind, object: placer.Object(), destination: before.GetNamespace(), scheduled: placer.Unusable() != "",
		patch: client.MergeFrom(before),
	}

	unschedule()

	p.unusable = placer.Unusable()
	p.decided, _ = placer.Decision()

	return p
}

// placementsIn returns a namespace's placements, less those that the hub has made to deliver secrets.
func placementsIn(ctx context.Context, c client.Reader, namespace string) ([]*placement, error) {
	var (
		placements clusterv1beta1.PlacementList
		decisions  clusterv1beta1.PlacementDecisionList
		ruleList   governance.PlacementRuleList
		found      []*placement
	)

	for _, list := range []client.ObjectList{&placements, &decisions, &ruleList} {
		if err := c.List(ctx, list, client.InNamespace(namespace)); err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
	}

	for i := range placements.Items {
		object := &placements.Items[i]
		own := slices.DeleteFunc(slices.Clone(decisions.Items), func(decision clusterv1beta1.PlacementDecision) bool {
			return decision.Labels[wire.LabelPlacement] != object.Name
		})
		found = append(found, adopt(rules.KindPlacement, ocm.NewPlacement(object, own), func() {
			metav1.SetMetaDataAnnotation(&object.ObjectMeta, wire.AnnotationSchedulingDisabled, wire.True)
		}))
	}

	for i := range ruleList.Items {
		if rule := &ruleList.Items[i]; rule.Labels[wire.LabelCreatedByRamen] != wire.True {
			handOver := func() { rule.Spec.SchedulerName = wire.SchedulerRamen }
			found = append(found, adopt(rules.KindPlacementRule, ocm.NewPlacementRule(rule), handOver))
		}
	}

	drpcs, err := readiness.ListDRPCs(ctx, c, client.InNamespace(namespace))

	for _, p := range found {
		for i := range drpcs {
			if drpcs[i].Spec.PlacementRef.Name == p.object.GetName() {
				p.owner = drpcs[i].Name
			}
		}
	}

	return found, err
}

// findOrMakePlacement returns the placement of that name for a DRPC.
func findOrMakePlacement(ctx context.Context, c client.Reader, drpc client.ObjectKey, name string) (*placement, error) {
	all, err := placementsIn(ctx, c, drpc.Namespace)
	if err != nil {
		return nil, err
	}

	if i := slices.IndexFunc(all, func(p *placement) bool { return p.object.GetName() == name }); i >= 0 {
		return all[i], all[i].check(drpc.Name)
	}

	return &placement{kind: rules.KindPlacement, isNew: true, destination: drpc.Namespace, object: &clusterv1beta1.Placement{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: drpc.Namespace, Name: name, Annotations: map[string]string{wire.AnnotationSchedulingDisabled: wire.True},
		},
		Spec: clusterv1beta1.PlacementSpec{NumberOfClusters: new(int32(1))},
	}}, nil
}

func (p *placement) check(drpc string) error {
	switch {
	case p.owner != "" && p.owner != drpc:
		return fmt.Errorf("%s belongs to DRPC %s", p, p.owner)
	case p.unusable != "":
		return errors.New(p.unusable)
	default:
		return nil
	}
}

// findDeployer returns the placement that deploys an application, or nil if none does. That of an ApplicationSet is in
// the set's namespace, and the user may have named either that or the workload's.
func findDeployer(ctx context.Context, c client.Reader, namespace, app, named string) (*placement, error) {
	sets, err := applicationSets(ctx, c, namespace)
	if err != nil {
		return nil, err
	}

	local, err := placementsIn(ctx, c, namespace)
	if err != nil {
		return nil, err
	}

	var candidates []client.ObjectKey

	for _, p := range local {
		if p.owner == "" || p.owner == app {
			candidates = append(candidates, client.ObjectKeyFromObject(p.object))
		}
	}

	destinations := map[client.ObjectKey]string{}

	for i := range sets {
		key := client.ObjectKey{Namespace: sets[i].Namespace, Name: sets[i].Placement()}
		destinations[key] = sets[i].Spec.Template.Spec.Destination.Namespace

		if key.Name != "" && destinations[key] == namespace && !slices.Contains(candidates, key) {
			candidates = append(candidates, key)
		}
	}

	key, err := choose(candidates, client.ObjectKey{Namespace: namespace, Name: named}, app)
	if key.Name == "" {
		return nil, err
	}

	chosen, err := findOrMakePlacement(ctx, c, client.ObjectKey{Namespace: key.Namespace, Name: app}, key.Name)
	if err == nil && destinations[key] != "" {
		chosen.destination = destinations[key]
	}

	return chosen, err
}

// choose takes the placement that the user has named, or one named after the application, or the only one.
func choose(candidates []client.ObjectKey, named client.ObjectKey, app string) (client.ObjectKey, error) {
	wanted := []string{app, app + "-placement"}
	if named.Name != "" {
		wanted = []string{named.Name}
	}

	names := make([]string, len(candidates))

	for i, candidate := range candidates {
		if slices.Contains(wanted, candidate.Name) {
			return candidate, nil
		}

		names[i] = candidate.Name
	}

	switch {
	case named.Name != "" || len(candidates) == 0:
		return named, nil
	case len(candidates) == 1:
		return candidates[0], nil
	default:
		return named, fmt.Errorf("several placements could be its own: give --placement one of %s", strings.Join(names, ", "))
	}
}

// applicationSets returns those of every namespace, or of one for a user who may see no more.
func applicationSets(ctx context.Context, c client.Reader, namespace string) ([]argocd.ApplicationSet, error) {
	var sets argocd.ApplicationSetList

	err := c.List(ctx, &sets)
	if apierrors.IsForbidden(err) {
		err = c.List(ctx, &sets, client.InNamespace(namespace))
	}

	if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}

	return sets.Items, err
}

// handOver makes the placement, or stops OCM from scheduling it.
func (p *placement) handOver(ctx context.Context, c client.Client) error {
	switch {
	case p.isNew:
		return c.Create(ctx, p.object)
	case p.scheduled:
		return c.Patch(ctx, p.object, p.patch)
	default:
		return nil
	}
}

// manifest returns the placement as it belongs in Git, with the fields of its spec that our types lack.
func (p *placement) manifest(ctx context.Context, c client.Client) (*unstructured.Unstructured, error) {
	kind, err := c.GroupVersionKindFor(p.object)
	if err != nil {
		return nil, err
	}

	source := kube.NewUnstructured(kind)

	if p.isNew {
		source.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(p.object)
	} else {
		err = c.Get(ctx, client.ObjectKeyFromObject(p.object), source)
	}

	if err != nil {
		return nil, err
	}

	annotations := maps.Clone(p.object.GetAnnotations())
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, wire.AnnotationDRPCName, wire.AnnotationDRPCNamespace} {
		delete(annotations, key)
	}

	manifest := &unstructured.Unstructured{Object: map[string]any{"spec": source.Object["spec"]}}
	manifest.SetGroupVersionKind(kind)
	manifest.SetNamespace(p.object.GetNamespace())
	manifest.SetName(p.object.GetName())
	manifest.SetLabels(p.object.GetLabels())
	manifest.SetAnnotations(annotations)

	if p.kind == rules.KindPlacementRule {
		err = unstructured.SetNestedField(manifest.Object, wire.SchedulerRamen, "spec", "schedulerName")
	}

	return manifest, err
}
