// Package view declares the ManagedClusterView API, which no light Go module offers, and how to read one.
//
// +kubebuilder:object:generate=true
// +groupName=view.open-cluster-management.io
// +versionName=v1beta1
package view

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API that stolostron's work-manager add-on serves.
var GroupVersion = schema.GroupVersion{Group: "view.open-cluster-management.io", Version: "v1beta1"}

// AddToScheme registers the view types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ManagedClusterView{}, &ManagedClusterViewList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)

	return nil
}

// The one condition of a view, and its reasons.
const (
	ConditionProcessing = "Processing"
	ReasonRead          = "GetResourceProcessing"
	ReasonReadFailed    = "GetResourceFailed"
	ReasonUnknownKind   = "ResourceGVKInvalid"
)

// ManagedClusterView mirrors one object of a managed cluster into that cluster's namespace on the hub.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type ManagedClusterView struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitzero"`
}

// Spec says what to read.
type Spec struct {
	Scope Scope `json:"scope,omitempty"`
}

// Scope identifies the object.
type Scope struct {
	Group                 string `json:"apiGroup,omitempty"`
	Version               string `json:"version,omitempty"`
	Kind                  string `json:"kind,omitempty"`
	Resource              string `json:"resource,omitempty"`
	Name                  string `json:"name,omitempty"`
	Namespace             string `json:"namespace,omitempty"`
	UpdateIntervalSeconds int32  `json:"updateIntervalSeconds,omitempty"`
}

// Status is the agent's last answer. A failed read leaves the old Result in place: use Read, not the field.
type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// +kubebuilder:pruning:PreserveUnknownFields
	Result runtime.RawExtension `json:"result,omitzero"`
}

// ManagedClusterViewList is a list of views.
//
// +kubebuilder:object:root=true
type ManagedClusterViewList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ManagedClusterView `json:"items"`
}
