{{- if and (has "dr" .Values.components) (.Values.s3TrustBundle).openshift }}
{{- if .Values.s3TrustBundle.configMap }}
{{- fail "s3TrustBundle: choose openshift or configMap, not both" }}
{{- end }}
# OpenShift fills this in with the CAs that the cluster trusts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: drlatch-trusted-ca
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: drlatch
    config.openshift.io/inject-trusted-cabundle: "true"
{{- end }}
