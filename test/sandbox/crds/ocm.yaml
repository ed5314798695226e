# Kinds from Open Cluster Management's add-ons, which its API module lacks. Only what drlatch relies on is checked.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedclusterviews.view.open-cluster-management.io
spec:
  group: view.open-cluster-management.io
  names: {kind: ManagedClusterView, plural: managedclusterviews}
  scope: Namespaced
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              scope:
                type: object
                properties:
                  apiGroup: {type: string}
                  version: {type: string}
                  kind: {type: string}
                  resource: {type: string}
                  name: {type: string}
                  namespace: {type: string}
                  updateIntervalSeconds: {type: integer, format: int32}
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type: {type: string}
                    status: {type: string, enum: ["True", "False", Unknown]}
                    reason: {type: string, minLength: 1}
                    message: {type: string}
                    lastTransitionTime: {type: string, format: date-time}
                    observedGeneration: {type: integer, format: int64}
              result:
                type: object
                nullable: true
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementrules.apps.open-cluster-management.io
spec:
  group: apps.open-cluster-management.io
  names: {kind: PlacementRule, plural: placementrules}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              schedulerName: {type: string}
              clusterReplicas: {type: integer, format: int32}
              clusterSelector: {type: object, x-kubernetes-preserve-unknown-fields: true}
              clusterConditions:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
              clusters:
                type: array
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
          status:
            type: object
            properties:
              decisions:
                type: array
                items:
                  type: object
                  properties:
                    clusterName: {type: string}
                    clusterNamespace: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  names: {kind: Policy, plural: policies}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [disabled]
            properties:
              disabled: {type: boolean}
              remediationAction: {type: string}
              policy-templates:
                type: array
                items:
                  type: object
                  properties:
                    objectDefinition: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status:
            type: object
            properties:
              compliant: {type: string, enum: [Compliant, NonCompliant]}
              details:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
              placement:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
              status:
                type: array
                items:
                  type: object
                  properties:
                    clustername: {type: string}
                    clusternamespace: {type: string}
                    compliant: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementbindings.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  names: {kind: PlacementBinding, plural: placementbindings}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          placementRef: &reference
            type: object
            properties:
              apiGroup: {type: string}
              kind: {type: string}
              name: {type: string}
          subjects:
            type: array
            items: *reference
          status: {type: object}
