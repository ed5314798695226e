package cns

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// AnnotationMissingSnapshotCapacity is "true" on a usage whose total rests on a volume of unknown size.
	AnnotationMissingSnapshotCapacity = "csi.vsphere.missing-snapshot-aggregated-capacity"

	// SnapshotResourceKind is the resourceKind of a snapshot usage.
	SnapshotResourceKind = "VolumeSnapshot"
	// SnapshotExtension is the resourceExtensionName of the driver's snapshot usages. Other components keep
	// usages of their own in the same namespaces.
	SnapshotExtension = "snapshot.cns.vsphere.vmware.com"
)

// VolumeInfo is a CNSVolumeInfo, the driver's record of one volume. It lives in the driver's namespace.
//
// +kubebuilder:object:root=true
type VolumeInfo struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec VolumeInfoSpec `json:"spec"`
}

// VolumeInfoSpec says whose a volume is and how large its snapshots are.
type VolumeInfoSpec struct {
	VolumeID      string `json:"volumeID"`
	VCenterServer string `json:"vCenterServer"`
	// Namespace is that of the volume's PVC, where its usages live.
	Namespace        string `json:"namespace,omitempty"`
	StoragePolicyID  string `json:"storagePolicyID,omitempty"`
	StorageClassName string `json:"storageClassName,omitempty"`
	// VolumeAttributeClassName is set by a policy migration, which leaves StorageClassName as it was.
	VolumeAttributeClassName string `json:"volumeAttributeClassName,omitempty"`

	// ValidSnapshotSize is false on a new volume, and when vCenter could not measure the snapshots. SnapshotSize
	// then keeps its last value.
	ValidSnapshotSize bool     `json:"validaggregatedsnapshotsize"`
	SnapshotSize      Quantity `json:"aggregatedsnapshotsize,omitempty"`
	// SnapshotTime is when the snapshots were last measured. Only its presence matters, so it is not parsed.
	SnapshotTime string `json:"snapshotlatestoperationcompletetime,omitempty"`
}

// VolumeInfoList is a list of VolumeInfo.
//
// +kubebuilder:object:root=true
type VolumeInfoList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VolumeInfo `json:"items"`
}

// StoragePolicyUsage records what one kind of resource uses of a storage policy in a namespace.
//
// +kubebuilder:object:root=true
type StoragePolicyUsage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   StoragePolicyUsageSpec   `json:"spec"`
	Status StoragePolicyUsageStatus `json:"status,omitzero"`
}

// StoragePolicyUsageSpec says what a usage counts.
type StoragePolicyUsageSpec struct {
	StoragePolicyID string `json:"storagePolicyId"`
	// StorageClassName is empty on the usage of a VolumeAttributesClass.
	StorageClassName string `json:"storageClassName"`
	// VolumeAttributesClassName exists from v1alpha3.
	VolumeAttributesClassName string `json:"volumeAttributesClassName,omitempty"`
	ResourceKind              string `json:"resourceKind"`
	ResourceExtensionName     string `json:"resourceExtensionName"`
}

// StoragePolicyUsageStatus is empty on a new usage.
type StoragePolicyUsageStatus struct {
	QuotaUsage QuotaUsage `json:"quotaUsage,omitzero"`
}

// QuotaUsage is the storage in use, and that set aside for operations in flight.
type QuotaUsage struct {
	Used     Quantity `json:"used,omitempty"`
	Reserved Quantity `json:"reserved,omitempty"`
}

// StoragePolicyUsageList is a list of StoragePolicyUsage.
//
// +kubebuilder:object:root=true
type StoragePolicyUsageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StoragePolicyUsage `json:"items"`
}

// StoragePolicyQuota limits what all kinds of resource together may use of a storage policy in a namespace.
//
// +kubebuilder:object:root=true
type StoragePolicyQuota struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec StoragePolicyQuotaSpec `json:"spec"`
}

// StoragePolicyQuotaSpec is a policy and its optional limit.
type StoragePolicyQuotaSpec struct {
	StoragePolicyID string   `json:"storagePolicyId"`
	Limit           Quantity `json:"limit,omitempty"`
}

// StoragePolicyQuotaList is a list of StoragePolicyQuota.
//
// +kubebuilder:object:root=true
type StoragePolicyQuotaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StoragePolicyQuota `json:"items"`
}
