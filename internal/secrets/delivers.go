package secrets

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
)

// Delivers reports whether a Policy, of ours or of Ramen's hub, puts that secret on the clusters it is placed on.
func Delivers(policy *governance.Policy, secret client.ObjectKey) bool {
	found := secretPolicyOf(policy)

	return found.compliance == mustHave && found.target == secret
}
