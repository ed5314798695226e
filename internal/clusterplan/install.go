package clusterplan

import (
	"cmp"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

const (
	olmGroup  = "operators.coreos.com"
	olmRole   = "olm"
	fenceRole = "networkfence"

	// The names that Ramen's hub gives.
	subscriptionName  = "ramen-dr-cluster-subscription"
	operatorGroupName = "ramen-operator-group"
)

// agentRoles let OCM's work agent write the custom resources that the hub sends, and watch them for feedback.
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
			Verbs:     []string{"create", "get", "list", "watch", "update", "delete"},
		}},
	}
}

// Subscription has the fields of OLM's Subscription that the hub reads and writes.
type Subscription struct {
	metav1.PartialObjectMetadata `json:",inline"`

	Spec struct {
		SubscriptionSource `json:",inline"`

		StartingCSV         string `json:"startingCSV"`
		InstallPlanApproval string `json:"installPlanApproval"`
	} `json:"spec"`
	Status struct {
		CurrentCSV string `json:"currentCSV"`
	} `json:"status,omitzero"`
}

// SubscriptionSource is the part of a cluster's Subscription that the hub keeps up to date. The starting version is not part
// of it: OLM upgrades an installed operator by itself, and the cluster's catalog may not have the hub's version yet.
type SubscriptionSource struct {
	Package          string `json:"name"`
	Channel          string `json:"channel"`
	Catalog          string `json:"source"`
	CatalogNamespace string `json:"sourceNamespace"`
}

func sourceOf(manifest workv1.Manifest) SubscriptionSource {
	return decode[Subscription](manifest).Spec.SubscriptionSource
}

// subscriptionIn returns the latest Subscription in a work, if there is one.
func subscriptionIn(work Work) (Subscription, bool) {
	if work.ManifestWork != nil {
		for _, manifest := range slices.Backward(work.Spec.Workload.Manifests) {
			if id := identityOf(manifest); id.kind == subscriptionKind && id.name == subscriptionName {
				return decode[Subscription](manifest), true
			}
		}
	}

	return Subscription{}, false
}

// NeedsOLMView reports whether the hub has to find out if the cluster has OLM: its work installs the operator's namespace, and
// has no Subscription or is refused.
func (c *Cluster) NeedsOLMView() bool {
	_, subscribed := subscriptionIn(c.ClusterWork)

	return c.ClusterWork.live() && (!subscribed || c.ClusterWork.ApplyError != "") &&
		slices.ContainsFunc(c.ClusterWork.Spec.Workload.Manifests, func(m workv1.Manifest) bool { return identityOf(m).kind == namespaceKind })
}

func (d *Delivery) installsOperator() bool {
	return d.Config != nil && d.Config.DrClusterOperator.DeploymentAutomationEnabled
}

// operatorInstall returns the dr-cluster operator's namespaces and, where there is OLM, what makes OLM install it. On a
// cluster without OLM the work would never be applied, and the DRCluster never valid.
func (d *Delivery) operatorInstall() []any {
	namespace := d.operatorNamespace()
	objects := []any{named("v1", namespaceKind.Kind, "", namespace)}

	if _, subscribed := subscriptionIn(d.Work); d.OLM == view.Present || d.OLM == view.Unknown && subscribed {
		objects = append(objects, agentRole(olmRole, olmGroup, "operatorgroups"),
			named(olmGroup+"/v1", operatorGroupKind.Kind, namespace, operatorGroupName), d.subscription())
	}

	if d.Config.RamenOpsNamespace != "" {
		objects = append(objects, named("v1", namespaceKind.Kind, "", d.Config.RamenOpsNamespace))
	}

	return objects
}

// subscription takes each setting from the first that has it: the Subscription of Ramen's hub operator, the config, what the
// cluster has installed, and Ramen's default. So a config that loses these keys does not move a vendor's operator to Ramen's
// own catalog.
func (d *Delivery) subscription() Subscription {
	var hub Subscription

	for _, candidate := range d.HubSubscriptions {
		if strings.HasSuffix(candidate.Spec.Package, "-hub-operator") && (hub.Name == "" || candidate.Name < hub.Name) {
			hub = candidate
		}
	}

	// Ramen's packages come in pairs, such as odr-hub-operator and odr-cluster-operator.
	forCluster := func(name string) string { return strings.Replace(name, "-hub-", "-cluster-", 1) }
	installed, _ := subscriptionIn(d.Work)
	config := d.Config.DrClusterOperator

	next := Subscription{PartialObjectMetadata: named(olmGroup+"/v1alpha1", subscriptionKind.Kind, d.operatorNamespace(), subscriptionName)}
	next.Spec.InstallPlanApproval = "Automatic"
	next.Spec.SubscriptionSource = SubscriptionSource{
		Package:          cmp.Or(forCluster(hub.Spec.Package), config.PackageName, installed.Spec.Package, "ramen-dr-cluster-operator"),
		Channel:          cmp.Or(hub.Spec.Channel, config.ChannelName, installed.Spec.Channel, "alpha"),
		Catalog:          cmp.Or(hub.Spec.Catalog, config.CatalogSourceName, installed.Spec.Catalog, "ramen-catalog"),
		CatalogNamespace: cmp.Or(hub.Spec.CatalogNamespace, config.CatalogSourceNamespaceName, installed.Spec.CatalogNamespace, d.RamenNamespace),
	}
	next.Spec.StartingCSV = cmp.Or(forCluster(cmp.Or(hub.Status.CurrentCSV, hub.Spec.StartingCSV)), config.ClusterServiceVersionName,
		installed.Spec.StartingCSV, "ramen-dr-cluster-operator.v0.0.1")

	return next
}

// withoutOLM drops our Subscription and OperatorGroup, which a cluster without OLM can only refuse.
func withoutOLM(manifests []workv1.Manifest) []workv1.Manifest {
	return slices.DeleteFunc(manifests, func(manifest workv1.Manifest) bool {
		id := identityOf(manifest)

		return id.kind == subscriptionKind && id.name == subscriptionName || id.kind == operatorGroupKind && id.name == operatorGroupName
	})
}

func named(apiVersion, kind, namespace, name string) metav1.PartialObjectMetadata {
	return metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
}
