---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: drrecords.drlatch.io
spec:
  group: drlatch.io
  names:
    kind: DRRecord
    listKind: DRRecordList
    plural: drrecords
    singular: drrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.drpc
      name: DRPC
      priority: 1
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.from
      name: From
      type: string
    - jsonPath: .spec.to
      name: To
      type: string
    - jsonPath: .spec.orderedBy
      name: By
      type: string
    - jsonPath: .spec.recoveryTime
      name: Up after
      type: string
    - jsonPath: .spec.recoveryPoint
      name: Data age
      type: string
    - jsonPath: .spec.outcome
      name: Outcome
      type: string
    - jsonPath: .spec.ordered
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: DRRecord is the history of one failover, relocation or drill.
          It has no status, which a backup would not restore.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: DRRecordSpec is what happened. Its times are whole seconds.
            properties:
              action:
                description: Action is what was ordered.
                enum:
                - Failover
                - Relocate
                - Drill
                type: string
              cleanedUp:
                format: date-time
                type: string
              drpc:
                description: DRPC names the DRPlacementControl in the same namespace,
                  which may be gone.
                type: string
              from:
                type: string
              labels:
                additionalProperties:
                  type: string
                description: Labels are the DRPC's. As the record's own, they would
                  have a GitOps tool take it for one of its objects and prune it.
                type: object
              lastSync:
                description: LastSync is the last sync that the hub had heard of when
                  it promoted the target.
                format: date-time
                type: string
              ordered:
                format: date-time
                type: string
              orderedBy:
                description: OrderedBy is the user who gave the order, or "unknown".
                type: string
              outcome:
                description: Outcome is CleanupPending, and then one of Completed,
                  CalledOff, Superseded and Disabled.
                type: string
              placed:
                format: date-time
                type: string
              recoveryPoint:
                description: RecoveryPoint runs from LastSync to Ordered. It is zero
                  where nothing can be lost, and absent where no sync is known.
                type: string
              recoveryTime:
                description: RecoveryTime runs from Ordered to Up.
                type: string
              schedulingInterval:
                description: SchedulingInterval is the policy's. It is empty where
                  replication is synchronous.
                type: string
              to:
                type: string
              up:
                description: Up is when the objects in the DRPC's annotation ready-when
                  were ready. Without any, it is Placed.
                format: date-time
                type: string
              waits:
                description: Waits follow one another from Ordered until the application
                  is up.
                items:
                  description: Wait is one stretch of an action.
                  properties:
                    length:
                      type: string
                    message:
                      description: Message is the hub's last word during the wait.
                      type: string
                    reason:
                      description: Reason is the DRPC's progression, or one of Hub,
                        WorkloadReady and NotRecorded.
                      type: string
                  required:
                  - length
                  - reason
                  type: object
                type: array
            required:
            - action
            - drpc
            - from
            - ordered
            - orderedBy
            - outcome
            - to
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
