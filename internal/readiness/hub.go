// Package readiness tells, from one reading of a hub, where each application runs and whether it can fail over.
//
// It observes each DRPC as the reconciler does, asks package plan, and adds its own advice about the data. It relies on
// no condition that only drlatch writes, so it works beside Ramen's own hub operator too.
package readiness

import (
	"context"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
)

// Hub is what a hub held at one moment.
type Hub struct {
	Time            time.Time
	DRPCs           []ramen.DRPlacementControl
	Policies        []ramen.DRPolicy
	DRClusters      []ramen.DRCluster
	ManagedClusters []clusterv1.ManagedCluster
	Works           []workv1.ManifestWork
	Views           []view.ManagedClusterView

	// PlacementsRead is false for a user who may not list them, and on a hub that has none of their kinds.
	PlacementsRead bool
	Placements     []clusterv1beta1.Placement
	Decisions      []clusterv1beta1.PlacementDecision
	PlacementRules []governance.PlacementRule

	// LeasesRead is false for a user who may not list them.
	LeasesRead bool
	Leases     []coordinationv1.Lease
}

func (h *Hub) observer() hub.Observer {
	snapshot := hub.NewSnapshot()
	hub.AddAll(snapshot, h.Policies)
	hub.AddAll(snapshot, h.DRClusters)
	hub.AddAll(snapshot, h.ManagedClusters)
	hub.AddAll(snapshot, h.DRPCs)
	hub.AddAll(snapshot, h.Works)
	hub.AddAll(snapshot, h.Views)
	hub.AddAll(snapshot, h.Placements)
	hub.AddAll(snapshot, h.Decisions)
	hub.AddAll(snapshot, h.PlacementRules)

	return hub.Observer{Reader: snapshot, ServesRules: true, WithoutPlacements: !h.PlacementsRead}
}

// readPlacements gives up quietly where it is not allowed: a failover must not need more rights than its own write.
func (h *Hub) readPlacements(ctx context.Context, c client.Reader, namespace string) error {
	var (
		placements clusterv1beta1.PlacementList
		decisions  clusterv1beta1.PlacementDecisionList
		rules      governance.PlacementRuleList
	)

	served := false

	for _, list := range []client.ObjectList{&placements, &decisions, &rules} {
		switch err := c.List(ctx, list, client.InNamespace(namespace)); {
		case apierrors.IsForbidden(err):
			return nil
		case err == nil:
			served = true
		case !meta.IsNoMatchError(err):
			return err
		}
	}

	h.PlacementsRead, h.Placements, h.Decisions, h.PlacementRules = served, placements.Items, decisions.Items, rules.Items

	return nil
}

// Read takes ten list calls, however much the hub holds. It reads the DRPCs of one namespace, or of all if that is empty.
func Read(ctx context.Context, c client.Reader, namespace string) (*Hub, error) {
	return ReadFor(ctx, c, Selection{Namespace: namespace})
}

// ReadFor is Read for a selection. For one application it reads only that one's works and views.
func ReadFor(ctx context.Context, c client.Reader, selection Selection) (*Hub, error) {
	// Alone and first, so that the wrong cluster, or a user with no access, always gets the same error.
	var policies ramen.DRPolicyList
	if err := c.List(ctx, &policies); err != nil {
		return nil, err
	}

	var (
		drClusters ramen.DRClusterList
		clusters   clusterv1.ManagedClusterList
		works      workv1.ManifestWorkList
		views      view.ManagedClusterViewList
	)

	h := &Hub{Policies: policies.Items}
	group, groupCtx := errgroup.WithContext(ctx)

	// All the namespace's DRPCs, since another may hold the selected one's placement.
	group.Go(func() (err error) {
		h.DRPCs, err = ListDRPCs(groupCtx, c, client.InNamespace(selection.Namespace))

		return err
	})
	group.Go(func() error { return c.List(groupCtx, &drClusters) })
	group.Go(func() error { return c.List(groupCtx, &clusters) })
	group.Go(func() error { return h.readPlacements(groupCtx, c, selection.Namespace) })

	if selection.Name == "" {
		group.Go(func() error { return c.List(groupCtx, &works, fromServerCache()) })
		group.Go(func() error { return c.List(groupCtx, &views, fromServerCache()) })
	}

	if err := group.Wait(); err != nil {
		return nil, err
	}

	// Last, or a slow list could outlast the lease that was read beside it.
	if err := h.readLeases(ctx, c); err != nil {
		return nil, err
	}

	h.Time, h.DRClusters, h.ManagedClusters = time.Now(), drClusters.Items, clusters.Items
	h.Works, h.Views = works.Items, views.Items

	for i := range h.DRPCs {
		if selection.Name != "" && selection.Matches(&h.DRPCs[i]) {
			return h, h.fetchWorksAndViews(ctx, c, &h.DRPCs[i])
		}
	}

	return h, nil
}

// fromServerCache spares etcd the two long lists. What they say of a managed cluster is seconds old in any case.
func fromServerCache() client.ListOption {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}

// ListDRPCs needs a client with kube.NormalizeDurations, or one DRPC with an interval such as "1d" would hide the others.
func ListDRPCs(ctx context.Context, c client.Reader, options ...client.ListOption) ([]ramen.DRPlacementControl, error) {
	var list ramen.DRPlacementControlList

	err := c.List(ctx, &list, options...)

	return list.Items, err
}

// Only narrows a list to one object.
func Only(key client.ObjectKey) []client.ListOption {
	return []client.ListOption{client.InNamespace(key.Namespace), client.MatchingFields{metav1.ObjectNameField: key.Name}}
}

// FindDRPC returns a DRPC, or nil if there is none. It lists, so that one DRPC needs no other verb than all of them do.
func FindDRPC(ctx context.Context, c client.Reader, key client.ObjectKey) (*ramen.DRPlacementControl, error) {
	drpcs, err := ListDRPCs(ctx, c, Only(key)...)
	if len(drpcs) == 0 {
		return nil, err
	}

	return &drpcs[0], nil
}

// UnstructuredDRPC returns an empty DRPC of that name, to read or write one with all the fields that our types lack or refuse.
func UnstructuredDRPC(key client.ObjectKey) *unstructured.Unstructured {
	drpc := kube.NewUnstructured(ramen.GroupVersion.WithKind("DRPlacementControl"))
	drpc.SetNamespace(key.Namespace)
	drpc.SetName(key.Name)

	return drpc
}
