package drcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
)

type fenceOrder = viewedWork[csiaddons.NetworkFence]

var fenceOrders = orderKind[csiaddons.NetworkFence]{
	GroupVersionKind: csiaddons.GroupVersion.WithKind("NetworkFence"),
	suffix:           "nf",
	workLabels:       map[string]string{wire.LabelFence: wire.LabelFenceValue},
	name:             func(fence *csiaddons.NetworkFence) string { return fence.Name },
}

// fence carries out spec.clusterFence through the cluster's Metro peer. It needs nothing from the cluster itself.
func (r *reconciler) fence(ctx context.Context, s *scope) error {
	orders, viewErr := fenceOrders.listWithViews(ctx, r.client, s)
	seen := fenceObservation{cluster: s.cluster, orders: orders}
	if seen.needsPeer() {
		var err error
		if seen.peer, err = r.findPeer(ctx, s, orders); err != nil {
			return err
		}
	}

	plan := planFence(seen)
	errs := []error{viewErr, deleteAll(ctx, r.client, plan.remove)}
	for _, write := range plan.send {
		err := fenceOrders.send(ctx, r.client, s.cluster.Name, write.work, write.fence)
		errs = append(errs, err)
		if err != nil && !kube.IsStaleWrite(err) {
			plan.outcome = seen.failed(write.fence.Spec.State, err.Error())
		}
	}
	s.status.Phase = plan.outcome.phase
	s.report(ramen.DRClusterConditionTypeFenced, says(plan.outcome.fenced, plan.outcome.reason, plan.outcome.message))
	s.report(ramen.DRClusterConditionTypeClean, says(plan.outcome.clean, plan.outcome.reason, plan.outcome.message))
	return errors.Join(errs...)
}

// peer is the cluster that runs another's fences.
type peer struct {
	name    string
	classes []string
	// unknown is why the classes are not known. Without a name, it is why there is no peer.
	unknown error
}

// findPeer stays with the cluster that has the fences already, whatever became of the policy.
func (r *reconciler) findPeer(ctx context.Context, s *scope, orders []fenceOrder) (peer, error) {
	name := metroPeer(s.cluster.Name, s.policies)
	if len(orders) > 0 {
		name = orders[0].work.Namespace
	}
	if name == "" {
		return peer{unknown: fmt.Errorf("no Metro DRPolicy lists %s, so no peer shares its storage", s.cluster.Name)}, nil
	}
	host, err := hub.ReadClusterInfo(ctx, r.client, name)
	if err != nil {
		return peer{}, err
	}
	classes, unknown := host.FenceClasses()
	return peer{name: name, classes: classes, unknown: unknown}, nil
}

// metroPeer returns the other cluster of the oldest Metro policy, since a newer one is in conflict.
func metroPeer(cluster string, policies []ramen.DRPolicy) string {
	byAge := slices.SortedFunc(slices.Values(policies), func(a, b ramen.DRPolicy) int { return peerclass.ByAge(&a, &b) })
	for i := range byAge {
		for _, name := range byAge[i].Spec.DRClusters {
			if name != cluster && peerclass.Metro(&byAge[i]) {
				return name
			}
		}
	}
	return ""
}
