// Package csiaddons declares the fields of csi-addons' NetworkFence that a hub writes and reads. The hub sees one only
// inside works and views, so it is in no scheme.
package csiaddons

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API of NetworkFence and NetworkFenceClass.
var GroupVersion = schema.GroupVersion{Group: "csiaddons.openshift.io", Version: "v1alpha1"}

// FenceState is what a NetworkFence asks of the storage.
type FenceState string

// The states of a fence.
const (
	Fenced   FenceState = "Fenced"
	Unfenced FenceState = "Unfenced"
)

// The results of a fence's last operation.
const (
	ResultSucceeded = "Succeeded"
	ResultFailed    = "Failed"
)

// The messages of a success. The status has no generation, so only they say which operation succeeded.
const (
	MessageFenced   = "fencing operation successful"
	MessageUnfenced = "unfencing operation successful"
)

// NetworkFence has a storage system refuse, or admit again, the clients in some networks.
type NetworkFence struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   FenceSpec   `json:"spec"`
	Status FenceStatus `json:"status,omitzero"`
}

// FenceSpec names either a class, or a driver with its secret and parameters. Only State and CIDRs can change.
type FenceSpec struct {
	State      FenceState        `json:"fenceState"`
	CIDRs      []string          `json:"cidrs"`
	Class      string            `json:"networkFenceClassName,omitempty"`
	Driver     string            `json:"driver,omitempty"`
	Secret     SecretRef         `json:"secret,omitzero"`
	Parameters map[string]string `json:"parameters,omitempty"`
}

// SecretRef names the driver's credentials on the cluster that runs the fence.
type SecretRef struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// FenceStatus is the outcome of the last operation, which stays until the next one ends.
type FenceStatus struct {
	Result  string `json:"result,omitempty"`
	Message string `json:"message,omitempty"`
}
