# The guard on the hub of OpenShift Data Foundation. To replace Ramen's hub operator, add dr to the components.
components: [webhooks]
ramenNamespace: openshift-operators
certificates:
  source: openshift
# ODF's S3 profiles carry no CA of their own.
s3TrustBundle:
  openshift: true
