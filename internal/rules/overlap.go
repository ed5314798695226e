package rules

import (
	"cmp"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

var (
	placementTaken = defineContextual("placement-taken", Refused,
		"Two DRPCs would overwrite each other's decision, and send the workload away from its data.")
	workloadTaken = defineContextual("workload-taken", Refused,
		"Two VRGs would give the same volumes opposite orders, and a failover of one would strand the other.")
)

// vmParameters are those of the built-in recipe that pick machines, their objects and their volumes.
var vmParameters = []string{"PROTECTED_VMS", "K8S_RESOURCE_SELECTOR", "PVC_RESOURCE_SELECTOR"}

// claim is something that a DRPC takes for itself.
type claim struct {
	link

	// rivals are the ways in which another DRPC cannot claim the same.
	rivals      []relation
	field, what string
}

// claimsOf spells out Ramen's rule: a discovered application has its namespaces to itself, except that machines with
// the built-in recipe can share one. Managed applications can share a namespace with one another.
func claimsOf(drpc *ramen.DRPlacementControl) []claim {
	var claims []claim

	for _, key := range placementsOf(drpc) {
		claims = append(claims,
			claim{link{usesPlacement, key.Kind + "/" + key.Namespace + "/" + key.Name}, []relation{usesPlacement}, placementField, key.String()})
	}

	if drpc.Spec.ProtectedNamespaces == nil || len(*drpc.Spec.ProtectedNamespaces) == 0 {
		namespace := cmp.Or(drpc.Annotations[wire.AnnotationAppNamespace], drpc.Namespace)

		return append(claims,
			claim{link{deploysIn, namespace}, []relation{protectsAllIn, protectsVMsIn}, "metadata.namespace", "namespace " + Quote(namespace)})
	}

	protection := drpc.Spec.KubeObjectProtection
	machines := protection != nil && protection.RecipeRef != nil && protection.RecipeRef.Name == wire.BuiltInVMRecipe

	for index, namespace := range *drpc.Spec.ProtectedNamespaces {
		field, what := fmt.Sprintf("spec.protectedNamespaces[%d]", index), "namespace "+Quote(namespace)

		if !machines {
			claims = append(claims, claim{link{protectsAllIn, namespace}, []relation{deploysIn, protectsAllIn, protectsVMsIn}, field, what})

			continue
		}

		claims = append(claims, claim{link{protectsVMsIn, namespace}, []relation{deploysIn, protectsAllIn}, field, what})
		claims = append(claims, machineClaims(namespace, protection.RecipeParameters, len(claims))...)
	}

	return claims
}

func machineClaims(namespace string, parameters map[string][]string, claimed int) []claim {
	// Namespaces times machines could otherwise outgrow the object by far.
	const mostClaims = 10_000

	var claims []claim

	for _, parameter := range vmParameters {
		for index, value := range parameters[parameter] {
			if claimed+len(claims) >= mostClaims {
				return claims
			}

			claims = append(claims, claim{
				link{protectsVM, namespace + "/" + parameter + "/" + value},
				[]relation{protectsVM},
				fmt.Sprintf("spec.kubeObjectProtection.recipeParameters.%s[%d]", parameter, index),
				Quote(value) + " in namespace " + Quote(namespace),
			})
		}
	}

	return claims
}

func (j validator) overlaps(drpc *ramen.DRPlacementControl) []Finding {
	var faults []Finding

	for _, claim := range claimsOf(drpc) {
		switch rival := j.rival(drpc, claim); {
		case rival == nil:
		case claim.relation != usesPlacement:
			faults = append(faults, workloadTaken.at(claim.field, "%s is already protected by %s: change that one instead",
				claim.what, rival).about(claim.to))
		case len(faults) == 0:
			faults = append(faults, placementTaken.at(claim.field, "%s already belongs to %s: change that one instead",
				claim.what, rival).about(claim.to))
		}
	}

	return faults
}

func (j validator) rival(drpc *ramen.DRPlacementControl, claim claim) *entry {
	self := Key{KindDRPC, drpc.Namespace, drpc.Name}

	for _, relation := range claim.rivals {
		rival := j.inventory.first(link{relation, claim.to}, func(other *entry) bool {
			return other.Key != self && (relation == usesPlacement || j.shareACluster(drpc.Spec.DRPolicyRef.Name, other.policy))
		})
		if rival != nil {
			return rival
		}
	}

	return nil
}

func (j validator) shareACluster(policy, other string) bool {
	a, b := j.inventory.get(KindDRPolicy, policy), j.inventory.get(KindDRPolicy, other)

	return policy == other ||
		a != nil && b != nil && slices.ContainsFunc(a.clusters, func(cluster string) bool { return slices.Contains(b.clusters, cluster) })
}
