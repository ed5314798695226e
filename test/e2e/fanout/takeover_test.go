package fanout_test

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

// upstreamRoute is how Ramen's own hub delivers a secret.
const upstreamRoute = `
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {namespace: ramen-system, name: NAME}
spec:
  disabled: false
  remediationAction: Enforce
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata: {name: cfg-policy-NAME}
      spec:
        remediationAction: Enforce
        severity: high
        object-templates:
        - complianceType: Musthave
          objectDefinition:
            apiVersion: v1
            kind: Secret
            metadata: {namespace: ramen-system, name: NAME}
            data:
              AWS_ACCESS_KEY_ID: '{{hub fromSecret "ramen-system" "NAME" "AWS_ACCESS_KEY_ID" hub}}'
              AWS_SECRET_ACCESS_KEY: '{{hub fromSecret "ramen-system" "NAME" "AWS_SECRET_ACCESS_KEY" hub}}'
---
apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata: {namespace: ramen-system, name: plrule-NAME}
spec: {clusters: [{name: east}]}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata: {namespace: ramen-system, name: plbinding-NAME}
placementRef: {apiGroup: apps.open-cluster-management.io, kind: PlacementRule, name: plrule-NAME}
subjects: [{apiGroup: policy.open-cluster-management.io, kind: Policy, name: NAME}]
`

func deliverAsUpstream(t *testing.T, secret string) {
	t.Helper()

	for document := range strings.SplitSeq(strings.ReplaceAll(upstreamRoute, "NAME", secret), "---") {
		object := &unstructured.Unstructured{}
		sandbox.Must(t, yaml.Unmarshal([]byte(document), object))
		sandbox.Must(t, sb.Hub.Create(ctx, object))
	}

	await(t, func() error {
		_, err := secretOn(east, sandbox.RamenNamespace, secret)

		return err
	})
}

func TestATakeoverReusesUpstreamsPoliciesAndRemovesWhatItLeaked(t *testing.T) {
	begin(t, byPolicy)
	sandbox.Must(t, op.Stop(ctx))

	leaked := spare.Secret()
	leaked.Name, leaked.Finalizers = "leaked", []string{wire.FinalizerSecret, wire.FinalizerVeleroSecret}
	create(t, leaked)
	create(t, northPolicy())
	deliverAsUpstream(t, leaked.Name)
	deliverAsUpstream(t, north.S3.Profile)
	before := &governance.Policy{ObjectMeta: named(sandbox.RamenNamespace, north.S3.Profile)}
	after := before.DeepCopy()
	sandbox.Must(t, exist(sb.Hub, before))

	restart(t, byPolicy)
	await(t, func() error {
		return errors.Join(holds(east, east.S3, west.S3, north.S3), holds(north, east.S3, north.S3), carriersAreAtRest())
	})
	sandbox.Must(t, exist(sb.Hub, after))

	if after.UID != before.UID || after.Generation != before.Generation {
		t.Errorf("upstream's Policy was replaced or rewritten: %+v", after)
	}

	remove(t, leaked)
}
