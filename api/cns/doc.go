// Package cns declares the few fields of the vSphere CSI driver's kinds that drlatch reads.
//
// The types are partial, so objects of these kinds must be patched and never updated: an update would erase
// every field left out here.
//
// +kubebuilder:object:generate=true
package cns
