# What the DRPlacementControl reconciler needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-dr-applications
rules:
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [ramendr.openshift.io]
  resources: [drplacementcontrols/status]
  verbs: [patch]
- apiGroups: [ramendr.openshift.io]
  resources: [drpolicies, drclusters]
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
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placements]
  verbs: [get, list, watch, patch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placementdecisions]
  verbs: [get, list, watch, create, patch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placementdecisions/status]
  verbs: [patch]
- apiGroups: [apps.open-cluster-management.io]
  resources: [placementrules]
  verbs: [get, list, watch, patch]
- apiGroups: [apps.open-cluster-management.io]
  resources: [placementrules/status]
  verbs: [patch]
- apiGroups: [argoproj.io]
  resources: [applicationsets]
  verbs: [get, list, watch]
- apiGroups: [drlatch.io]
  resources: [drrecords]
  verbs: [get, list, create, patch, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-dr-applications
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drlatch-dr-applications
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
---
# Ramen's configuration, and its leader lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drlatch-dr-applications
  namespace: ramen-system
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [hub.ramendr.openshift.io]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drlatch-dr-applications
  namespace: ramen-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drlatch-dr-applications
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
