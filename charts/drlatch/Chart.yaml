apiVersion: v2
name: drlatch
description: Admission webhooks, a DR hub and snapshot quota accounting for RamenDR
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
