# On the hub: replicate between the two clusters every five minutes.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  name: regional
spec:
  drClusters: [east, west]
  schedulingInterval: 5m
