# Copied from config/rbac/quota/role.yaml by make generate. DO NOT EDIT.
# What the quota reconciler needs. It can neither create nor delete a usage.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-quota
rules:
- apiGroups: [cns.vmware.com]
  resources: [cnsvolumeinfoes, storagepolicyquotas, storagepolicyusages]
  verbs: [list, watch]
- apiGroups: [cns.vmware.com]
  resources: [storagepolicyusages, storagepolicyusages/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drlatch-quota
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drlatch-quota}
subjects:
- {kind: ServiceAccount, name: drlatch, namespace: drlatch-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drlatch-quota-lease
  namespace: drlatch-system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [quota.drlatch.io]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drlatch-quota-lease
  namespace: drlatch-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drlatch-quota-lease}
subjects:
- {kind: ServiceAccount, name: drlatch, namespace: drlatch-system}
