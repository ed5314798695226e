package serve

import (
	"context"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/pflag"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/controllers/drpc"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
)

type drOptions struct {
	refreshPeerClassIDs bool
}

func (o *drOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.refreshPeerClassIDs, "refresh-peer-class-ids", false,
		"let the identifiers in a VRG's peerClasses follow its DRPolicy, within one scheme")
}

func (o *options) setupDR(ctx context.Context, mgr ctrl.Manager) error {
	if err := requireHubKinds(mgr.GetClient()); err != nil {
		return err
	}

	if err := hub.AddIndexes(ctx, mgr, hub.OwnerIndexes()...); err != nil {
		return err
	}

	if err := o.setupFleet(ctx, mgr); err != nil {
		return err
	}

	courier, err := o.setupFanout(ctx, mgr)
	if err != nil {
		return err
	}

	return drpc.Setup(ctx, mgr, drpc.Options{
		RamenNamespace:     o.ramenNamespace,
		RefreshIdentifiers: o.dr.refreshPeerClassIDs,
		Courier:            courier,
	})
}

func requireHubKinds(c client.Client) error {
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
