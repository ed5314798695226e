package drpc

import (
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/semantic"
)

func sameDRPC(old, updated *ramen.DRPlacementControl) bool {
	return old.Generation == updated.Generation && old.Status.Phase == updated.Status.Phase &&
		maps.Equal(old.Annotations, updated.Annotations) && maps.Equal(old.Labels, updated.Labels) &&
		slices.Equal(old.Finalizers, updated.Finalizers) && plan.TierStateOf(old) == plan.TierStateOf(updated)
}

func sameWork(old, updated *workv1.ManifestWork) bool {
	// Two deletions wait for Applied: of a work that orphans its object, and of the Policy that a secret's work replaces.
	awaited := ocm.Orphans(updated) || updated.Annotations[wire.AnnotationSecret] != ""

	return old.Generation == updated.Generation && ocm.ApplyError(old) == ocm.ApplyError(updated) &&
		(!awaited || ocm.Applied(old) == ocm.Applied(updated)) && semantic.Equal(ocm.Feedback(old), ocm.Feedback(updated))
}

func sameDRCluster(old, updated *ramen.DRCluster) bool {
	return old.Generation == updated.Generation &&
		conditions.FenceOf(old) == conditions.FenceOf(updated) &&
		semantic.Equal(feature.Of(old), feature.Of(updated)) &&
		plan.StoreStateOf(old) == plan.StoreStateOf(updated) &&
		semantic.Equal(old.Status.MaintenanceModes, updated.Status.MaintenanceModes)
}
