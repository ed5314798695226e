package cns

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group of every kind in this package.
const Group = "cns.vmware.com"

// VolumeVersion is the only version of CNSVolumeInfo.
const VolumeVersion = "v1alpha1"

// Versions names the versions to speak to one cluster.
//
// Supervisors differ in which versions of usages and quotas they serve. One Go type reads them all, but a client
// can map a type to only one version, so the choice is made before the types are registered.
//
// +kubebuilder:object:generate=false
type Versions struct {
	Usage string
	// Quota is empty where StoragePolicyQuota is not served.
	Quota string
}

// AddToScheme registers the kinds of this package at these versions.
func (v Versions) AddToScheme(scheme *runtime.Scheme) {
	add := func(version string, types ...runtime.Object) {
		gv := schema.GroupVersion{Group: Group, Version: version}
		scheme.AddKnownTypes(gv, types...)
		metav1.AddToGroupVersion(scheme, gv)
	}
	volumes := schema.GroupVersion{Group: Group, Version: VolumeVersion}
	scheme.AddKnownTypeWithName(volumes.WithKind("CNSVolumeInfo"), &VolumeInfo{})
	scheme.AddKnownTypeWithName(volumes.WithKind("CNSVolumeInfoList"), &VolumeInfoList{})
	metav1.AddToGroupVersion(scheme, volumes)

	add(v.Usage, &StoragePolicyUsage{}, &StoragePolicyUsageList{})

	if v.Quota != "" {
		add(v.Quota, &StoragePolicyQuota{}, &StoragePolicyQuotaList{})
	}
}
