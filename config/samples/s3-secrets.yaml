# On the hub: the keys of each S3 profile.
apiVersion: v1
kind: Secret
metadata:
  name: s3-east
  namespace: ramen-system
stringData:
  AWS_ACCESS_KEY_ID: replace-me
  AWS_SECRET_ACCESS_KEY: replace-me
---
apiVersion: v1
kind: Secret
metadata:
  name: s3-west
  namespace: ramen-system
stringData:
  AWS_ACCESS_KEY_ID: replace-me
  AWS_SECRET_ACCESS_KEY: replace-me
