---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: volumereplicationgroups.ramendr.openshift.io
spec:
  group: ramendr.openshift.io
  names:
    kind: VolumeReplicationGroup
    listKind: VolumeReplicationGroupList
    plural: volumereplicationgroups
    shortNames:
    - vrg
    singular: volumereplicationgroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicationState
      name: desiredState
      type: string
    - jsonPath: .status.state
      name: currentState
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
                  replicationClassSelector:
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
                  schedulingInterval:
                    pattern: ^\d+[mhd]$
                    type: string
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
                required:
                - schedulingInterval
                type: object
              dryRun:
                type: boolean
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
              prepareForFinalSync:
                type: boolean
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
              replicationState:
                type: string
              runFinalSync:
                type: boolean
              s3Profiles:
                items:
                  type: string
                type: array
              staticIPTranslationSpec:
                properties:
                  ipTranslations:
                    items:
                      properties:
                        networks:
                          items:
                            properties:
                              addresses:
                                items:
                                  properties:
                                    targetIP:
                                      type: string
                                  required:
                                  - targetIP
                                  type: object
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
                type: object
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
              volSync:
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
            - pvcSelector
            - replicationState
            - s3Profiles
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
              finalSyncComplete:
                type: boolean
              kubeObjectProtection:
                properties:
                  captureToRecoverFrom:
                    properties:
                      endTime:
                        format: date-time
                        nullable: true
                        type: string
                      number:
                        format: int64
                        type: integer
                      startGeneration:
                        format: int64
                        type: integer
                      startTime:
                        format: date-time
                        nullable: true
                        type: string
                    required:
                    - number
                    type: object
                type: object
              lastGroupSyncBytes:
                format: int64
                type: integer
              lastGroupSyncDuration:
                type: string
              lastGroupSyncTime:
                format: date-time
                type: string
              lastUpdateTime:
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                format: int64
                type: integer
              prepareForFinalSyncComplete:
                type: boolean
              protectedPVCs:
                items:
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
              rdInfo:
                items:
                  properties:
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
              state:
                type: string
              staticIPDiscovery:
                properties:
                  resources:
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
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
