# Copied from config/manager/disruptionbudget.yaml by make generate. DO NOT EDIT.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: drlatch
  namespace: drlatch-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: drlatch
