# The webhooks and the DR reconcilers, in place of Ramen's hub operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../guard
- ../rbac/dr
patches:
- target:
    kind: Deployment
    name: drlatch
  patch: |-
    - op: replace
      path: /spec/template/spec/containers/0/args/1
      value: --enable=webhooks,dr
