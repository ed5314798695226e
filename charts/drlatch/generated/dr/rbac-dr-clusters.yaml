# Copied from config/rbac/dr/clusters.yaml by make generate. DO NOT EDIT.
# What the DRCluster and DRPolicy reconcilers need.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-dr-clusters
rules:
- apiGroups: [ramendr.openshift.io]
  resources: [drclusters, drpolicies]
  verbs: [get, list, watch, patch]
- apiGroups: [ramendr.openshift.io]
  resources: [drclusters/status, drpolicies/status]
  verbs: [patch]
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols]
  verbs: [get, list, watch]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [view.open-cluster-management.io]
  resources: [managedclusterviews]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-dr-clusters
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drlatch-dr-clusters
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
