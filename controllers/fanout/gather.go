package fanout

import (
	"context"
	"errors"
	"fmt"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

func (r *reconciler) gather(ctx context.Context, name string) (*clusterplan.Delivery, error) {
	cluster, clusterErr := kube.GetOrNil[ramen.DRCluster](ctx, r.client, "", name)
	work, workErr := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, name, wire.ClusterWork)
	policies, policiesErr := hub.PoliciesOf(ctx, r.client, name)
	members, membersErr := findClusters(ctx, r.client, hub.MembersOf(policies))
	held, heldErr := r.distributor.Held(ctx, name)
	info, infoErr := hub.ReadClusterInfo(ctx, r.client, name)
	subscriptions, subscriptionsErr := r.hubSubscriptions(ctx)

	if err := errors.Join(clusterErr, workErr, policiesErr, membersErr, heldErr, infoErr, subscriptionsErr); err != nil {
		return nil, fmt.Errorf("reading the objects of DRCluster %s: %w", name, err)
	}

	seen := &clusterplan.Delivery{
		Now: time.Now(), Name: name, RamenNamespace: r.opener.Config.Namespace, DRCluster: cluster,
		InPolicy: len(policies) > 0, Needs: ramenconfig.Needs(name, policies, members, r.profileIndex.vrgs(name)),
		Work: hub.ObserveWork(work), Shipped: ramenconfig.Shipped(work), Held: held, OLM: info.OLM(), HubSubscriptions: subscriptions,
		SecretFaults: map[string]clusterplan.Fault{}, Sent: map[client.ObjectKey]bool{},
	}
	seen.Config, seen.ConfigError = r.shippableConfig(ctx)

	return seen, nil
}

func (r *reconciler) shippableConfig(ctx context.Context) (*ramenconfig.Config, error) {
	config, err := r.opener.Config.Get(ctx)
	if err != nil {
		return nil, err
	}

	if err := ramenconfig.Refusal(config.NamespaceFaults()); err != nil {
		return nil, fmt.Errorf("ConfigMap %s/%s: %w", r.opener.Config.Namespace, wire.HubConfigMap, err)
	}

	return config, nil
}

// findClusters returns those of the named DRClusters that exist. They share their fields with the cache's own.
func findClusters(ctx context.Context, reader client.Reader, names []string) ([]ramen.DRCluster, error) {
	var clusters []ramen.DRCluster

	for _, name := range names {
		cluster, err := kube.GetOrNil[ramen.DRCluster](ctx, reader, "", name, client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}

		if cluster != nil {
			clusters = append(clusters, *cluster)
		}
	}

	return clusters, nil
}

// faultOf returns nil unless the error is a store's or a secret's, which an administrator has to mend.
func faultOf(err error) *clusterplan.Fault {
	if failure, ok := errors.AsType[*objectstore.Error](err); ok {
		return &clusterplan.Fault{Reason: string(failure.Reason), Message: failure.Message}
	}

	return nil
}
