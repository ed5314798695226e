package standin_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const secretPolicy = `
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {namespace: governed, name: keys}
spec:
  disabled: false
  remediationAction: enforce
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata: {name: keys}
      spec:
        pruneObjectBehavior: DeleteIfCreated
        object-templates:
        - complianceType: musthave
          objectDefinition:
            apiVersion: v1
            kind: Secret
            metadata: {namespace: default, name: delivered}
            data: {key: '{{hub fromSecret "governed" "source" "key" hub}}'}
        - complianceType: musthave
          objectDefinition:
            apiVersion: v1
            kind: Secret
            metadata: {namespace: default, name: derived}
            data: {key: '{{ printf "[%s]" ((lookup "v1" "Secret" "default" "delivered").data.key | base64dec) | base64enc }}'}
        - complianceType: mustnothave
          objectDefinition: {apiVersion: v1, kind: Secret, metadata: {namespace: default, name: unwanted}}
`

func TestAPolicyDeliversRotatesAndPrunesASecret(t *testing.T) {
	t.Parallel()

	secret := func(namespace, name string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	}
	source, derived, unwanted := secret("governed", "source"), secret("default", "derived"), secret("default", "unwanted")
	source.StringData = map[string]string{"key": "one"}
	policy := parse(t, secretPolicy)
	create(t, east, unwanted)
	create(t, hub, source, policy,
		parse(t, `{apiVersion: apps.open-cluster-management.io/v1, kind: PlacementRule,
  metadata: {namespace: governed, name: rule}, spec: {clusters: [{name: east}]}}`),
		parse(t, `{apiVersion: policy.open-cluster-management.io/v1, kind: PlacementBinding, metadata: {namespace: governed, name: b},
  placementRef: {apiGroup: apps.open-cluster-management.io, kind: PlacementRule, name: rule},
  subjects: [{apiGroup: policy.open-cluster-management.io, kind: Policy, name: keys}]}`))
	await(t, hub, policy, func() bool { return field(policy, "status", "compliant") == "Compliant" })
	await(t, east, derived, func() bool { return string(derived.Data["key"]) == "[one]" })
	awaitGone(t, east, unwanted)

	replica := policy.DeepCopy()
	replica.SetNamespace("east")
	replica.SetName("governed.keys")
	await(t, hub, replica, func() bool { return strings.Contains(field(replica, "spec"), "$ocm_encrypted:") })

	edit(t, hub, source, func() { source.Data["key"] = []byte("two") })
	edit(t, hub, policy, func() {
		policy.SetAnnotations(map[string]string{"policy.open-cluster-management.io/trigger-update": source.ResourceVersion})
	})
	await(t, east, derived, func() bool { return string(derived.Data["key"]) == "[two]" })

	remove(t, hub, policy)
	awaitGone(t, east, derived)
}
