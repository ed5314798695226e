// Package argocd declares the few fields of Argo CD's ApplicationSet that say where a Placement's workload goes.
//
// +kubebuilder:object:generate=true
// +groupName=argoproj.io
// +versionName=v1alpha1
package argocd

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drlatch/drlatch/api/wire"
)

// GroupVersion is Argo CD's API.
var GroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// AddToScheme registers the types, which are for reading only.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ApplicationSet{}, &ApplicationSetList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)

	return nil
}

// ApplicationSet deploys an application to the clusters that its generators yield.
//
// +kubebuilder:object:root=true
type ApplicationSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec Spec `json:"spec"`
}

// Placement returns the name of the Placement, in the set's own namespace, that its first generator follows.
func (s *ApplicationSet) Placement() string {
	if len(s.Spec.Generators) == 0 {
		return ""
	}

	return s.Spec.Generators[0].ClusterDecisionResource.LabelSelector.MatchLabels[wire.LabelPlacement]
}

// Spec is an ApplicationSet's spec.
type Spec struct {
	Generators []Generator `json:"generators"`
	Template   Template    `json:"template"`
}

// Generator yields clusters.
type Generator struct {
	ClusterDecisionResource DecisionGenerator `json:"clusterDecisionResource,omitzero"`
}

// DecisionGenerator yields the clusters of the PlacementDecisions that it selects.
type DecisionGenerator struct {
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

// Template is the Application that each cluster gets.
type Template struct {
	Spec ApplicationSpec `json:"spec"`
}

// ApplicationSpec is an Application's spec.
type ApplicationSpec struct {
	Destination Destination `json:"destination"`
}

// Destination is where the workload goes on its cluster.
type Destination struct {
	Namespace string `json:"namespace,omitempty"`
}

// ApplicationSetList is a list of ApplicationSets.
//
// +kubebuilder:object:root=true
type ApplicationSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ApplicationSet `json:"items"`
}
