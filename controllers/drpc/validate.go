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
	config, err := p.Options.Config.Get(ctx)
	if err != nil {
		p.Application.Config, p.SpecError = ramenconfig.Defaults(), err.Error()
	} else {
		p.Application.Config = config.RamenConfig

		if err := rules.CheckOpsNamespace(p.DRPC, config.RamenConfig); err != nil {
			p.SpecError = err.Error()
		}
	}

	if p.SpecError != "" || p.Policy == nil {
		return nil
	}

	return p.findOverlap(ctx)
}

// findOverlap looks for another DRPC that protects part of this one's workload, and has the right of way.
func (p *scope) findOverlap(ctx context.Context) error {
	self := rules.ProtectorOf(p.DRPC, p.Policy)

	for _, conflict := range rules.Conflicts(p.DRPC) {
		others, err := p.drpcsWhere(ctx, client.MatchingFields{byProtected: conflict.Key})
		if err != nil {
			return err
		}

		for _, other := range others {
			policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, p.client, "", other.Spec.DRPolicyRef.Name)
			if err != nil {
				return err
			}

			if self.YieldsTo(rules.ProtectorOf(other, policy)) {
				p.SpecError = fmt.Sprintf("%s is already protected by DRPC %s/%s", conflict.What, other.Namespace, other.Name)

				return nil
			}
		}
	}

	return nil
}
