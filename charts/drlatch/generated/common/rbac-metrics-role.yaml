# Copied from config/rbac/metrics/role.yaml by make generate. DO NOT EDIT.
# The metrics endpoint asks the API server who a scraper is, and whether it may read /metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-metrics-auth
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-metrics-auth
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drlatch-metrics-auth
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
---
# Bind this to the account that scrapes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
