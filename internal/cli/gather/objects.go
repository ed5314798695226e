package gather

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/rules"
)

// filter chooses the objects of a list that go into the archive.
type filter func(*unstructured.Unstructured) bool

func everything(*unstructured.Unstructured) bool { return true }

func named(name string) client.ListOption {
	return client.MatchingFields{metav1.ObjectNameField: name}
}

func (c *collection) collectObjects(ctx context.Context) error {
	selected := func(drpc *unstructured.Unstructured) bool { return c.selection.Matches(drpc) }

	drpcs, err := c.list(ctx, ramen.GroupVersion.WithKind(rules.KindDRPC), selected, c.selection.ListOptions()...)

	switch {
	case meta.IsNoMatchError(err) && c.selection.Name == "":
		// A managed cluster with the guard alone.
		c.add(ctx, &ramen.VolumeReplicationGroup{}, everything, client.InNamespace(c.selection.Namespace))
	case err != nil:
		return err
	case len(drpcs) == 0 && c.selection.Name != "":
		return fmt.Errorf("there is no DRPlacementControl %q in namespace %q", c.selection.Name, c.selection.Namespace)
	}

	ours := c.ownedBy(drpcs)

	for _, kind := range []client.Object{&ramen.DRPolicy{}, &ramen.DRCluster{}, &clusterv1.ManagedCluster{}} {
		c.add(ctx, kind, everything)
	}

	for _, kind := range []client.Object{&workv1.ManifestWork{}, &view.ManagedClusterView{}, &governance.Policy{}} {
		c.add(ctx, kind, ours)
	}

	for _, kind := range []client.Object{&clusterv1beta1.Placement{}, &clusterv1beta1.PlacementDecision{}, &governance.PlacementRule{}} {
		c.add(ctx, kind, placementOf(drpcs), client.InNamespace(c.selection.Namespace))
	}

	c.add(ctx, &v1alpha1.DRRecord{}, c.recordSelected, client.InNamespace(c.selection.Namespace))
	c.add(ctx, &coordinationv1.Lease{}, everything, named(wire.HubLease))
	c.collectConfig(ctx)
	c.learnVolSyncKeys(ctx, drpcs)
	c.collectEvents(ctx)

	return nil
}

// ownedBy chooses what the hub has made for these DRPCs or for a cluster. Other programs' works are none of our business.
func (c *collection) ownedBy(drpcs []unstructured.Unstructured) filter {
	keys := map[client.ObjectKey]bool{}
	for i := range drpcs {
		keys[client.ObjectKeyFromObject(&drpcs[i])] = true
	}

	wholeHub := c.selection.Namespace == "" && c.selection.Labels.Empty()

	return func(object *unstructured.Unstructured) bool {
		// What a deleted DRPC has left behind may be the very problem.
		if owner, marked := ocm.DRPCOf(object); marked {
			return keys[owner] || wholeHub
		}

		return ocm.MadeByRamen(object)
	}
}

func (c *collection) recordSelected(record *unstructured.Unstructured) bool {
	name, _, _ := unstructured.NestedString(record.Object, "spec", "drpc")
	labels, _, _ := unstructured.NestedStringMap(record.Object, "spec", "labels")

	return c.selection.Matches(&metav1.ObjectMeta{Namespace: record.GetNamespace(), Name: name, Labels: labels})
}

func placementOf(drpcs []unstructured.Unstructured) filter {
	keys := map[client.ObjectKey]bool{}

	for i := range drpcs {
		name, _, _ := unstructured.NestedString(drpcs[i].Object, "spec", "placementRef", "name")
		keys[client.ObjectKey{Namespace: drpcs[i].GetNamespace(), Name: name}] = true
	}

	return func(object *unstructured.Unstructured) bool {
		return keys[client.ObjectKeyFromObject(object)] ||
			keys[client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[wire.LabelPlacement]}]
	}
}

// collectConfig also reads the secrets that the configuration names, only to strike their values from every file.
func (c *collection) collectConfig(ctx context.Context) {
	for _, name := range []string{wire.HubConfigMap, wire.ClusterConfigMap} {
		for _, configMap := range c.add(ctx, &corev1.ConfigMap{}, everything, named(name)) {
			text, _, _ := unstructured.NestedString(configMap.Object, "data", wire.ConfigKey)

			config, err := ramenconfig.Parse(text)
			if err != nil {
				c.problem("ConfigMap "+name, errUnreadableConfig)

				continue
			}

			for _, profile := range config.S3StoreProfiles {
				c.learnSecret(ctx, configMap.GetNamespace(), profile.S3SecretRef.Name)
			}
		}
	}
}

func (c *collection) learnVolSyncKeys(ctx context.Context, drpcs []unstructured.Unstructured) {
	for i := range drpcs {
		c.learnSecret(ctx, drpcs[i].GetNamespace(), wire.VolSyncHubSecretName(drpcs[i].GetName()))
	}
}

func (c *collection) learnSecret(ctx context.Context, namespace, name string) {
	secret, err := kube.GetOrNil[corev1.Secret](ctx, c.Client, namespace, name)
	if secret == nil {
		c.problem("the search of logs and messages for the values of Secret "+namespace+"/"+name, err)

		return
	}

	for _, value := range secret.Data {
		c.redactor.learn(string(value))
	}
}

// collectEvents takes those about the objects that are in the archive so far, and about Ramen's cluster-wide ones.
func (c *collection) collectEvents(ctx context.Context) {
	about := func(event *unstructured.Unstructured) bool {
		object, _, _ := unstructured.NestedStringMap(event.Object, "involvedObject")

		return c.files[fileOf(object["kind"], object["namespace"], object["name"])] != nil
	}

	c.add(ctx, &corev1.Event{}, about, client.InNamespace(c.selection.Namespace))

	if !slices.Contains([]string{"", metav1.NamespaceDefault}, c.selection.Namespace) {
		c.add(ctx, &corev1.Event{}, about, client.InNamespace(metav1.NamespaceDefault))
	}
}

// add is list for a kind that the cluster need not serve, and that the user may not be allowed to read.
func (c *collection) add(ctx context.Context, like client.Object, keep filter, options ...client.ListOption) []unstructured.Unstructured {
	var objects []unstructured.Unstructured

	kind, err := c.Client.GroupVersionKindFor(like)
	if err == nil {
		objects, err = c.list(ctx, kind, keep, options...)
	}

	if !meta.IsNoMatchError(err) {
		c.problem(kind.Kind, err)
	}

	return objects
}

// list puts the chosen objects into the archive, redacted, and returns them whole.
func (c *collection) list(
	ctx context.Context, kind schema.GroupVersionKind, keep filter, options ...client.ListOption,
) ([]unstructured.Unstructured, error) {
	list := kube.NewUnstructuredList(kind)
	if err := c.Client.List(ctx, list, options...); err != nil {
		return nil, err
	}

	kept := slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool { return !keep(&object) })

	for _, object := range kept {
		text, err := yaml.Marshal(c.redactor.redact(object.Object))
		if err != nil {
			return nil, err
		}

		c.files[fileOf(kind.Kind, object.GetNamespace(), object.GetName())] = text
	}

	return kept, nil
}

func fileOf(kind, namespace, name string) string {
	return path.Join("objects", strings.ToLower(kind), namespace, name+".yaml")
}
