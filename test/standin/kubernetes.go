package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// controllerManager stands in for the parts of kube-controller-manager that the other stand-ins depend on.
type controllerManager struct{ *cluster }

func startControllerManager(c *crew, managed *cluster) error {
	m := controllerManager{managed}
	roles := c.loop("role aggregation", m.aggregateRoles)
	claims := c.loop("PVC protection", m.releaseClaims)
	namespaces := c.loop("namespace deletion", m.finishNamespace)
	byNamespace := func(_, obj client.Object) { claims.Add(client.ObjectKey{Namespace: obj.GetNamespace()}) }

	return errors.Join(
		c.watch(managed, &rbacv1.ClusterRole{}, func(_, _ client.Object) { roles.Add(client.ObjectKey{}) }),
		c.watch(managed, &corev1.PersistentVolumeClaim{}, byNamespace),
		c.watch(managed, &corev1.Pod{}, byNamespace),
		c.watch(managed, &corev1.Namespace{}, enqueue(namespaces)))
}

func (m controllerManager) aggregateRoles(ctx context.Context, _ client.ObjectKey) error {
	var all rbacv1.ClusterRoleList
	if err := m.cache.List(ctx, &all); err != nil {
		return err
	}

	for _, role := range all.Items {
		if role.AggregationRule == nil {
			continue
		}

		rules, err := m.selectedRules(ctx, role.AggregationRule.ClusterRoleSelectors)
		if err != nil {
			return err
		}

		if err := patch(ctx, m, &role, func() { role.Rules = rules }); err != nil {
			return err
		}
	}

	return nil
}

func (m controllerManager) selectedRules(ctx context.Context, selectors []metav1.LabelSelector) ([]rbacv1.PolicyRule, error) {
	var rules []rbacv1.PolicyRule

	for _, labelSelector := range selectors {
		selector, err := metav1.LabelSelectorAsSelector(&labelSelector)
		if err != nil {
			return nil, err
		}

		var parts rbacv1.ClusterRoleList
		if err := m.cache.List(ctx, &parts, client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, err
		}

		slices.SortFunc(parts.Items, func(a, b rbacv1.ClusterRole) int { return strings.Compare(a.Name, b.Name) })

		for _, part := range parts.Items {
			rules = append(rules, part.Rules...)
		}
	}

	return rules, nil
}

// releaseClaims lets the deleted PVCs of a namespace go once no pod uses them.
func (m controllerManager) releaseClaims(ctx context.Context, key client.ObjectKey) error {
	var claims corev1.PersistentVolumeClaimList
	if err := m.cache.List(ctx, &claims, client.InNamespace(key.Namespace)); err != nil {
		return err
	}

	for _, pvc := range claims.Items {
		if !deleting(&pvc) {
			continue
		}

		used, err := inUse(ctx, m, &pvc)
		if err == nil && !used {
			err = removeFinalizer(ctx, m, &pvc, "kubernetes.io/pvc-protection")
		}

		if err != nil {
			return err
		}
	}

	return nil
}

func inUse(ctx context.Context, r client.Reader, pvc *corev1.PersistentVolumeClaim) (bool, error) {
	var pods corev1.PodList
	if err := r.List(ctx, &pods, client.InNamespace(pvc.Namespace)); err != nil {
		return false, err
	}

	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return slices.Contains(claimsOf(&pod.Spec), pvc.Name) }), nil
}

// finishNamespace empties a deleted namespace of the kinds that hold data, so that deleting one costs what it would.
func (m controllerManager) finishNamespace(ctx context.Context, key client.ObjectKey) error {
	var ns corev1.Namespace
	if err := m.cache.Get(ctx, key, &ns); err != nil || !deleting(&ns) {
		return client.IgnoreNotFound(err)
	}

	left := 0

	for _, kind := range []client.ObjectList{&corev1.PodList{}, &corev1.PersistentVolumeClaimList{},
		&ramen.VolumeReplicationGroupList{}, &corev1.ConfigMapList{}, &corev1.SecretList{}} {
		objects, err := listObjects(ctx, m, kind, client.InNamespace(ns.Name))
		if err != nil {
			return err
		}

		left += len(objects)
		for _, obj := range objects {
			if err := m.Delete(ctx, obj); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}

	if left > 0 {
		return fmt.Errorf("%d objects are left", left)
	}

	ns.Spec.Finalizers = nil

	return client.IgnoreNotFound(m.SubResource("finalize").Update(ctx, &ns))
}
