---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: drplacementcontrols.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: DRPlacementControl
    listKind: DRPlacementControlList
    plural: drplacementcontrols
    shortNames:
    - drpc
    singular: drplacementcontrol
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.preferredCluster
      name: preferredCluster
      type: string
    - jsonPath: .spec.failoverCluster
      name: failoverCluster
      type: string
    - jsonPath: .spec.action
      name: desiredState
      type: string
    - jsonPath: .status.phase
      name: currentState
      type: string
    - jsonPath: .status.progression
      name: progression
      priority: 2
      type: string
    - jsonPath: .status.actionStartTime
      name: start time
      priority: 2
      type: string
    - jsonPath: .status.actionDuration
      name: duration
      priority: 2
      type: string
    - jsonPath: .status.conditions[1].status
      name: peer ready
      priority: 2
      type: string
    name: v1alpha1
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
              action:
                enum:
                - Failover
                - Relocate
                type: string
              drPolicyRef:
                properties:
                  apiVersion:
                    type: string
                  fieldPath:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  resourceVersion:
                    type: string
                  uid:
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: drPolicyRef is immutable
                  rule: self == oldSelf
              dryRun:
                type: boolean
              failoverCluster:
                type: string
              kubeObjectProtection:
                properties:
                  captureInterval:
                    format: duration
                    type: string
                  kubeObjectSelector:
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
                  recipeParameters:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    type: object
                  recipeRef:
                    properties:
                      name:
                        type: string
                      namespace:
                        type: string
                    type: object
                type: object
              placementRef:
                properties:
                  apiVersion:
                    type: string
                  fieldPath:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  resourceVersion:
                    type: string
                  uid:
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: placementRef is immutable
                  rule: self == oldSelf
              preferredCluster:
                type: string
              protectedNamespaces:
                items:
                  type: string
                type: array
              pvcSelector:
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
                - message: pvcSelector is immutable
                  rule: self == oldSelf
              retainNamespaceSCCAcrossPeers:
                type: boolean
              volSyncSpec:
                properties:
                  disabled:
                    type: boolean
                  moverConfig:
                    items:
                      properties:
                        moverSecurityContext:
                          properties:
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            fsGroup:
                              format: int64
                              type: integer
                            fsGroupChangePolicy:
                              type: string
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxChangePolicy:
                              type: string
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            supplementalGroups:
                              items:
                                format: int64
                                type: integer
                              type: array
                              x-kubernetes-list-type: atomic
                            supplementalGroupsPolicy:
                              type: string
                            sysctls:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        moverServiceAccount:
                          type: string
                        pvcName:
                          minLength: 1
                          type: string
                        pvcNamespace:
                          minLength: 1
                          type: string
                      required:
                      - pvcName
                      - pvcNamespace
                      type: object
                    type: array
                  rdSpec:
                    items:
                      properties:
                        moverConfig:
                          properties:
                            moverSecurityContext:
                              properties:
                                appArmorProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                fsGroup:
                                  format: int64
                                  type: integer
                                fsGroupChangePolicy:
                                  type: string
                                runAsGroup:
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  format: int64
                                  type: integer
                                seLinuxChangePolicy:
                                  type: string
                                seLinuxOptions:
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                  type: object
                                seccompProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                supplementalGroups:
                                  items:
                                    format: int64
                                    type: integer
                                  type: array
                                  x-kubernetes-list-type: atomic
                                supplementalGroupsPolicy:
                                  type: string
                                sysctls:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                windowsOptions:
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                                  type: object
                              type: object
                            moverServiceAccount:
                              type: string
                            pvcName:
                              minLength: 1
                              type: string
                            pvcNamespace:
                              minLength: 1
                              type: string
                          required:
                          - pvcName
                          - pvcNamespace
                          type: object
                        protectedPVC:
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            annotations:
                              additionalProperties:
                                type: string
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
                            csiProvisioner:
                              type: string
                            labels:
                              additionalProperties:
                                type: string
                              type: object
                            lastSyncBytes:
                              format: int64
                              type: integer
                            lastSyncDuration:
                              type: string
                            lastSyncTime:
                              format: date-time
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                            protectedByVolSync:
                              type: boolean
                            replicationID:
                              properties:
                                id:
                                  type: string
                                modes:
                                  items:
                                    enum:
                                    - Failover
                                    type: string
                                  type: array
                              required:
                              - id
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            storageID:
                              properties:
                                id:
                                  type: string
                                modes:
                                  items:
                                    enum:
                                    - Failover
                                    type: string
                                  type: array
                              required:
                              - id
                              type: object
                            volumeMode:
                              type: string
                          type: object
                      type: object
                    type: array
                  rsSpec:
                    items:
                      properties:
                        moverConfig:
                          properties:
                            moverSecurityContext:
                              properties:
                                appArmorProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                fsGroup:
                                  format: int64
                                  type: integer
                                fsGroupChangePolicy:
                                  type: string
                                runAsGroup:
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  format: int64
                                  type: integer
                                seLinuxChangePolicy:
                                  type: string
                                seLinuxOptions:
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                  type: object
                                seccompProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                supplementalGroups:
                                  items:
                                    format: int64
                                    type: integer
                                  type: array
                                  x-kubernetes-list-type: atomic
                                supplementalGroupsPolicy:
                                  type: string
                                sysctls:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                windowsOptions:
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                                  type: object
                              type: object
                            moverServiceAccount:
                              type: string
                            pvcName:
                              minLength: 1
                              type: string
                            pvcNamespace:
                              minLength: 1
                              type: string
                          required:
                          - pvcName
                          - pvcNamespace
                          type: object
                        protectedPVC:
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            annotations:
                              additionalProperties:
                                type: string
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
                            csiProvisioner:
                              type: string
                            labels:
                              additionalProperties:
                                type: string
                              type: object
                            lastSyncBytes:
                              format: int64
                              type: integer
                            lastSyncDuration:
                              type: string
                            lastSyncTime:
                              format: date-time
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                            protectedByVolSync:
                              type: boolean
                            replicationID:
                              properties:
                                id:
                                  type: string
                                modes:
                                  items:
                                    enum:
                                    - Failover
                                    type: string
                                  type: array
                              required:
                              - id
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            storageID:
                              properties:
                                id:
                                  type: string
                                modes:
                                  items:
                                    enum:
                                    - Failover
                                    type: string
                                  type: array
                              required:
                              - id
                              type: object
                            volumeMode:
                              type: string
                          type: object
                        rsyncTLS:
                          properties:
                            address:
                              type: string
                            tlsSecretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      type: object
                    type: array
                type: object
            required:
            - drPolicyRef
            - placementRef
            - pvcSelector
            type: object
          status:
            properties:
              actionDuration:
                type: string
              actionStartTime:
                format: date-time
                type: string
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
              lastGroupSyncBytes:
                format: int64
                type: integer
              lastGroupSyncDuration:
                type: string
              lastGroupSyncTime:
                format: date-time
                type: string
              lastKubeObjectProtectionTime:
                format: date-time
                type: string
              lastUpdateTime:
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                type: string
              preferredDecision:
                properties:
                  clusterName:
                    type: string
                  clusterNamespace:
                    type: string
                type: object
              progression:
                type: string
              resourceConditions:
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
                  resourceMeta:
                    properties:
                      generation:
                        format: int64
                        type: integer
                      kind:
                        type: string
                      name:
                        type: string
                      namespace:
                        type: string
                      protectedStaticIPVMs:
                        items:
                          properties:
                            networks:
                              items:
                                properties:
                                  addresses:
                                    items:
                                      type: string
                                    type: array
                                  networkName:
                                    type: string
                                required:
                                - networkName
                                type: object
                              type: array
                            resourceRef:
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - name
                              - namespace
                              type: object
                          required:
                          - resourceRef
                          type: object
                        type: array
                      protectedpvcs:
                        items:
                          type: string
                        type: array
                      pvcgroups:
                        items:
                          properties:
                            grouped:
                              items:
                                type: string
                              type: array
                          type: object
                        type: array
                      resourceVersion:
                        type: string
                    required:
                    - generation
                    - kind
                    - name
                    - namespace
                    type: object
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
