# On the hub: each has the name of a ManagedCluster.
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata:
  name: east
spec: {} # The webhook fills in the default S3 profile.
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata:
  name: west
spec:
  s3ProfileName: s3-west
