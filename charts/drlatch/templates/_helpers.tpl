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
{{- $shipped := include "drlatch.shippedOrchestrators" . | splitList "," -}}
{{- $hub := printf "system:serviceaccount:%s:ramen-hub-operator" .Values.ramenNamespace -}}
{{- concat $shipped (list $hub) .Values.webhooks.extraOrchestrators | uniq | join "," -}}
{{- end -}}
