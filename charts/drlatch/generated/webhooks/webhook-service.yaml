# Copied from config/webhook/service.yaml by make generate. DO NOT EDIT.
apiVersion: v1
kind: Service
metadata:
  name: drlatch-webhook
  namespace: drlatch-system
spec:
  selector:
    app.kubernetes.io/name: drlatch
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
