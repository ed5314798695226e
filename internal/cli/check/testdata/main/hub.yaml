apiVersion: v1
kind: ConfigMap
metadata:
  name: ramen-hub-operator-config
  namespace: ramen-system
data:
  ramen_manager_config.yaml: |
    s3StoreProfiles:
    - s3ProfileName: east
      s3Bucket: dr
      s3CompatibleEndpoint: https://s3.east.example
      s3Region: east
      s3SecretRef: {name: s3-east}
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata:
  name: east
spec:
  s3ProfileName: east
  cidrs:
  - 10.1.0.0/16
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRCluster
metadata:
  name: west
spec:
  s3ProfileName: east
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata:
  name: regional
spec:
  drClusters: [east, west]
  schedulingInterval: 5m
