---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: drclusterconfigs.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: DRClusterConfig
    listKind: DRClusterConfigList
    plural: drclusterconfigs
    singular: drclusterconfig
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              clusterID:
                type: string
                x-kubernetes-validations:
                - message: ClusterID is immutable
                  rule: self == oldSelf
              replicationSchedules:
                items:
                  type: string
                type: array
            required:
            - clusterID
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              networkAttachments:
                items:
                  properties:
                    cniType:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                type: array
              networkFenceClasses:
                items:
                  type: string
                type: array
              storageAccessDetails:
                items:
                  properties:
                    cidrs:
                      items:
                        type: string
                      type: array
                    storageProvisioner:
                      type: string
                  required:
                  - cidrs
                  - storageProvisioner
                  type: object
                type: array
              storageClasses:
                items:
                  type: string
                type: array
              volumeGroupReplicationClasses:
                items:
                  type: string
                type: array
              volumeGroupSnapshotClasses:
                items:
                  type: string
                type: array
              volumeReplicationClasses:
                items:
                  type: string
                type: array
              volumeSnapshotClasses:
                items:
                  type: string
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
