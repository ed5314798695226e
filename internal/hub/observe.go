package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// Observer reads a DRPC's objects into the observation that the plan decides from. The reconciler and the plugin both
// use it. It writes nothing, and its Reader needs ObserverIndexes.
type Observer struct {
	Reader client.Reader

	ServesRules, ServesApplicationSets bool
	// WithoutPlacements is for a reader that may not see them. The workload is then taken to be where it was last placed.
	WithoutPlacements bool
}

// Application is one DRPC's observation, and the objects that it was read from. They may be a cache's own.
type Application struct {
	plan.Observation

	// Placer is nil if the DRPC has no placement of its own.
	Placer ocm.Placer
	// Slots, VRGViews and WorkFaults are by cluster.
	Slots    map[string]*ocm.Slot
	VRGViews map[string]*view.ManagedClusterView
	// WorkFaults says why a VRG's work is of no use. Nothing may be planned from an observation that has one.
	WorkFaults map[string]error

	observer Observer
}

// Observe reads all that the hub holds for a DRPC.
func (o Observer) Observe(ctx context.Context, drpc *ramen.DRPlacementControl, now time.Time) (*Application, error) {
	app := &Application{
		Observation: plan.Observation{Now: now, DRPC: drpc}, observer: o,
		Slots: map[string]*ocm.Slot{}, VRGViews: map[string]*view.ManagedClusterView{}, WorkFaults: map[string]error{},
	}

	for _, read := range []func(context.Context) error{app.readPolicy, app.readPlacement, app.readNamespace, app.readClusters} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}

	return app, nil
}

// Key names the DRPC.
func (a *Application) Key() client.ObjectKey {
	return client.ObjectKeyFromObject(a.DRPC)
}

// Cluster returns the state of one of the DRPC's clusters, or nil.
func (a *Application) Cluster(name string) *plan.ClusterState {
	if i := slices.IndexFunc(a.Clusters, func(cluster plan.ClusterState) bool { return cluster.Name == name }); i >= 0 {
		return &a.Clusters[i]
	}

	return nil
}

func (a *Application) block(format string, args ...any) {
	a.BlockedReason = cmp.Or(a.BlockedReason, fmt.Sprintf(format, args...))
}

func (a *Application) readPolicy(ctx context.Context) error {
	name := a.DRPC.Spec.DRPolicyRef.Name

	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, a.observer.Reader, "", name, client.UnsafeDisableDeepCopy)

	switch {
	case err != nil:
		return err
	case policy == nil:
		a.block("DRPolicy %q does not exist", name)
	case len(policy.Spec.DRClusters) != 2 || policy.Spec.DRClusters[0] == policy.Spec.DRClusters[1]:
		a.block("DRPolicy %s does not list two different clusters", name)
	default:
		a.Policy = policy
	}

	return nil
}

func (a *Application) readClusters(ctx context.Context) error {
	var (
		works    workv1.ManifestWorkList
		views    view.ManagedClusterViewList
		clusters []string
	)

	own := client.MatchingFields{ByDRPC: a.Key().String()}
	reading := client.ListOption(client.UnsafeDisableDeepCopy)

	// A consistent list waits for every write in flight to any work, which only these two rare cases need.
	if a.Policy != nil && !kube.Deleting(a.DRPC) {
		reading = kube.Peek
	}

	if err := a.observer.Reader.List(ctx, &works, own, reading); err != nil {
		return fmt.Errorf("listing the DRPC's works: %w", err)
	}

	if err := a.observer.Reader.List(ctx, &views, own, kube.Peek); err != nil {
		return fmt.Errorf("listing the DRPC's views: %w", err)
	}

	if a.Policy != nil {
		clusters = a.Policy.Spec.DRClusters
	} else {
		for i := range works.Items {
			clusters = append(clusters, works.Items[i].Namespace)
		}

		slices.Sort(clusters)
		clusters = slices.Compact(clusters)
	}

	for _, name := range clusters {
		cluster, err := a.readCluster(ctx, name, works.Items, views.Items)
		if err != nil {
			return err
		}

		a.Clusters = append(a.Clusters, cluster)
	}

	if len(clusters) == 2 {
		first, second := a.Slots[clusters[0]], a.Slots[clusters[1]]
		first.Peer, second.Peer = second, first
	}

	return nil
}
