# On a Supervisor these come from the vSphere CSI driver: a snapshot usage, and a volume that is charged to it.
apiVersion: v1
kind: Namespace
metadata:
  name: tenant
---
apiVersion: v1
kind: Namespace
metadata:
  name: vmware-system-csi
---
apiVersion: cns.vmware.com/v1alpha2
kind: StoragePolicyUsage
metadata:
  name: gold-snapshot-usage
  namespace: tenant
spec:
  storagePolicyId: gold-policy
  storageClassName: gold
  resourceApiGroup: snapshot.storage.k8s.io
  resourceKind: VolumeSnapshot
  resourceExtensionName: snapshot.cns.vsphere.vmware.com
---
apiVersion: cns.vmware.com/v1alpha1
kind: CNSVolumeInfo
metadata:
  name: volume-1
  namespace: vmware-system-csi
spec:
  volumeID: volume-1
  vCenterServer: vcenter.example.com
  namespace: tenant
  storagePolicyID: gold-policy
  storageClassName: gold
  capacity: 1Gi
  aggregatedsnapshotsize: 10Mi
  validaggregatedsnapshotsize: true
  snapshotlatestoperationcompletetime: "2026-01-01T00:00:00Z"
