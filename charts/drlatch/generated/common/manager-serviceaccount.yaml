# Copied from config/manager/serviceaccount.yaml by make generate. DO NOT EDIT.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drlatch
  namespace: drlatch-system
