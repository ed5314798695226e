package governance

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// A cluster's verdict on a Policy. It is empty until the cluster has answered.
const (
	Compliant    = "Compliant"
	NonCompliant = "NonCompliant"
)

// Policy says what must be true on the clusters that it is bound to.
//
// +kubebuilder:object:root=true
type Policy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PolicySpec   `json:"spec"`
	Status PolicyStatus `json:"status,omitzero"`
}

// PolicyList is a list of Policy objects.
//
// +kubebuilder:object:root=true
type PolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Policy `json:"items"`
}

// PolicySpec holds the templates that each cluster enforces.
type PolicySpec struct {
	// Disabled keeps the Policy off every cluster.
	Disabled          bool             `json:"disabled"`
	RemediationAction string           `json:"remediationAction,omitempty"`
	Templates         []PolicyTemplate `json:"policy-templates"`
}

// PolicyTemplate embeds one object, such as a ConfigurationPolicy.
type PolicyTemplate struct {
	ObjectDefinition runtime.RawExtension `json:"objectDefinition"`
}

// PolicyStatus lists the clusters that the Policy is placed on. It does not say which generation they judged.
type PolicyStatus struct {
	Clusters []ClusterCompliance `json:"status,omitempty"`
}

// ClusterCompliance is one cluster's verdict.
type ClusterCompliance struct {
	Cluster   string `json:"clustername,omitempty"`
	Compliant string `json:"compliant,omitempty"`
}

// PlacementBinding places policies on the clusters that a PlacementRule selects.
//
// +kubebuilder:object:root=true
type PlacementBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	PlacementRef Subject   `json:"placementRef"`
	Subjects     []Subject `json:"subjects"`
}

// PlacementBindingList is a list of PlacementBinding objects.
//
// +kubebuilder:object:root=true
type PlacementBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PlacementBinding `json:"items"`
}

// Subject refers to an object in the binding's namespace.
type Subject struct {
	APIGroup string `json:"apiGroup"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
}

// PlacementRule selects clusters.
//
// +kubebuilder:object:root=true
type PlacementRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PlacementRuleSpec   `json:"spec"`
	Status PlacementRuleStatus `json:"status,omitzero"`
}

// PlacementRuleList is a list of PlacementRule objects.
//
// +kubebuilder:object:root=true
type PlacementRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PlacementRule `json:"items"`
}

// PlacementRuleSpec selects clusters by name.
type PlacementRuleSpec struct {
	SchedulerName string `json:"schedulerName,omitempty"`
	// Clusters must never be written empty: that selects every cluster.
	Clusters []ClusterReference `json:"clusters,omitempty"`
}

// ClusterReference names a ManagedCluster.
type ClusterReference struct {
	Name string `json:"name"`
}

// PlacementRuleStatus is written by the rule's scheduler.
type PlacementRuleStatus struct {
	Decisions []Decision `json:"decisions,omitempty"`
}

// Decision is one chosen cluster.
type Decision struct {
	ClusterName      string `json:"clusterName,omitempty"`
	ClusterNamespace string `json:"clusterNamespace,omitempty"`
}
