# The vSphere CSI driver's kinds, in the versions that its published CRDs serve. Only what drlatch relies on is checked.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cnsvolumeinfoes.cns.vmware.com
spec:
  group: cns.vmware.com
  names: {kind: CNSVolumeInfo, plural: cnsvolumeinfoes}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [volumeID, vCenterServer]
            properties:
              volumeID: {type: string}
              vCenterServer: {type: string}
              namespace: {type: string}
              storagePolicyID: {type: string}
              storageClassName: {type: string}
              volumeAttributeClassName: {type: string}
              k8sCompliantName: {type: string}
              capacity: {x-kubernetes-int-or-string: true}
              validaggregatedsnapshotsize: {type: boolean}
              aggregatedsnapshotsize: {x-kubernetes-int-or-string: true}
              snapshotlatestoperationcompletetime: {type: string, format: date-time}
              zones: {type: array, items: {type: string}}
              isLinkedClone: {type: boolean}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: storagepolicyusages.cns.vmware.com
spec:
  group: cns.vmware.com
  names: {kind: StoragePolicyUsage, plural: storagepolicyusages}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: false
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [storagePolicyId, storageClassName, resourceKind, resourceExtensionName]
            x-kubernetes-validations:
            - {rule: self == oldSelf, message: the spec is immutable}
            properties:
              storagePolicyId: {type: string, maxLength: 128}
              storageClassName: {type: string, maxLength: 64}
              resourceKind: {type: string, maxLength: 64}
              resourceApiGroup: {type: string}
              resourceExtensionName: {type: string}
              resourceExtensionNamespace: {type: string}
          status:
            type: object
            properties:
              quotaUsage:
                type: object
                properties:
                  used: {x-kubernetes-int-or-string: true}
                  reserved: {x-kubernetes-int-or-string: true}
  - name: v1alpha2
    served: true
    storage: true
    subresources: {status: {}}
    schema: *schema
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: storagepolicyquotas.cns.vmware.com
spec:
  group: cns.vmware.com
  names: {kind: StoragePolicyQuota, plural: storagepolicyquotas}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: false
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [storagePolicyId]
            properties:
              storagePolicyId: {type: string, maxLength: 128}
              limit: {x-kubernetes-int-or-string: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - name: v1alpha2
    served: true
    storage: true
    subresources: {status: {}}
    schema: *schema
