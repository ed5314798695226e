# The webhooks alone: for a hub or a managed cluster that runs Ramen's own operators.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../manager
- ../certmanager
- ../rbac/webhooks
- ../webhook
patches:
- path: serve-webhooks.yaml
  target:
    kind: Deployment
    name: drlatch
