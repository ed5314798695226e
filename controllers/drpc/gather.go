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
func (s *scope) gather(ctx context.Context) error {
	s.S3VRG, s.Application.RefreshIdentifiers = s.s3VRGs.Result(s.Key()).Value, s.Options.RefreshIdentifiers

	for _, step := range []func(context.Context) error{s.ensureFinalizers, s.markWorks, s.validate, s.readNeighbours} {
		if err := step(ctx); err != nil {
			return err
		}
	}

	// A key that cannot be read must not hold up a failover.
	key, err := s.Courier.VolSyncKeyState(ctx, s.DRPC, s.Namespace, s.clusterNames())
	s.VolSyncKey = key
	s.recordError(err)

	return nil
}

func (s *scope) readNeighbours(ctx context.Context) error {
	return s.ReadNeighbours(ctx, s.OrderTimeout)
}

// markWorks marks a VRG's work that an early release of Ramen's hub left unmarked, and fails on one that is of no use.
func (s *scope) markWorks(ctx context.Context) error {
	for _, cluster := range s.clusterNames() {
		if fault := s.WorkFaults[cluster]; fault != nil {
			return fault
		}

		stored := s.Slots[cluster].Stored
		if stored == nil || kube.Deleting(stored.Work) {
			continue
		}

		if _, marked := ocm.DRPCOf(stored.Work); !marked {
			work, err := ocm.MarkWork(ctx, s.client, stored.Work, s.DRPC)
			if err != nil {
				return err
			}

			stored.Work = work
		}
	}

	return nil
}

func (s *scope) clusterNames() []string {
	names := make([]string, len(s.Clusters))
	for i := range s.Clusters {
		names[i] = s.Clusters[i].Name
	}

	return names
}

// validate goes on with the defaults if Ramen's configuration cannot be read, since that must not hold up a failover.
func (s *scope) validate(ctx context.Context) error {
	config, err := s.Options.Config.Get(ctx)
	if err == nil {
		return s.Validate(ctx, config.RamenConfig)
	}

	s.Application.Config, s.SpecError = ramenconfig.Defaults(), err.Error()

	return nil
}

// profiles names the stores that may hold the application's last primary VRG.
func (s *scope) profiles() []string {
	var profiles []string

	for _, cluster := range s.Clusters {
		if cluster.DRCluster != nil {
			profiles = append(profiles, cluster.DRCluster.Spec.S3ProfileName)
		}

		if cluster.DesiredVRG != nil {
			profiles = append(profiles, cluster.DesiredVRG.Spec.S3Profiles...)
		}
	}

	return slices.DeleteFunc(ramenconfig.Union(profiles), func(profile string) bool { return profile == wire.NoS3 })
}
