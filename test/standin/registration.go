package standin

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WorkAgentUser is who the work agent is on a managed cluster.
const WorkAgentUser = "system:serviceaccount:open-cluster-management-agent:klusterlet-work-sa"

// ClusterID is the value of a cluster's id.k8s.io claim.
func ClusterID(cluster string) string { return cluster + "-id" }

// hubGroup is the group of the site's agents on the hub.
func (s *Site) hubGroup() string { return "system:open-cluster-management:" + s.name }

// register does what joining a hub does: a ManagedCluster, its namespace, and the work agent's access on both sides.
func (s *Site) register(ctx context.Context) error {
	err := createAll(ctx, s.hub, namespace(s.name), &clusterv1.ManagedCluster{
		ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{"name": s.name}},
		Spec:       clusterv1.ManagedClusterSpec{HubAcceptsClient: true},
	})
	if err != nil {
		return err
	}

	if err := createAll(ctx, s.managed, append(aggregatedRoles(), namespace(s.ramenNamespace))...); err != nil || s.programs != nil {
		return err // A real agent comes with its own access.
	}

	const role = "open-cluster-management:managedcluster:work"

	inNamespace := metav1.ObjectMeta{Namespace: s.name, Name: role}

	return errors.Join(createAll(ctx, s.managed, workAgentAccess()...), createAll(ctx, s.hub,
		&rbacv1.Role{ObjectMeta: inNamespace, Rules: []rbacv1.PolicyRule{
			allow(workv1.GroupName, []string{"manifestworks", "manifestworks/status"}, "get", "update", "patch"),
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: inNamespace,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: s.hubGroup()}},
		}))
}

const workRolePrefix = "open-cluster-management:klusterlet-work:"

// aggregatedRoles returns the roles that the klusterlet's operator and OLM make. OLM's covers no OperatorGroups.
func aggregatedRoles() []client.Object {
	return []client.Object{
		&rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: workRolePrefix + "aggregate"},
			AggregationRule: &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{
				{MatchLabels: map[string]string{"open-cluster-management.io/aggregate-to-work": "true"}},
			}},
		},
		&rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{
				Name: "aggregate-olm-edit", Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-admin": "true"},
			},
			Rules: []rbacv1.PolicyRule{
				allow("operators.coreos.com", []string{"subscriptions"}, "get", "list", "watch", "create", "update", "patch", "delete"),
			},
		},
	}
}

// workAgentAccess is what the real agent may do: no custom resource, until a ClusterRole is aggregated to it.
func workAgentAccess() []client.Object {
	write := []string{"get", "list", "watch", "create", "update", "patch"}
	all := append([]string{"delete"}, write...)

	objects := []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: workRolePrefix + "execution"}, Rules: []rbacv1.PolicyRule{
			allow("", []string{"namespaces"}, all...),
			allow("apiextensions.k8s.io", []string{"customresourcedefinitions"}, all...),
			allow("scheduling.k8s.io", []string{"priorityclasses"}, all...),
			allow(rbacv1.GroupName, []string{"clusterrolebindings", "rolebindings"}, all...),
			allow(rbacv1.GroupName, []string{"clusterroles", "roles"}, append([]string{"escalate", "bind"}, all...)...),
			allow("admissionregistration.k8s.io",
				[]string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"}, write...),
		}},
	}
	for _, role := range []string{"admin", workRolePrefix + "execution", workRolePrefix + "aggregate"} {
		objects = append(objects, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "klusterlet-work-sa:" + role},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: WorkAgentUser}},
		})
	}

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "open-cluster-management-agent", Name: "klusterlet-work-sa"}}

	return append(objects, namespace(account.Namespace), account)
}

func allow(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func (s *Site) reportAvailability(ctx context.Context, status metav1.ConditionStatus, reason string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var mc clusterv1.ManagedCluster
		if err := s.hub.Get(ctx, client.ObjectKey{Name: s.name}, &mc); err != nil {
			return err
		}

		mc.Status.ClusterClaims = []clusterv1.ManagedClusterClaim{{Name: "id.k8s.io", Value: ClusterID(s.name)}}
		setConditions(&mc.Status.Conditions, 0,
			condition(clusterv1.ManagedClusterConditionHubAccepted, true, "HubClusterAdminAccepted", ""),
			condition(clusterv1.ManagedClusterConditionJoined, true, "ManagedClusterJoined", ""),
			metav1.Condition{Type: clusterv1.ManagedClusterConditionAvailable, Status: status, Reason: reason})

		return s.hub.Status().Update(ctx, &mc)
	})
}
