# Copied from config/prometheus/monitor.yaml by make generate. DO NOT EDIT.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: drlatch
  namespace: drlatch-system
  labels:
    app.kubernetes.io/name: drlatch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: drlatch
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    scheme: https
    authorization:
      credentials: {name: drlatch-scraper, key: token}
    tlsConfig:
      insecureSkipVerify: true
    relabelings:
    - {action: replace, targetLabel: job, replacement: drlatch}
---
# The endpoint's certificate is self-signed, so Prometheus sends a token that can read metrics and nothing else,
# and not its own.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drlatch-scraper
  namespace: drlatch-system
  labels:
    app.kubernetes.io/name: drlatch
---
apiVersion: v1
kind: Secret
metadata:
  name: drlatch-scraper
  namespace: drlatch-system
  labels:
    app.kubernetes.io/name: drlatch
  annotations:
    kubernetes.io/service-account.name: drlatch-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-scraper
  labels:
    app.kubernetes.io/name: drlatch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drlatch-metrics-reader
subjects:
- kind: ServiceAccount
  name: drlatch-scraper
  namespace: drlatch-system
