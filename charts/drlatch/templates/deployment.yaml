{{- $webhooks := has "webhooks" .Values.components -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drlatch
  namespace: drlatch-system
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
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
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
        {{- range .Values.extraArgs }}
        - {{ quote . }}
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
        volumeMounts:
        - name: tls
          mountPath: /etc/drlatch/tls
          readOnly: true
      volumes:
      - name: tls
        secret:
          secretName: drlatch-serving
      {{- end }}
