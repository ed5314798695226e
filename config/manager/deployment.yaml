apiVersion: apps/v1
kind: Deployment
metadata:
  name: drlatch
  namespace: drlatch-system
  labels:
    app.kubernetes.io/name: drlatch
spec:
  replicas: 2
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
      containers:
      - name: drlatch
        image: drlatch:dev
        args:
        - serve
        - --enable=webhooks
        - --ramen-namespace=ramen-system
        - --metrics-bind-address=:8443
        - --health-probe-bind-address=:8081
        ports:
        - name: metrics
          containerPort: 8443
        - name: probes
          containerPort: 8081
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
        # No limits: being throttled or killed in the middle of a site failover costs more than the headroom.
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
