package standin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// PlacementLabel marks a hub ConfigMap as an application. Its value names a Placement or PlacementRule in the same
// namespace, and each of the ConfigMap's values is one manifest.
const PlacementLabel = "standin.drlatch.io/placement"

// deployer stands in for Argo CD or a Subscription: it keeps an application's objects on the clusters that its
// placement decides, and deletes them from a cluster that the placement leaves.
type deployer struct{ site *Site }

func startDeployer(c *crew, s *Site) error {
	q := c.loop("deployer", deployer{s}.reconcile)
	inNamespace := func(old, obj client.Object) {
		c.enqueueAll(q, s.hub, &corev1.ConfigMapList{}, client.InNamespace(obj.GetNamespace()), client.HasLabels{PlacementLabel})(old, obj)
	}

	s.deployed.requeue(q)

	return errors.Join(
		c.watch(s.hub, &corev1.ConfigMap{}, func(_, app client.Object) {
			if app.GetLabels()[PlacementLabel] != "" {
				q.Add(client.ObjectKeyFromObject(app))
			}
		}),
		c.watchIfServed(s.hub, &clusterv1beta1.PlacementDecision{}, inNamespace),
		c.watchIfServed(s.hub, object(placementRuleKind), inNamespace))
}

func (d deployer) reconcile(ctx context.Context, key client.ObjectKey) error {
	wanted, err := d.wanted(ctx, key)
	if err != nil {
		return err
	}
	// Only what it deployed is its to delete: PVCs are restored on a cluster before the placement names it.
	var (
		errs     []error
		deployed []ref
	)
	for _, obj := range wanted {
		deployed = append(deployed, refTo(obj))
		errs = append(errs, d.deploy(ctx, obj))
	}

	for _, old := range d.site.deployed.get(key) {
		if slices.Contains(deployed, old) {
			continue
		}

		if err := d.site.managed.Delete(ctx, old.object()); client.IgnoreNotFound(err) != nil {
			deployed, errs = append(deployed, old), append(errs, err)
		}
	}

	d.site.deployed.set(key, deployed)

	return errors.Join(errs...)
}

func (d deployer) wanted(ctx context.Context, key client.ObjectKey) ([]*unstructured.Unstructured, error) {
	var app corev1.ConfigMap
	if err := d.site.hub.cache.Get(ctx, key, &app); err != nil {
		return nil, client.IgnoreNotFound(err)
	}

	clusters, err := decided(ctx, d.site.hub, client.ObjectKey{Namespace: key.Namespace, Name: app.Labels[PlacementLabel]})
	if err != nil || !slices.Contains(clusters, d.site.name) {
		return nil, err
	}

	var objects []*unstructured.Unstructured

	for _, name := range slices.Sorted(maps.Keys(app.Data)) {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(app.Data[name]), obj); err != nil {
			return nil, fmt.Errorf("manifest %s: %w", name, err)
		}

		if obj.GetNamespace() == "" {
			obj.SetNamespace(app.Namespace)
		}

		objects = append(objects, obj)
	}

	return objects, nil
}

func (d deployer) deploy(ctx context.Context, obj *unstructured.Unstructured) error {
	live := refTo(obj).object()

	err := d.site.managed.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if apierrors.IsNotFound(err) {
		return createAll(ctx, d.site.managed, namespace(obj.GetNamespace()), obj)
	}

	if err == nil && deleting(live) {
		return fmt.Errorf("an earlier %s %s is still being deleted", obj.GetKind(), obj.GetName())
	}

	return err
}
