package hub

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/rules"
)

// Validate checks the spec against Ramen's configuration and the other DRPCs, as the webhook may have been down.
// plan.Next needs it, and plan.Assess does not: a fault of the spec holds up no failover.
func (a *Application) Validate(ctx context.Context, config *ramen.RamenConfig) error {
	a.Config = config
	if err := rules.CheckOpsNamespace(a.DRPC, config); err != nil {
		a.SpecError = err.Error()
	}

	if a.SpecError != "" || a.Policy == nil {
		return nil
	}

	return a.findOverlap(ctx)
}

// findOverlap looks for another DRPC that protects part of this one's workload, and has the right of way.
func (a *Application) findOverlap(ctx context.Context) error {
	self := rules.ProtectorOf(a.DRPC, a.Policy)

	for _, conflict := range rules.Conflicts(a.DRPC) {
		others, err := DRPCsWhere(ctx, a.observer.Reader, client.MatchingFields{ByProtected: conflict.Key})
		if err != nil {
			return err
		}

		for _, other := range kube.Pointers(others) {
			policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, a.observer.Reader, "", other.Spec.DRPolicyRef.Name)
			if err != nil {
				return err
			}

			if self.YieldsTo(rules.ProtectorOf(other, policy)) {
				a.SpecError = fmt.Sprintf("%s is already protected by DRPC %s/%s", conflict.What, other.Namespace, other.Name)

				return nil
			}
		}
	}

	return nil
}
