package syncer

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/cns"
)

// DriverNamespace is where the driver keeps its CNSVolumeInfos.
const DriverNamespace = "vmware-system-csi"

// Policy returns the storage policy that these fixtures give a class.
func Policy(class string) string { return "policy-" + class }

// Volume returns the record of a volume whose snapshots measure size, or of a new volume if size is empty.
func Volume(namespace, name, storageClass string, size cns.Quantity) *cns.VolumeInfo {
	id := namespace + "-" + name

	volume := &cns.VolumeInfo{
		ObjectMeta: metav1.ObjectMeta{Namespace: DriverNamespace, Name: id},
		Spec: cns.VolumeInfoSpec{
			VolumeID:         id,
			VCenterServer:    "vcenter.example",
			Namespace:        namespace,
			StoragePolicyID:  Policy(storageClass),
			StorageClassName: storageClass,
		},
	}
	if size != "" {
		volume.Spec.ValidSnapshotSize, volume.Spec.SnapshotSize = true, size
		volume.Spec.SnapshotTime = "2025-01-02T03:04:05Z"
	}

	return volume
}

// Usage returns the snapshot usage of a StorageClass, as the syncer creates it.
func Usage(namespace, storageClass string) *cns.StoragePolicyUsage {
	return &cns.StoragePolicyUsage{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: storageClass + "-snapshot-usage"},
		Spec: cns.StoragePolicyUsageSpec{
			StoragePolicyID:       Policy(storageClass),
			StorageClassName:      storageClass,
			ResourceKind:          cns.SnapshotResourceKind,
			ResourceExtensionName: cns.SnapshotExtension,
		},
	}
}

// AttributesClassUsage returns the snapshot usage of a VolumeAttributesClass.
func AttributesClassUsage(namespace, class string) *cns.StoragePolicyUsage {
	usage := Usage(namespace, class)
	usage.Name = "vac-" + usage.Name
	usage.Spec.StorageClassName, usage.Spec.VolumeAttributesClassName = "", class

	return usage
}

// Quota returns the quota on a class's storage policy.
func Quota(namespace, class string, limit cns.Quantity) *cns.StoragePolicyQuota {
	return &cns.StoragePolicyQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: class + "-storagepolicyquota"},
		Spec:       cns.StoragePolicyQuotaSpec{StoragePolicyID: Policy(class), Limit: limit},
	}
}
