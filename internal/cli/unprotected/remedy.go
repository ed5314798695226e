package unprotected

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drlatch/drlatch/api/wire"
)

// remedies returns one step for each reason among a namespace's PVCs.
func (v *scan) remedies(namespace string, all []claim) []step {
	because := func(why reason) []claim {
		return where(all, func(c claim) bool { return !c.protected && !c.excused && c.reason == why })
	}

	var steps []step

	if claims := because(noDRPC); len(claims) > 0 {
		steps = append(steps, v.protect(namespace, claims, all))
	}

	if claims := because(notSelected); len(claims) > 0 {
		steps = append(steps, v.selectToo(claims, all))
	}

	if claims := because(notReplicated); len(claims) > 0 {
		drpc := claims[0].drpc
		steps = append(steps, step{"to see why its DRPC does not replicate", []string{v.hub.Drlatch("status", drpc.Name, "-n", drpc.Namespace)}})
	}

	if claims := because(noPeerClass); len(claims) > 0 {
		steps = append(steps, step{
			"give the class a peer, or move the data to a class that has one. To excuse it instead",
			[]string{v.onPVCs("annotate", claims, wire.AnnotationUnprotectedReason+"=its class has no peer")},
		})
	}

	return steps
}

func (v *scan) protect(namespace string, claims, all []claim) step {
	// The policy that can replicate the most of them.
	policy := slices.MaxFunc(v.policiesFor(nil), func(a, b *ramen.DRPolicy) int { return len(offered(claims, a)) - len(offered(claims, b)) })
	args := []string{"protect", namespace, "-n", namespace, "--policy", policy.Name, "--on", v.cluster.Name, "--contexts", v.cluster.Context}

	commands, selector := v.selectorFor(offered(claims, policy), all, namespace)
	if selector != "" {
		args = append(args, "--pvc-selector", selector)
	}

	return step{"to protect it", append(commands, v.hub.Drlatch(args...))}
}

// selectToo prefers a label, which needs no new DRPC, unless that would overwrite one that the application may rely on.
func (v *scan) selectToo(claims, all []claim) step {
	drpc := claims[0].drpc
	wanted := labels.Set(drpc.Spec.PVCSelector.MatchLabels)

	conflicts := slices.ContainsFunc(claims, func(c claim) bool { return labels.Conflicts(c.Labels, wanted) })
	if !conflicts && len(drpc.Spec.PVCSelector.MatchExpressions) == 0 {
		var pairs []string
		for key, value := range wanted {
			pairs = append(pairs, key+"="+value)
		}

		slices.Sort(pairs)

		return step{"to have its DRPC select the rest", []string{v.onPVCs("label", claims, pairs...)}}
	}

	kept := where(all, func(c claim) bool { return c.selectedBy(drpc) && c.reason != noPeerClass })
	commands, selector := v.selectorFor(slices.Concat(kept, claims), all, drpc.Name)

	return step{
		"to give its DRPC a selector that matches",
		append(commands, v.hub.Drlatch("reprotect", drpc.Name, "-n", drpc.Namespace, "--pvc-selector", selector)),
	}
}

// selectorFor returns a selector for just the chosen PVCs of a namespace, and any command that it needs first.
func (v *scan) selectorFor(chosen, all []claim, app string) (commands []string, selector string) {
	if len(chosen) == len(all) {
		return nil, ""
	}

	selector = wire.LabelProtectedBy + "=" + app

	return []string{v.onPVCs("label", chosen, selector)}, selector
}

func (v *scan) onPVCs(verb string, claims []claim, pairs ...string) string {
	args := []string{verb, "pvc"}
	for _, c := range claims {
		args = append(args, c.Name)
	}

	return v.cluster.Kubectl(slices.Concat(args, pairs, []string{"-n", claims[0].Namespace})...)
}

func offered(claims []claim, policy *ramen.DRPolicy) []claim {
	return where(claims, func(c claim) bool { return c.offeredBy(policy) })
}

func where(claims []claim, keep func(claim) bool) []claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !keep(c) })
}
