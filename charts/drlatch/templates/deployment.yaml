{{- $webhooks := has "webhooks" .Values.components -}}
{{- $trustBundle := include "drlatch.trustBundle" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drlatch
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: drlatch
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: drlatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drlatch
    spec:
      serviceAccountName: drlatch
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: drlatch
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
      {{- end }}
      containers:
      - name: drlatch
        {{- if .Values.image.digest }}
        image: {{ printf "%s@%s" .Values.image.repository .Values.image.digest | quote }}
        {{- else }}
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
        {{- end }}
        args:
        - serve
        - --enable={{ join "," .Values.components }}
        - --ramen-namespace={{ .Values.ramenNamespace }}
        - --metrics-bind-address=:8443
        - --health-probe-bind-address=:8081
        {{- if $webhooks }}
        - --webhook-bind-address=:9443
        - --webhook-cert-dir=/etc/drlatch/tls
        {{- if ne .Values.webhooks.enforcement "deny" }}
        - --enforcement={{ .Values.webhooks.enforcement }}
        {{- end }}
        {{- if ne (include "drlatch.orchestrators" .) (include "drlatch.shippedOrchestrators" .) }}
        - {{ printf "--orchestrators=%s" (include "drlatch.orchestrators" .) | quote }}
        {{- end }}
        {{- end }}
        {{- if has "dr" .Values.components }}
        {{- if ne .Values.dr.secretTransport "auto" }}
        - --secret-transport={{ .Values.dr.secretTransport }}
        {{- end }}
        {{- if .Values.dr.refreshPeerClassIDs }}
        - --refresh-peer-class-ids
        {{- end }}
        {{- end }}
        {{- if and (has "quota" .Values.components) (ne .Values.quota.mode "enforce") }}
        - --quota-mode={{ .Values.quota.mode }}
        {{- end }}
        {{- if and (has "quota" .Values.components) (ne .Release.Namespace "drlatch-system") }}
        - --quota-lease-namespace={{ .Release.Namespace }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- if or .Values.env $trustBundle }}
        env:
        {{- if $trustBundle }}
        - name: SSL_CERT_DIR
          value: /etc/drlatch/trust
        {{- end }}
        {{- range .Values.env }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
        ports:
        - name: metrics
          containerPort: 8443
        - name: probes
          containerPort: 8081
        {{- if $webhooks }}
        - name: webhook
          containerPort: 9443
        {{- end }}
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          periodSeconds: 5
          timeoutSeconds: 3
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        {{- if $webhooks }}
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        {{- end }}
      {{- if or $webhooks $trustBundle }}
        volumeMounts:
        {{- if $webhooks }}
        - name: tls
          mountPath: /etc/drlatch/tls
          readOnly: true
        {{- end }}
        {{- if $trustBundle }}
        - name: trust
          mountPath: /etc/drlatch/trust
          readOnly: true
        {{- end }}
      volumes:
      {{- if $webhooks }}
      - name: tls
        secret:
          {{- if eq (include "drlatch.certificateSource" .) "secret" }}
          secretName: {{ .Values.certificates.secretName | default "drlatch-serving" | quote }}
          {{- else }}
          secretName: drlatch-serving
          {{- end }}
      {{- end }}
      {{- if $trustBundle }}
      # Naming the key keeps a pod from starting before the bundle has been filled in.
      - name: trust
        configMap:
          name: {{ quote $trustBundle }}
          items:
          - key: {{ .Values.s3TrustBundle.key | default "ca-bundle.crt" | quote }}
            path: ca-bundle.crt
      {{- end }}
      {{- end }}
