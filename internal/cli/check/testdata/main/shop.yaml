apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: shop
  namespace: shop
spec:
  drPolicyRef: {name: regional}
  placementRef: {kind: Placement, name: shop}
  pvcSelector: {matchLabels: {app: shop}}
  preferredCluster: east
