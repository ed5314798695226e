# Bound to nobody. Bind it to those who may overrule a refusal with the drlatch.io/override annotation.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drlatch-override
rules:
- apiGroups: [ramendr.openshift.io]
  resources: [drclusters, drplacementcontrols, drpolicies, volumereplicationgroups]
  verbs: [override]
- apiGroups: [work.open-cluster-management.io]
  resources: [manifestworks]
  verbs: [override]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [placements]
  verbs: [override]
- apiGroups: [apps.open-cluster-management.io]
  resources: [placementrules]
  verbs: [override]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [ramen-hub-operator-config, ramen-dr-cluster-operator-config]
  verbs: [override]
