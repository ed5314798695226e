---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: drpolicies.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: DRPolicy
    listKind: DRPolicyList
    plural: drpolicies
    singular: drpolicy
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
              drClusters:
                items:
                  type: string
                type: array
                x-kubernetes-validations:
                - message: drClusters requires a list of 2 clusters
                  rule: size(self) == 2
                - message: drClusters is immutable
                  rule: self == oldSelf
              networkMappingRef:
                properties:
                  name:
                    default: ""
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              replicationClassSelector:
                default: {}
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: replicationClassSelector is immutable
                  rule: self == oldSelf
              schedulingInterval:
                pattern: ^(|\d+[mhd])$
                type: string
                x-kubernetes-validations:
                - message: schedulingInterval is immutable
                  rule: self == oldSelf
              volumeGroupSnapshotClassSelector:
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              volumeSnapshotClassSelector:
                default: {}
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: volumeSnapshotClassSelector is immutable
                  rule: self == oldSelf
            required:
            - drClusters
            - schedulingInterval
            type: object
            x-kubernetes-validations:
            - message: replicationClassSelector is immutable
              rule: has(oldSelf.replicationClassSelector) == has(self.replicationClassSelector)
            - message: volumeSnapshotClassSelector is immutable
              rule: has(oldSelf.volumeSnapshotClassSelector) == has(self.volumeSnapshotClassSelector)
          status:
            properties:
              async:
                properties:
                  peerClasses:
                    items:
                      properties:
                        clusterIDs:
                          items:
                            type: string
                          type: array
                        global:
                          type: boolean
                        grouping:
                          type: boolean
                        groupreplicationID:
                          type: string
                        offloaded:
                          type: boolean
                        replicationID:
                          type: string
                        storageClassName:
                          type: string
                        storageID:
                          items:
                            type: string
                          type: array
                      type: object
                    type: array
                type: object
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
              networkPeers:
                items:
                  properties:
                    clusterCNITypes:
                      additionalProperties:
                        type: string
                      type: object
                    nadName:
                      type: string
                    nadNamespace:
                      type: string
                  required:
                  - nadName
                  - nadNamespace
                  type: object
                type: array
              sync:
                properties:
                  peerClasses:
                    items:
                      properties:
                        clusterIDs:
                          items:
                            type: string
                          type: array
                        global:
                          type: boolean
                        grouping:
                          type: boolean
                        groupreplicationID:
                          type: string
                        offloaded:
                          type: boolean
                        replicationID:
                          type: string
                        storageClassName:
                          type: string
                        storageID:
                          items:
                            type: string
                          type: array
                      type: object
                    type: array
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
