package secrets

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
)

// Delivers reports whether a Policy, of ours or of Ramen's hub, puts that secret on the clusters it is placed on.
func Delivers(policy *governance.Policy, secret client.ObjectKey) bool {
	found := secretPolicyOf(policy)

	return found.compliance == mustHave && found.target == secret
}

// TrimPolicy drops the body of a Policy that carries no secret of Ramen's, before it is cached.
func TrimPolicy(policy *governance.Policy) {
	if secretPolicyOf(policy).config == "" && policy.Labels[wire.LabelCreatedByRamen] == "" {
		policy.Annotations, policy.Spec, policy.Status = nil, governance.PolicySpec{}, governance.PolicyStatus{}
	}
}
