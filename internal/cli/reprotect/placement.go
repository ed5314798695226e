package reprotect

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// decidedCluster returns where a DRPC's Placement or PlacementRule puts the workload, if anywhere. While DR is
// disabled, nothing else on the hub says.
func decidedCluster(ctx context.Context, c client.Client, drpc *unstructured.Unstructured) (string, error) {
	kind, name := specField(drpc, "placementRef", "kind"), specField(drpc, "placementRef", "name")

	if kind != "Placement" {
		rule, err := kube.GetOrNil[governance.PlacementRule](ctx, c, drpc.GetNamespace(), name)
		if err != nil && !meta.IsNoMatchError(err) {
			return "", err
		}

		if rule != nil {
			current, _ := ocm.NewPlacementRule(rule).Decision()

			return current, nil
		}
	}

	var decisions clusterv1beta1.PlacementDecisionList

	err := c.List(ctx, &decisions, client.InNamespace(drpc.GetNamespace()), client.MatchingLabels{wire.LabelPlacement: name})
	current, _ := ocm.NewPlacement(&clusterv1beta1.Placement{}, decisions.Items).Decision()

	return current, err
}
