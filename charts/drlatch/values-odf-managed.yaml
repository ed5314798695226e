# The guard on a managed cluster of OpenShift Data Foundation.
components: [webhooks]
ramenNamespace: openshift-dr-system
certificates:
  source: openshift
