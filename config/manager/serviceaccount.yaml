apiVersion: v1
kind: ServiceAccount
metadata:
  name: drlatch
  namespace: drlatch-system
