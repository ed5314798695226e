package hub

import (
	"context"
	"errors"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/tiers"
)

// ReadNeighbours adds the DRPCs that an action may wait for: those of the same global group, and those in the start order.
// plan.Next needs them, and plan.Assess does not.
func (a *Application) ReadNeighbours(ctx context.Context, orderTimeout time.Duration) error {
	a.Tiers.Timeout = orderTimeout

	return errors.Join(a.readGroup(ctx), a.readTiers(ctx))
}

func (a *Application) readGroup(ctx context.Context) error {
	group := a.DRPC.Labels[wire.LabelGlobalGroup]
	if group == "" {
		return nil
	}

	members, err := DRPCsWhere(ctx, a.observer.Reader, client.MatchingFields{ByGlobalGroup: group})
	a.Group = slices.DeleteFunc(kube.Pointers(members), func(other *ramen.DRPlacementControl) bool { return other.UID == a.DRPC.UID })

	return err
}

// readTiers leaves it to the plan to report what is wrong with the annotation.
func (a *Application) readTiers(ctx context.Context) error {
	var failure error

	find := func(key tiers.Key) *ramen.DRPlacementControl {
		drpc, err := kube.GetOrNil[ramen.DRPlacementControl](ctx, a.observer.Reader, key.Namespace, key.Name, kube.Peek)
		failure = errors.Join(failure, err)

		return drpc
	}

	named, _ := tiers.After(a.DRPC)
	for _, key := range named {
		if other := find(key); other != nil {
			a.Tiers.Earlier = append(a.Tiers.Earlier, other)
		}
	}

	a.Tiers.Cycle = tiers.Graph(func(key tiers.Key) (earlier []tiers.Key) {
		if key == a.Key() {
			return named
		}

		if other := find(key); other != nil {
			earlier, _ = tiers.After(other)
		}

		return earlier
	}).Cycle(a.Key())

	if failure != nil || a.DRPC.Spec.Action == ramen.ActionFailover {
		return failure
	}

	later, err := DRPCsWhere(ctx, a.observer.Reader, client.MatchingFields{ByEarlierTier: a.Key().String()})
	a.Tiers.Later = kube.Pointers(later)

	return err
}

func earlierTiers(drpc *ramen.DRPlacementControl) []string {
	keys, _ := tiers.After(drpc)

	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}

	return names
}
