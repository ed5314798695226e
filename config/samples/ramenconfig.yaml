# On the hub: an S3 store at each site. Put in your own endpoints, buckets and keys.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ramen-hub-operator-config
  namespace: ramen-system
  annotations:
    # Given to a new DRCluster that names no profile.
    drlatch.io/default-s3-profile: s3-east
data:
  ramen_manager_config.yaml: |
    apiVersion: ramendr.openshift.io/v1alpha1
    kind: RamenConfig
    ramenControllerType: dr-hub
    ramenOpsNamespace: ramen-ops
    s3StoreProfiles:
    - s3ProfileName: s3-east
      s3CompatibleEndpoint: https://s3.east.example.com
      s3Bucket: ramen
      s3Region: us-east-1
      s3SecretRef:
        name: s3-east
    - s3ProfileName: s3-west
      s3CompatibleEndpoint: https://s3.west.example.com
      s3Bucket: ramen
      s3Region: us-west-1
      s3SecretRef:
        name: s3-west
