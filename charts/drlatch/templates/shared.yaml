{{- /* The manifests that the chart shares with the overlays, which make generate copies from config/. */ -}}
{{- if ne .Release.Namespace "drlatch-system" }}
{{- fail "drlatch runs in the namespace drlatch-system: pass --namespace drlatch-system --create-namespace" }}
{{- end }}
{{- $shipped := include "drlatch.shippedOrchestrators" . | quote }}
{{- $orchestrators := include "drlatch.orchestrators" . | quote }}
{{- $namespace := printf "namespace: %q" .Values.ramenNamespace }}
{{- range $component := prepend .Values.components "common" }}
{{- range $path, $_ := $.Files.Glob (printf "generated/%s/*.yaml" $component) }}
---
{{ $.Files.Get $path | replace "namespace: ramen-system" $namespace | replace $shipped $orchestrators }}
{{- end }}
{{- end }}
