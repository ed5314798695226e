# Snapshot quota accounting, for a vSphere Supervisor. It needs no certificate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../manager
- ../rbac/quota
patches:
- target:
    kind: Deployment
    name: drlatch
  patch: |-
    - op: replace
      path: /spec/template/spec/containers/0/args/1
      value: --enable=quota
