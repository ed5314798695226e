# The rules read their context from caches, so nothing here needs get.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-webhooks
rules:
- apiGroups: [ramendr.openshift.io]
  resources: [drclusters, drplacementcontrols, drpolicies, volumereplicationgroups]
  verbs: [list, watch]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  verbs: [list, watch]
- apiGroups: [view.open-cluster-management.io]
  resources: [managedclusterviews]
  verbs: [list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placements]
  verbs: [list, watch]
- apiGroups: [apps.open-cluster-management.io]
  resources: [placementrules]
  verbs: [list, watch]
# To let the detaching of a cluster, and a namespace's teardown, through.
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
# To ask whether a user may override, and to record refused, unenforced and overridden writes.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-webhooks
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drlatch-webhooks
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
---
# The RamenConfig, and whether its profiles' secrets have their keys.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drlatch-webhooks
  namespace: ramen-system
rules:
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drlatch-webhooks
  namespace: ramen-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drlatch-webhooks
subjects:
- kind: ServiceAccount
  name: drlatch
  namespace: drlatch-system
