# Applied beside any overlay, where the Prometheus Operator is installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- alerts.yaml
- monitor.yaml
configMapGenerator:
- name: drlatch-dashboard
  namespace: drlatch-system
  files: [drlatch.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    # Grafana's sidecar loads the ConfigMaps that have this label.
    labels: {app.kubernetes.io/name: drlatch, grafana_dashboard: "1"}
