# Copied from config/manager/metrics-service.yaml by make generate. DO NOT EDIT.
apiVersion: v1
kind: Service
metadata:
  name: drlatch-metrics
  namespace: drlatch-system
  labels:
    app.kubernetes.io/name: drlatch
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: drlatch
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
