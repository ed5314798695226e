package drpc

import (
	"context"
	"errors"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/tiers"
)

// findTiers reads the DRPC's neighbours in the start order. The plan reports what is wrong with the annotation.
func (s *scope) findTiers(ctx context.Context) error {
	var failure error

	find := func(key tiers.Key) *ramen.DRPlacementControl {
		drpc, err := s.cachedDRPC(ctx, key)
		failure = errors.Join(failure, err)

		return drpc
	}

	named, _ := tiers.After(s.DRPC)
	for _, key := range named {
		if other := find(key); other != nil {
			s.Tiers.Earlier = append(s.Tiers.Earlier, other)
		}
	}

	s.Tiers.Timeout = s.OrderTimeout
	s.Tiers.Cycle = tiers.Graph(func(key tiers.Key) (earlier []tiers.Key) {
		if key == s.Key() {
			return named
		}

		if other := find(key); other != nil {
			earlier, _ = tiers.After(other)
		}

		return earlier
	}).Cycle(s.Key())

	if failure != nil || s.DRPC.Spec.Action == ramen.ActionFailover {
		return failure
	}

	later, err := hub.DRPCsWhere(ctx, s.client, client.MatchingFields{byEarlierTier: s.Key().String()})
	s.Tiers.Later = kube.Pointers(later)

	return err
}

// relocatingEarlierTiers names the DRPCs that may be waiting for this one to stop.
func (r *reconciler) relocatingEarlierTiers(ctx context.Context, drpc *ramen.DRPlacementControl) []client.ObjectKey {
	earlier, _ := tiers.After(drpc)

	return slices.DeleteFunc(earlier, func(key tiers.Key) bool {
		other, _ := r.cachedDRPC(ctx, key)

		return other == nil || !plan.UnderWay(other, ramen.ActionRelocate)
	})
}

// cachedDRPC returns the cache's own object, or nil: do not change it.
func (r *reconciler) cachedDRPC(ctx context.Context, key client.ObjectKey) (*ramen.DRPlacementControl, error) {
	return kube.GetOrNil[ramen.DRPlacementControl](ctx, r.client, key.Namespace, key.Name, kube.Peek)
}

func earlierTiers(drpc *ramen.DRPlacementControl) []string {
	keys, _ := tiers.After(drpc)

	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}

	return names
}
