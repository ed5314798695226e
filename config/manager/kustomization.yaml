# What every overlay shares.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- serviceaccount.yaml
- deployment.yaml
- disruptionbudget.yaml
- metrics-service.yaml
- ../rbac/metrics
