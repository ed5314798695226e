# Applied beside any overlay, where the Prometheus Operator is installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- alerts.yaml
- monitor.yaml
