# Copied from config/certmanager/certificates.yaml by make generate. DO NOT EDIT.
# A long-lived CA signs a short-lived serving certificate, so a renewal never
# changes the CA bundle that the API server holds.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: drlatch-selfsigned
  namespace: drlatch-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: drlatch-ca
  namespace: drlatch-system
spec:
  isCA: true
  commonName: drlatch-ca
  secretName: drlatch-ca
  duration: 87600h
  renewBefore: 8760h
  privateKey:
    algorithm: ECDSA
    size: 256
    # With the same key, the old and the renewed CA each verify what the other signed.
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: drlatch-selfsigned
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: drlatch-ca
  namespace: drlatch-system
spec:
  ca:
    secretName: drlatch-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: drlatch-serving
  namespace: drlatch-system
spec:
  secretName: drlatch-serving
  dnsNames:
  - drlatch-webhook.drlatch-system.svc
  usages: [digital signature, server auth]
  # Renewed half-way, so that cert-manager can be down for two weeks.
  duration: 720h
  renewBefore: 360h
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: drlatch-ca
