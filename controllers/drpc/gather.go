package drpc

import (
	"context"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// gather adds to the observation what only the reconciler needs. Its writes are the finalizers, which must come before
// all else, and the marks through which a work's events reach its DRPC.
func (p *scope) gather(ctx context.Context) error {
	p.S3VRG, p.Application.RefreshIdentifiers = p.s3VRGs.Result(p.Key()).Value, p.Options.RefreshIdentifiers

	for _, step := range []func(context.Context) error{p.ensureFinalizers, p.markWorks, p.validate, p.findGroup, p.findTiers} {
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

func (p *scope) findGroup(ctx context.Context) error {
	group := p.DRPC.Labels[wire.LabelGlobalGroup]
	if group == "" {
		return nil
	}

	members, err := p.drpcsWhere(ctx, client.MatchingFields{byGlobalGroup: group})
	p.Group = slices.DeleteFunc(members, func(other *ramen.DRPlacementControl) bool { return other.UID == p.DRPC.UID })

	return err
}

// drpcsWhere returns the cache's own objects: do not change them.
func (r *reconciler) drpcsWhere(ctx context.Context, where ...client.ListOption) ([]*ramen.DRPlacementControl, error) {
	drpcs, err := hub.DRPCsWhere(ctx, r.client, where...)

	return kube.Pointers(drpcs), err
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
