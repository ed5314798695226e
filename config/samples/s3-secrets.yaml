# On the hub: the keys of each S3 profile. The label puts them in the hub's backups.
apiVersion: v1
kind: Secret
metadata:
  name: s3-east
  namespace: ramen-system
  labels:
    cluster.open-cluster-management.io/backup: ramen
stringData:
  AWS_ACCESS_KEY_ID: replace-me
  AWS_SECRET_ACCESS_KEY: replace-me
---
apiVersion: v1
kind: Secret
metadata:
  name: s3-west
  namespace: ramen-system
  labels:
    cluster.open-cluster-management.io/backup: ramen
stringData:
  AWS_ACCESS_KEY_ID: replace-me
  AWS_SECRET_ACCESS_KEY: replace-me
