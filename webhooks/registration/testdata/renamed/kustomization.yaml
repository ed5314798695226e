resources:
- ../../../../config/guard
components:
- ../../../../config/webhook/orchestrators
configMapGenerator:
- name: drlatch-orchestrators
  options:
    annotations: {config.kubernetes.io/local-config: "true"}
  literals:
  - usernames=system:serviceaccount:dr:ramen-hub-operator,system:serviceaccount:agents:edge-work-sa
