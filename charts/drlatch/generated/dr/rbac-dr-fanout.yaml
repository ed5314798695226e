# Copied from config/rbac/dr/fanout.yaml by make generate. DO NOT EDIT.
# What the S3 fan-out needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-dr-fanout
rules:
- apiGroups: [ramendr.openshift.io]
  resources: [drclusters, drpolicies]
  verbs: [get, list, watch]
- apiGroups: [ramendr.openshift.io]
  resources: [drclusters/status]
  verbs: [patch]
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols]
  verbs: [get, list, watch, patch]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [view.open-cluster-management.io]
  resources: [managedclusterviews]
  verbs: [get, list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters]
  verbs: [get, list, watch]
- apiGroups: [addon.open-cluster-management.io]
  resources: [managedclusteraddons]
  verbs: [get, list, watch, create]
- apiGroups: [policy.open-cluster-management.io]
  resources: [policies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy.open-cluster-management.io]
  resources: [placementbindings]
  verbs: [get, list, watch, create, delete]
- apiGroups: [apps.open-cluster-management.io]
  resources: [placementrules]
  verbs: [get, list, watch, create, patch, delete]
# VolSync's keys, which live beside each DRPC. They are read by name: no list and no watch.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create, patch, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-dr-fanout
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drlatch-dr-fanout
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
---
# The S3 secrets, the backup label on Ramen's configuration, and the Subscription of Ramen's hub operator.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drlatch-dr-fanout
  namespace: ramen-system
rules:
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [ramen-hub-operator-config]
  verbs: [patch]
- apiGroups: [operators.coreos.com]
  resources: [subscriptions]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drlatch-dr-fanout
  namespace: ramen-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drlatch-dr-fanout
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
