package drpc

import (
	"context"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

var (
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	recipeKind    = ramen.GroupVersion.WithKind("Recipe")
)

// portable is an object as it is copied from one cluster to another.
type portable struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec *runtime.RawExtension `json:"spec,omitempty"`
}

// ensureNamespaces gives a cluster what its VRG needs around it: its namespace, and on the peer, copies of a discovered
// application's namespaces and of its recipe.
func (p *scope) ensureNamespaces(ctx context.Context, cluster, home string) {
	p.recordError(p.deliverNamespace(ctx, cluster, metav1.ObjectMeta{Name: p.seen.Namespace, Annotations: ocm.DRPCAnnotations(p.drpc)}))

	if home == "" || home == cluster || p.seen.SpecError != "" {
		return
	}

	if plan.Discovered(p.drpc) {
		for _, namespace := range *p.drpc.Spec.ProtectedNamespaces {
			p.recordError(p.copyNamespace(ctx, home, cluster, namespace))
		}
	}

	if protection := p.drpc.Spec.KubeObjectProtection; protection != nil && protection.RecipeRef != nil {
		p.recordError(p.copyRecipe(ctx, home, cluster, *protection.RecipeRef))
	}
}

func (p *scope) copyNamespace(ctx context.Context, from, to, name string) error {
	viewed, err := p.openView(ctx, from, p.sharedName(wire.ViewName, "ns", name), namespaceKind, client.ObjectKey{Name: name})
	if err != nil {
		return err
	}

	original, _ := view.Read[portable](viewed, p.cluster(from).Available)
	if original == nil {
		return nil
	}

	// OpenShift gives each cluster's namespace its own range of user IDs.
	if !p.drpc.Spec.RetainNamespaceSCCAcrossPeers || !p.seen.Config.RetainNamespaceSCCAcrossPeers {
		maps.DeleteFunc(original.Annotations, func(key, _ string) bool { return strings.Contains(key, "sa.scc") })
	}

	return p.deliverNamespace(ctx, to, metav1.ObjectMeta{Name: name, Labels: original.Labels, Annotations: original.Annotations})
}

func (p *scope) deliverNamespace(ctx context.Context, cluster string, metadata metav1.ObjectMeta) error {
	namespace := &portable{ObjectMeta: metadata}
	namespace.SetGroupVersionKind(namespaceKind)

	// The VRG's own namespace has nothing to keep up, and one that upstream's hub delivered is left as it is.
	return p.deliver(ctx, cluster, p.namespaceWorkName(metadata.Name), nil, namespace, metadata.Name != p.seen.Namespace)
}

func (p *scope) copyRecipe(ctx context.Context, from, to string, ref ramen.RecipeRef) error {
	if ref.Name == wire.BuiltInVMRecipe || ref.Name == "" {
		return nil
	}

	key := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
	if key.Namespace == "" {
		key.Namespace = p.seen.Namespace
	}

	viewed, err := p.openView(ctx, from, p.sharedName(wire.ViewName, "recipe", key.Name, key.Namespace), recipeKind, key)
	if err != nil {
		return err
	}

	recipe, _ := view.Read[portable](viewed, p.cluster(from).Available)
	if recipe == nil {
		return nil
	}

	recipe.ObjectMeta = metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: recipe.Labels}
	name := p.sharedName(wire.WorkName, "recipe", p.drpc.Name, p.seen.Namespace)

	return p.deliver(ctx, to, name, map[string]string{wire.LabelRecipe: key.Name}, recipe, true)
}

// deliver ships an object that stays on the cluster when its work goes.
func (p *scope) deliver(ctx context.Context, cluster string, name wire.Name, labels map[string]string, object *portable, update bool) error {
	free, stored, err := findOwn[workv1.ManifestWork](ctx, p, cluster, name, nil)
	if err != nil {
		return err
	}

	if stored != nil && !update && ocm.Orphans(stored) {
		return nil
	}

	work, err := ocm.NewWork(cluster, free, ocm.DRPCAnnotations(p.drpc), object)
	if err != nil {
		return err
	}

	maps.Copy(work.Labels, labels)
	ocm.Orphan(work)
	_, err = ocm.EnsureWork(ctx, p.client, work)

	return err
}

func (p *scope) cluster(name string) *plan.ClusterState {
	return &p.seen.Clusters[slices.IndexFunc(p.seen.Clusters, func(cluster plan.ClusterState) bool { return cluster.Name == name })]
}
