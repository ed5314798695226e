# Any of webhooks, dr and quota. The overlays are [webhooks], [webhooks, dr] and [quota].
# Stop Ramen's hub operator before adding dr.
components: [webhooks]

# Where Ramen keeps its ConfigMap, S3 secrets and lease. It must exist, unless quota is the only component.
ramenNamespace: ramen-system

image:
  repository: drlatch
  # Empty means the chart's appVersion.
  tag: ""
  pullSecrets: []

webhooks:
  # warn turns each refusal into a warning.
  enforcement: deny
  # More usernames to treat as orchestrators, beside Ramen's hub operator, OCM's work agent and drlatch.
  extraOrchestrators: []

dr:
  # auto, policy or manifestwork.
  secretTransport: auto
  refreshPeerClassIDs: false

quota:
  # report shows drift and corrects nothing.
  mode: enforce

monitoring:
  # A ServiceMonitor and alert rules. Needs the Prometheus operator's CRDs.
  enabled: false

# More flags for drlatch serve.
extraArgs: []

replicas: 2
resources:
  requests:
    cpu: 100m
    memory: 256Mi
priorityClassName: ""
nodeSelector: {}
tolerations: []
