package hub

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

const byClusterInfo = "clusterInfo"

// ManagedClusterInfo is a managed cluster as the hub's cache has it. Where a method returns an error, the answer is unknown, and the
// error says what it waits for.
type ManagedClusterInfo struct {
	Name string
	// Cluster is nil if there is no such ManagedCluster.
	Cluster *clusterv1.ManagedCluster
	// Views are those that the DRCluster reconciler keeps open on the cluster's configuration and classes.
	Views []view.ManagedClusterView
}

// clusterInfoIndex is the cache index that ReadClusterInfo needs.
func clusterInfoIndex() Index {
	return NewIndex(&view.ManagedClusterView{}, byClusterInfo, func(v *view.ManagedClusterView) []string {
		if !IsClusterInfoView(v) {
			return nil
		}

		return []string{v.Namespace}
	})
}

// ReadClusterInfo reads a cluster's ManagedCluster and views from the cache.
func ReadClusterInfo(ctx context.Context, c client.Reader, name string) (*ManagedClusterInfo, error) {
	cluster, err := kube.GetOrNil[clusterv1.ManagedCluster](ctx, c, "", name)
	if err != nil {
		return nil, fmt.Errorf("reading ManagedCluster %s: %w", name, err)
	}

	var views view.ManagedClusterViewList
	if err := c.List(ctx, &views, client.MatchingFields{byClusterInfo: name}); err != nil {
		return nil, fmt.Errorf("listing the views of cluster %s: %w", name, err)
	}

	return &ManagedClusterInfo{Name: name, Cluster: cluster, Views: views.Items}, nil
}

// SameManagedCluster reports whether an update changes nothing that a reconciler reads of a ManagedCluster.
func SameManagedCluster(old, updated *clusterv1.ManagedCluster) bool {
	oldID, _ := (&ManagedClusterInfo{Cluster: old}).ID()
	newID, _ := (&ManagedClusterInfo{Cluster: updated}).ID()

	return oldID == newID && ocm.Available(old) == ocm.Available(updated)
}

// ID returns the identity by which peerClasses know the cluster.
func (s *ManagedClusterInfo) ID() (string, error) {
	if s.Cluster == nil {
		return "", fmt.Errorf("there is no ManagedCluster %s", s.Name)
	}

	if meta.IsStatusConditionTrue(s.Cluster.Status.Conditions, clusterv1.ManagedClusterConditionJoined) {
		for _, claim := range s.Cluster.Status.ClusterClaims {
			if claim.Name == wire.ClaimClusterID && claim.Value != "" {
				return claim.Value, nil
			}
		}
	}

	return "", fmt.Errorf("ManagedCluster %s has not joined the hub with the claim %s", s.Name, wire.ClaimClusterID)
}

// Config returns the cluster's DRClusterConfig once the dr-cluster operator has filled in its status. Until then its
// lists are empty, and would read as a cluster without classes.
func (s *ManagedClusterInfo) Config() (*ramen.DRClusterConfig, error) {
	config, err := viewed[ramen.DRClusterConfig](s, clusterConfig, s.Name)
	if err != nil {
		return nil, err
	}

	processed := meta.FindStatusCondition(config.Status.Conditions, ramen.DRClusterConfigConfigurationProcessed)
	switch {
	case processed == nil && len(config.Status.StorageClasses) > 0:
		// Older operators report no conditions.
		return config, nil
	case processed == nil || processed.Status == metav1.ConditionUnknown:
		return nil, fmt.Errorf("the dr-cluster operator on %s has not processed its DRClusterConfig", s.Name)
	case processed.Status == metav1.ConditionFalse:
		return nil, fmt.Errorf("the dr-cluster operator on %s failed to process its DRClusterConfig: %s", s.Name, processed.Message)
	default:
		return config, nil
	}
}

// viewed returns an object that the cluster is expected to have. An absent object counts as unknown too: either its own
// view or the view of the DRClusterConfig that lists it is out of date.
func viewed[T any](s *ManagedClusterInfo, k kind, name string) (*T, error) {
	if !ocm.Available(s.Cluster) {
		return nil, fmt.Errorf("cluster %s is not available", s.Name)
	}

	want := k.view(s.Name, name)

	object, presence := view.Read[T](s.stored(want), true)
	if presence != view.Present {
		return nil, fmt.Errorf("ManagedClusterView %s/%s does not show %s %s", s.Name, want.Name, k.Kind, name)
	}

	return object, nil
}
