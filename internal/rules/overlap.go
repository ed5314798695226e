package rules

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

var workloadTaken = defineContextual("workload-taken", Refused,
	"Two VRGs would give the same volumes opposite roles, and a failover of one would strand the other.")

// vmParameters are the parameters of the built-in recipe that pick virtual machines, their objects and their volumes.
var vmParameters = []string{"PROTECTED_VMS", "K8S_RESOURCE_SELECTOR", "PVC_RESOURCE_SELECTOR"}

// scope is a namespace or a virtual machine that a DRPC protects.
type scope struct {
	link

	// excludes are the relations that no other DRPC may have to the same namespace or machine.
	excludes    []relation
	field, what string
}

// appNamespace is where a managed application's VRGs go, unless an ApplicationSet says otherwise.
func appNamespace(drpc *ramen.DRPlacementControl) string {
	return cmp.Or(drpc.Annotations[wire.AnnotationAppNamespace], drpc.Namespace)
}

// scopesOf spells out Ramen's rule: a discovered application has its namespaces to itself, except that virtual machines
// with the built-in recipe can share one. Managed applications can share a namespace with one another.
func scopesOf(drpc *ramen.DRPlacementControl) []scope {
	if !plan.Discovered(drpc) {
		namespace := appNamespace(drpc)

		return []scope{
			{link{deploysIn, namespace}, []relation{protectsAllIn, protectsVMsIn}, "metadata.namespace", "namespace " + Quote(namespace)},
		}
	}

	var scopes []scope

	protection := drpc.Spec.KubeObjectProtection
	machines := protection != nil && protection.RecipeRef != nil && protection.RecipeRef.Name == wire.BuiltInVMRecipe

	for index, namespace := range *drpc.Spec.ProtectedNamespaces {
		field, what := fmt.Sprintf("%s[%d]", protectedNamespacesField, index), "namespace "+Quote(namespace)

		if !machines {
			scopes = append(scopes, scope{link{protectsAllIn, namespace}, []relation{deploysIn, protectsAllIn, protectsVMsIn}, field, what})

			continue
		}

		scopes = append(scopes, scope{link{protectsVMsIn, namespace}, []relation{deploysIn, protectsAllIn}, field, what})
		scopes = appendMachines(scopes, namespace, protection.RecipeParameters)
	}

	return scopes
}

func appendMachines(scopes []scope, namespace string, parameters map[string][]string) []scope {
	// Each machine counts once for each namespace, so a small DRPC could otherwise fill the memory.
	const maxScopes = 10_000

	for _, parameter := range vmParameters {
		for index, value := range parameters[parameter] {
			if len(scopes) >= maxScopes {
				return scopes
			}

			scopes = append(scopes, scope{
				link{protectsVM, namespace + "/" + parameter + "/" + value},
				[]relation{protectsVM},
				fmt.Sprintf("spec.kubeObjectProtection.recipeParameters.%s[%d]", parameter, index),
				Quote(value) + " in namespace " + Quote(namespace),
			})
		}
	}

	return scopes
}

// overlaps reports a conflict whichever DRPC yields: drlatch's hub holds one of the two back, and Ramen's hub both.
func (val validator) overlaps(drpc *ramen.DRPlacementControl) []Finding {
	var faults []Finding

	for _, scope := range scopesOf(drpc) {
		if other := val.competitor(drpc, scope); other != nil {
			faults = append(faults, takenBy(other, workloadTaken, scope.field, scope.what+" is already protected by").about(scope.to))
		}
	}

	return faults
}

// takenBy only warns about a DRPC that is being deleted: creating its successor is how a workload takes a new scheme.
func takenBy(other *entry, rule *Rule, field, what string) Finding {
	if other.terminating {
		return rule.at(field, "%s %s, which is being deleted: this DRPC waits until that one is gone", what, other).asWarning()
	}

	return rule.at(field, "%s %s: change that one instead", what, other)
}

// competitor returns a DRPC on the same clusters that the scope excludes, or nil.
func (val validator) competitor(drpc *ramen.DRPlacementControl, scope scope) *entry {
	var candidates []link
	for _, relation := range scope.excludes {
		candidates = append(candidates, link{relation, scope.to})
	}

	return val.inventory.firstPreferringLive(candidates, val.competesWith(drpc))
}

func (val validator) competesWith(drpc *ramen.DRPlacementControl) func(*entry) bool {
	self := ProtectorOf(drpc, val.inventory.policy(drpc.Spec.DRPolicyRef.Name))

	return func(other *entry) bool {
		protector := other.drpc.protector

		return self.competesWith(protector.under(val.inventory.policy(protector.policy)))
	}
}
