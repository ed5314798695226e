- op: add
  path: /spec/template/spec/containers/0/args/-
  value: --webhook-bind-address=:9443
- op: add
  path: /spec/template/spec/containers/0/args/-
  value: --webhook-cert-dir=/etc/drlatch/tls
- op: add
  path: /spec/template/spec/containers/0/ports/-
  value:
    name: webhook
    containerPort: 9443
# Keeps answering until the Service has stopped sending new connections here.
- op: add
  path: /spec/template/spec/containers/0/lifecycle
  value:
    preStop:
      sleep:
        seconds: 5
# The whole folder, with no subPath: the kubelet would not update that on renewal.
- op: add
  path: /spec/template/spec/containers/0/volumeMounts
  value:
  - name: tls
    mountPath: /etc/drlatch/tls
    readOnly: true
- op: add
  path: /spec/template/spec/volumes
  value:
  - name: tls
    secret:
      secretName: drlatch-serving
