{{- /* The manifests that the chart shares with the overlays, which make generate copies from config/. */ -}}
{{- if ne .Release.Namespace "drlatch-system" }}
{{- fail "drlatch runs in the namespace drlatch-system: pass --namespace drlatch-system --create-namespace" }}
{{- end }}
{{- $shipped := include "drlatch.shippedOrchestrators" . | quote }}
{{- $orchestrators := include "drlatch.orchestrators" . | quote }}
{{- $namespace := printf "namespace: %q" .Values.ramenNamespace }}
{{- $selector := printf "kubernetes.io/metadata.name: %q" .Values.ramenNamespace }}
{{- $folders := prepend .Values.components "common" }}
{{- if .Values.monitoring.enabled }}
{{- $folders = append $folders "monitoring" }}
{{- end }}
{{- range $folder := $folders }}
{{- range $path, $_ := $.Files.Glob (printf "generated/%s/*.yaml" $folder) }}
---
{{ $.Files.Get $path | replace "namespace: ramen-system" $namespace | replace "kubernetes.io/metadata.name: ramen-system" $selector | replace $shipped $orchestrators }}
{{- end }}
{{- end }}
