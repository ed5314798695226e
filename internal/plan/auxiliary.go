package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
)

// The kinds that a DRPC reads from its clusters.
var (
	VRGKind       = ramen.GroupVersion.WithKind(wire.KindVRG)
	PVCKind       = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	NamespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	RecipeKind    = ramen.GroupVersion.WithKind("Recipe")
)

// Ref names an object on a managed cluster.
type Ref struct {
	Kind schema.GroupVersionKind
	types.NamespacedName
}

// Auxiliary is a Namespace or a Recipe, as it is copied from one cluster to another.
type Auxiliary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec map[string]runtime.RawExtension `json:"spec,omitempty"`
}

// Ref names the object.
func (a *Auxiliary) Ref() Ref {
	return Ref{a.GroupVersionKind(), types.NamespacedName{Namespace: a.Namespace, Name: a.Name}}
}

func newAuxiliary(ref Ref) *Auxiliary {
	object := &Auxiliary{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	object.SetGroupVersionKind(ref.Kind)

	return object
}

// AuxiliaryRefs returns what a DRPC's VRGs need around them: their own namespace first, and then what is copied from
// the primary, which is a discovered application's namespaces and the recipe.
func AuxiliaryRefs(drpc *ramen.DRPlacementControl, vrgNamespace string) []Ref {
	refs := []Ref{{NamespaceKind, types.NamespacedName{Name: vrgNamespace}}}

	if Discovered(drpc) {
		for _, name := range *drpc.Spec.ProtectedNamespaces {
			refs = append(refs, Ref{NamespaceKind, types.NamespacedName{Name: name}})
		}
	}

	if protection := drpc.Spec.KubeObjectProtection; protection != nil && protection.RecipeRef != nil {
		if recipe := protection.RecipeRef; recipe.Name != "" && recipe.Name != wire.BuiltInVMRecipe {
			refs = append(refs, Ref{RecipeKind, types.NamespacedName{Namespace: cmp.Or(recipe.Namespace, vrgNamespace), Name: recipe.Name}})
		}
	}

	return refs
}

// deliverAuxiliaries returns the steps that give each cluster with a VRG what that VRG needs around it.
func (p *planner) deliverAuxiliaries() []Step {
	if p.DRPC.DeletionTimestamp != nil {
		return nil
	}

	var steps []Step

	refs, primary := AuxiliaryRefs(p.DRPC, p.Namespace), p.primaryCluster()

	for _, cluster := range p.clusters {
		if cluster.DesiredVRG == nil || cluster.WorkDeleting || cluster.decommissioned() {
			continue
		}

		// The VRG's own namespace has nothing to keep up, and one that Ramen's own hub delivered is left as it is.
		if work := cluster.auxiliaryWork(refs[0]); work == nil || !work.Orphans || !work.Marked {
			namespace := newAuxiliary(refs[0])
			namespace.Annotations = map[string]string{wire.AnnotationDRPCName: p.DRPC.Name, wire.AnnotationDRPCNamespace: p.DRPC.Namespace}
			steps = append(steps, Step{Op: DeliverAuxiliary, Cluster: cluster.Name, Auxiliary: namespace, BestEffort: true})
		}

		if !p.established() || p.BlockedReason != "" || p.SpecError != "" {
			continue
		}

		if primary != nil && primary != cluster {
			steps = append(steps, p.copyAuxiliaries(primary, cluster, refs[1:])...)
		}

		steps = append(steps, cluster.removeAuxiliaryWorks(refs)...)
	}

	return steps
}

func (p *planner) copyAuxiliaries(from, to *ClusterState, refs []Ref) []Step {
	var steps []Step

	for _, ref := range refs {
		p.view(from, ref)

		original := from.Auxiliaries[ref]
		if original == nil {
			continue
		}

		object := newAuxiliary(ref)
		object.Labels = original.Labels

		if ref.Kind == RecipeKind {
			object.Spec = original.Spec
		} else {
			object.Annotations = maps.Clone(original.Annotations)
		}

		// OpenShift gives each cluster's namespace its own range of user IDs.
		if !p.DRPC.Spec.RetainNamespaceSCCAcrossPeers || !p.Config.RetainNamespaceSCCAcrossPeers {
			maps.DeleteFunc(object.Annotations, func(key, _ string) bool { return strings.Contains(key, "sa.scc") })
		}

		if work := to.auxiliaryWork(ref); work == nil || !work.Orphans || !work.Marked || !sameAuxiliary(work.Object, object) {
			steps = append(steps, Step{Op: DeliverAuxiliary, Cluster: to.Name, Auxiliary: object, BestEffort: true})
		}
	}

	return steps
}

func sameAuxiliary(a, b *Auxiliary) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		maps.EqualFunc(a.Spec, b.Spec, func(a, b runtime.RawExtension) bool { return slices.Equal(a.Raw, b.Raw) })
}

func (s *ClusterState) auxiliaryWork(ref Ref) *AuxiliaryWork {
	if i := slices.IndexFunc(s.AuxiliaryWorks, func(work AuxiliaryWork) bool { return work.Object.Ref() == ref }); i >= 0 {
		return &s.AuxiliaryWorks[i]
	}

	return nil
}

// recipe returns the DRPC's recipe as the hub has copied it to a cluster, or nil.
func (p *planner) recipe() *Auxiliary {
	for _, ref := range AuxiliaryRefs(p.DRPC, p.Namespace) {
		for _, cluster := range p.clusters {
			if work := cluster.auxiliaryWork(ref); work != nil && ref.Kind == RecipeKind {
				return work.Object
			}
		}
	}

	return nil
}

// removeAuxiliaryWorks returns the steps that delete each work whose object is not kept, and leave the object on the
// cluster. Until Orphan is applied, deleting a namespace's work deletes the namespace.
func (s *ClusterState) removeAuxiliaryWorks(keep []Ref) []Step {
	var steps []Step

	for _, work := range s.AuxiliaryWorks {
		// A DRPC has one work for its recipe, which takes the new recipe in place of the old.
		replaced := work.Object.Kind == RecipeKind.Kind && slices.ContainsFunc(keep, func(ref Ref) bool { return ref.Kind == RecipeKind })
		step := Step{Op: Orphan, Cluster: s.Name, AuxiliaryWork: work.Name, BestEffort: len(keep) > 0}

		switch {
		case work.Deleting || replaced || slices.Contains(keep, work.Object.Ref()):
		case !work.Orphans:
			steps = append(steps, step)
		case work.Applied || s.decommissioned():
			step.Op = RemoveAuxiliaryWork
			steps = append(steps, step)
		}
	}

	return steps
}

// view asks for a view of an object. The answer comes with a later observation.
func (p *planner) view(cluster *ClusterState, ref Ref) {
	if !slices.Contains(p.plan.Views[cluster.Name], ref) {
		p.plan.Views[cluster.Name] = append(p.plan.Views[cluster.Name], ref)
	}
}
