// Package governance declares the fields of OCM's Policy, PlacementBinding and PlacementRule that drlatch uses.
// Their own modules would pull in whole controllers. The types are partial: patch them, and never update them.
//
// +kubebuilder:object:generate=true
package governance

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API groups of these types.
var (
	PolicyVersion = schema.GroupVersion{Group: "policy.open-cluster-management.io", Version: "v1"}
	AppsVersion   = schema.GroupVersion{Group: "apps.open-cluster-management.io", Version: "v1"}
)

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(PolicyVersion, &Policy{}, &PolicyList{}, &PlacementBinding{}, &PlacementBindingList{})
	scheme.AddKnownTypes(AppsVersion, &PlacementRule{}, &PlacementRuleList{})
	metav1.AddToGroupVersion(scheme, PolicyVersion)
	metav1.AddToGroupVersion(scheme, AppsVersion)

	return nil
}
