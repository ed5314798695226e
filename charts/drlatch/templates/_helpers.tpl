{{/*
The orchestrators that config/webhook names. They are the one double-quoted list of users in its matchConditions.
*/}}
{{- define "drlatch.shippedOrchestrators" -}}
{{- .Files.Get "generated/webhooks/webhook-manifests.yaml" | regexFind "\"system:serviceaccount:[^\"]+\"" | trimAll "\"" -}}
{{- end -}}

{{/*
The orchestrators of this release. The server's flag and the matchConditions must agree on them.
*/}}
{{- define "drlatch.orchestrators" -}}
{{- $own := printf ":%s:drlatch" .Release.Namespace -}}
{{- $shipped := include "drlatch.shippedOrchestrators" . | replace ":drlatch-system:drlatch" $own | splitList "," -}}
{{- $hub := printf "system:serviceaccount:%s:ramen-hub-operator" .Values.ramenNamespace -}}
{{- concat $shipped (list $hub) .Values.webhooks.extraOrchestrators | uniq | join "," -}}
{{- end -}}

{{/*
The values below are newer than the first release, so an upgrade with --reuse-values has none of them.
*/}}
{{- define "drlatch.certificateSource" -}}
{{- (.Values.certificates).source | default "cert-manager" -}}
{{- end -}}

{{- define "drlatch.trustBundle" -}}
{{- if has "dr" .Values.components -}}
{{- if (.Values.s3TrustBundle).openshift }}drlatch-trusted-ca{{ else }}{{ (.Values.s3TrustBundle).configMap | default "" }}{{ end -}}
{{- end -}}
{{- end -}}
