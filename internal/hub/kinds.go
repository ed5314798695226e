package hub

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/kube"
)

// RequireKinds names the first kind that a hub cannot do without and this cluster lacks, and what installs it.
func RequireKinds(c client.Client) error {
	err := kube.Require(c, "install Ramen's hub CRDs with `kubectl apply --server-side -k config/crd`",
		&ramen.DRCluster{}, &ramen.DRPolicy{}, &ramen.DRPlacementControl{})
	if err != nil {
		return err
	}

	err = kube.Require(c, "install Open Cluster Management's hub (the cluster manager)",
		&workv1.ManifestWork{}, &clusterv1.ManagedCluster{}, &clusterv1beta1.Placement{}, &clusterv1beta1.PlacementDecision{})
	if err != nil {
		return err
	}

	return kube.Require(c, "install stolostron's multicloud-operators-foundation, whose work-manager add-on answers views",
		&view.ManagedClusterView{})
}
