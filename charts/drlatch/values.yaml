# Any of webhooks, dr and quota. The overlays are [webhooks], [webhooks, dr] and [quota].
# Stop Ramen's hub operator before adding dr.
components: [webhooks]

# Where Ramen keeps its ConfigMap, S3 secrets and lease. It must exist, unless quota is the only component.
ramenNamespace: ramen-system

image:
  repository: drlatch
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which takes the place of the tag. A mirror of an air-gapped OpenShift serves images by digest.
  digest: ""
  pullSecrets: []

certificates:
  # Who issues the webhooks' certificate: cert-manager, openshift for its service CA, or secret for your own.
  source: cert-manager
  # With secret: a TLS Secret for drlatch-webhook.<namespace>.svc, and in PEM the CA that signed it.
  secretName: drlatch-serving
  caBundle: ""

# More CAs for dr to trust when it calls an S3 store whose profile has no caCertificates.
s3TrustBundle:
  # Take the CAs that OpenShift trusts.
  openshift: false
  # Or those in a ConfigMap of the release's namespace.
  configMap: ""
  key: ca-bundle.crt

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
# Environment variables, as in a container, such as HTTPS_PROXY and NO_PROXY.
env: []

replicas: 2
resources:
  requests:
    cpu: 100m
    memory: 256Mi
priorityClassName: ""
nodeSelector: {}
tolerations: []
