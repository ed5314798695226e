# On the hub: protect the PVCs labelled app=shop, starting on east.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: shop
  namespace: shop
spec:
  drPolicyRef:
    name: regional
  placementRef:
    kind: Placement
    name: shop
  preferredCluster: east
  pvcSelector:
    matchLabels:
      app: shop
