{{- /* The manifests that the chart shares with the overlays, which make generate copies from config/. */ -}}
{{- $source := include "drlatch.certificateSource" . }}
{{- $shipped := include "drlatch.shippedOrchestrators" . | quote }}
{{- $orchestrators := include "drlatch.orchestrators" . | quote }}
{{- $own := .Release.Namespace }}
{{- $ramen := .Values.ramenNamespace }}
{{- $inject := "  annotations:\n    cert-manager.io/inject-ca-from: drlatch-system/drlatch-serving\n" }}
{{- $folders := prepend .Values.components "common" }}
{{- if .Values.monitoring.enabled }}
{{- $folders = append $folders "monitoring" }}
{{- end }}
{{- range $folder := $folders }}
{{- range $path, $_ := $.Files.Glob (printf "generated/%s/*.yaml" $folder) }}
{{- if or (eq $source "cert-manager") (not (contains "/certmanager-" $path)) }}
{{- $text := $.Files.Get $path | replace $shipped $orchestrators }}

{{- if eq $source "openshift" }}
{{- $text = replace $inject "  annotations:\n    service.beta.openshift.io/inject-cabundle: \"true\"\n" $text }}
{{- if hasSuffix "/webhook-service.yaml" $path }}
{{- $text = replace "metadata:\n" "metadata:\n  annotations:\n    service.beta.openshift.io/serving-cert-secret-name: drlatch-serving\n" $text }}
{{- end }}
{{- else if and (eq $source "secret") (hasSuffix "/webhook-manifests.yaml" $path) }}
{{- $bundle := required "certificates.source=secret needs the CA that signed it: --set-file certificates.caBundle=ca.crt" $.Values.certificates.caBundle }}
{{- $text = $text | replace $inject "" | replace "  clientConfig:\n" (printf "  clientConfig:\n    caBundle: %s\n" (b64enc $bundle)) }}
{{- end }}

{{- /* The quotes keep a name of digits a string, and keep one replacement from matching what another has put in. */}}
{{- $text = $text | replace "namespace: drlatch-system" (printf "namespace: %q" $own) }}
{{- $text = $text | replace "drlatch-system/drlatch-serving" (printf "%s/drlatch-serving" $own) }}
{{- $text = $text | replace ".drlatch-system.svc" (printf ".%s.svc" $own) }}
{{- $text = $text | replace "namespace: ramen-system" (printf "namespace: %q" $ramen) }}
{{- $text = $text | replace "kubernetes.io/metadata.name: ramen-system" (printf "kubernetes.io/metadata.name: %q" $ramen) }}
---
{{ $text }}
{{- end }}
{{- end }}
{{- end }}
