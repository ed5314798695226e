package drpc

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/rules"
)

// validate checks the spec against Ramen's configuration and the other DRPCs, as the webhook may have been down.
func (p *scope) validate(ctx context.Context) error {
	config, err := p.Config.Get(ctx)
	if err != nil {
		p.seen.Config, p.seen.SpecError = ramenconfig.Defaults(), err.Error()
	} else {
		p.seen.Config = config.RamenConfig

		if err := rules.CheckOpsNamespace(p.drpc, config.RamenConfig); err != nil {
			p.seen.SpecError = err.Error()
		}
	}

	if p.seen.SpecError != "" || p.seen.Policy == nil {
		return nil
	}

	return p.findOverlap(ctx)
}

// findOverlap looks for another DRPC that protects part of this one's workload, and has the right of way.
func (p *scope) findOverlap(ctx context.Context) error {
	self := rules.ProtectorOf(p.drpc, p.seen.Policy)

	for _, conflict := range rules.Conflicts(p.drpc) {
		others, err := p.drpcsWhere(ctx, client.MatchingFields{byClaim: conflict.Key})
		if err != nil {
			return err
		}

		for _, other := range others {
			policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, p.client, "", other.Spec.DRPolicyRef.Name)
			if err != nil {
				return err
			}

			if self.YieldsTo(rules.ProtectorOf(other, policy)) {
				p.seen.SpecError = fmt.Sprintf("%s is already protected by DRPC %s/%s", conflict.What, other.Namespace, other.Name)

				return nil
			}
		}
	}

	return nil
}
