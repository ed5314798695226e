package drpc

import (
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/semantic"
)

// ignoreUpdatesWhere drops the updates that leave all that a plan reads as it was. One of a cluster would wake every DRPC on it.
func ignoreUpdatesWhere[T client.Object](same func(old, updated T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		old, _ := e.ObjectOld.(T)
		updated, _ := e.ObjectNew.(T)

		// A watch that was cut can report a deletion and a creation as one update.
		return old.GetUID() != updated.GetUID() || !old.GetDeletionTimestamp().Equal(updated.GetDeletionTimestamp()) ||
			!same(old, updated)
	}})
}

func sameDRPC(old, updated *ramen.DRPlacementControl) bool {
	return old.Generation == updated.Generation && old.Status.Phase == updated.Status.Phase &&
		maps.Equal(old.Annotations, updated.Annotations) && maps.Equal(old.Labels, updated.Labels) &&
		slices.Equal(old.Finalizers, updated.Finalizers) && plan.TierStateOf(old) == plan.TierStateOf(updated)
}

func sameWork(old, updated *workv1.ManifestWork) bool {
	// Two deletions wait for Applied: of a work that orphans its object, and of the Policy that a secret's work replaces.
	awaited := ocm.Orphans(updated) || updated.Annotations[wire.AnnotationSecret] != ""

	return old.Generation == updated.Generation && ocm.Refusal(old) == ocm.Refusal(updated) &&
		(!awaited || ocm.Applied(old) == ocm.Applied(updated)) && semantic.Equal(ocm.Feedback(old), ocm.Feedback(updated))
}

func sameDRCluster(old, updated *ramen.DRCluster) bool {
	return old.Generation == updated.Generation &&
		conditions.FenceOf(old) == conditions.FenceOf(updated) &&
		semantic.Equal(feature.Of(old), feature.Of(updated)) &&
		plan.StoreStateOf(old) == plan.StoreStateOf(updated) &&
		semantic.Equal(old.Status.MaintenanceModes, updated.Status.MaintenanceModes)
}

func sameAvailability(old, updated *clusterv1.ManagedCluster) bool {
	return ocm.Available(old) == ocm.Available(updated)
}
