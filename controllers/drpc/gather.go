package drpc

import (
	"context"
	"slices"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// gather adds to the observation what only the reconciler needs. Its writes are the finalizers, which must come before
// all else, and the marks through which a work's events reach its DRPC.
func (p *scope) gather(ctx context.Context) error {
	p.S3VRG, p.Application.RefreshIdentifiers = p.s3VRGs.Result(p.Key()).Value, p.Options.RefreshIdentifiers

	for _, step := range []func(context.Context) error{p.ensureFinalizers, p.markWorks, p.validate, p.findTiers} {
		if err := step(ctx); err != nil {
			return err
		}
	}

	// A key that cannot be read must not hold up a failover.
	key, err := p.Courier.VolSyncKeyState(ctx, p.DRPC, p.Namespace, p.clusterNames())
	p.VolSyncKey = key
	p.recordError(err)

	return nil
}

// markWorks marks a VRG's work that an early release of Ramen's hub left unmarked, and fails on one that is of no use.
func (p *scope) markWorks(ctx context.Context) error {
	for _, cluster := range p.clusterNames() {
		if fault := p.WorkFaults[cluster]; fault != nil {
			return fault
		}

		stored := p.Slots[cluster].Stored
		if stored == nil || kube.Deleting(stored.Work) {
			continue
		}

		if _, marked := ocm.DRPCOf(stored.Work); !marked {
			work, err := ocm.MarkWork(ctx, p.client, stored.Work, p.DRPC)
			if err != nil {
				return err
			}

			stored.Work = work
		}
	}

	return nil
}

func (p *scope) clusterNames() []string {
	names := make([]string, len(p.Clusters))
	for i := range p.Clusters {
		names[i] = p.Clusters[i].Name
	}

	return names
}

// validate goes on with the defaults if Ramen's configuration cannot be read, since that must not hold up a failover.
func (p *scope) validate(ctx context.Context) error {
	config, err := p.Options.Config.Get(ctx)
	if err != nil {
		p.Application.Config, p.SpecError = ramenconfig.Defaults(), err.Error()

		return nil
	}

	return p.Validate(ctx, config.RamenConfig)
}

// profiles names the stores that may hold the application's last primary VRG.
func (p *scope) profiles() []string {
	var profiles []string

	for _, cluster := range p.Clusters {
		if cluster.DRCluster != nil {
			profiles = append(profiles, cluster.DRCluster.Spec.S3ProfileName)
		}

		if cluster.DesiredVRG != nil {
			profiles = append(profiles, cluster.DesiredVRG.Spec.S3Profiles...)
		}
	}

	return slices.DeleteFunc(ramenconfig.Union(profiles), func(profile string) bool { return profile == wire.NoS3 })
}
