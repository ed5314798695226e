# Copies one list of usernames to the --orchestrators flag and to every
# matchCondition that needs it. The overlay that includes this component gives
# the list as "usernames" in a ConfigMap drlatch-orchestrators: see docs/guard.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target:
    kind: Deployment
    name: drlatch
  patch: |-
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --orchestrators=}
replacements:
- source:
    kind: ConfigMap
    name: drlatch-orchestrators
    fieldPath: data.usernames
  targets:
  - select:
      kind: Deployment
      name: drlatch
    fieldPaths:
    - spec.template.spec.containers.0.args.[=--orchestrators=]
    options:
      delimiter: "="
      index: 1
  - select:
      kind: ValidatingWebhookConfiguration
      name: drlatch
    fieldPaths:
    - webhooks.[name=vrg.latch.drlatch.io].matchConditions.0.expression
    - webhooks.[name=work.latch.drlatch.io].matchConditions.0.expression
    - webhooks.[name=vrg.rules.drlatch.io].matchConditions.0.expression
    - webhooks.[name=work.rules.drlatch.io].matchConditions.0.expression
    options:
      delimiter: '"'
      index: 1
