# On the hub: where the application runs. Its deployer follows the decisions that drlatch writes.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: shop
  namespace: shop
  annotations:
    cluster.open-cluster-management.io/experimental-scheduling-disable: "true"
spec:
  numberOfClusters: 1
