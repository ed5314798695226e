package clusterplan

import (
	"cmp"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

const (
	olmGroup  = "operators.coreos.com"
	olmRole   = "olm"
	fenceRole = "networkfence"
)

// agentRoles let OCM's work agent write the custom resources that the hub sends.
func agentRoles() []any {
	group := ramen.GroupVersion.Group
	return []any{
		agentRole("volrepgroup", group, "volumereplicationgroups"),
		agentRole("mmode", group, "maintenancemodes"),
		agentRole("drclusterconfig", group, "drclusterconfigs"),
		agentRole(fenceRole, "csiaddons.openshift.io", "networkfences"),
		agentRole("recipe", group, "recipes"),
	}
}

func agentRoleIdentity(name string) identity {
	return identity{
		kind: schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"},
		name: "open-cluster-management:klusterlet-work-sa:agent:" + name + "-edit",
	}
}

func agentRole(name, group, resource string) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		TypeMeta: metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole"},
		ObjectMeta: metav1.ObjectMeta{
			Name:   agentRoleIdentity(name).name,
			Labels: map[string]string{wire.LabelAggregateToWork: wire.True},
		},
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{group},
			Resources: []string{resource},
			Verbs:     []string{"create", "get", "list", "update", "delete"},
		}},
	}
}

type subscription struct {
	metav1.PartialObjectMetadata `json:",inline"`

	Spec struct {
		subscriptionSource `json:",inline"`

		StartingCSV         string `json:"startingCSV"`
		InstallPlanApproval string `json:"installPlanApproval"`
	} `json:"spec"`
}

// subscriptionSource is the part of a Subscription that follows the config. The starting version does not: OLM
// upgrades an installed operator by itself, and the cluster's catalog may not have the hub's version yet.
type subscriptionSource struct {
	Package          string `json:"name"`
	Channel          string `json:"channel"`
	Catalog          string `json:"source"`
	CatalogNamespace string `json:"sourceNamespace"`
}

func sourceOf(manifest workv1.Manifest) subscriptionSource {
	return decode[subscription](manifest).Spec.subscriptionSource
}

func (d *Delivery) installsOperator() bool {
	return d.Config != nil && d.Config.DrClusterOperator.DeploymentAutomationEnabled
}

// operatorInstall has OLM install the dr-cluster operator, with the names and defaults of Ramen's hub.
func (d *Delivery) operatorInstall() []any {
	namespace, settings := d.operatorNamespace(), d.Config.DrClusterOperator

	operator := subscription{PartialObjectMetadata: named(olmGroup+"/v1alpha1", "Subscription", namespace, "ramen-dr-cluster-subscription")}
	operator.Spec.subscriptionSource = subscriptionSource{
		Package:          cmp.Or(settings.PackageName, "ramen-dr-cluster-operator"),
		Channel:          cmp.Or(settings.ChannelName, "alpha"),
		Catalog:          cmp.Or(settings.CatalogSourceName, "ramen-catalog"),
		CatalogNamespace: cmp.Or(settings.CatalogSourceNamespaceName, d.RamenNamespace),
	}
	operator.Spec.StartingCSV = cmp.Or(settings.ClusterServiceVersionName, "ramen-dr-cluster-operator.v0.0.1")
	operator.Spec.InstallPlanApproval = "Automatic"

	objects := []any{
		named("v1", "Namespace", "", namespace),
		agentRole(olmRole, olmGroup, "operatorgroups"),
		named(olmGroup+"/v1", "OperatorGroup", namespace, "ramen-operator-group"),
		operator,
	}
	if d.Config.RamenOpsNamespace != "" {
		objects = append(objects, named("v1", "Namespace", "", d.Config.RamenOpsNamespace))
	}
	return objects
}

func named(apiVersion, kind, namespace, name string) metav1.PartialObjectMetadata {
	return metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
}
