package hub

import (
	"context"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/tiers"
)

// FirstAnswerWithin is how long a new view of an available cluster is waited for before it counts as silent.
const FirstAnswerWithin = 30 * time.Second

// TakenError means that the DRPC's VRG is that of a DRPC in another of the hub's namespaces.
type TakenError struct {
	vrg, cluster string
	owner        client.ObjectKey
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("the VRG %s on %s belongs to DRPC %s: give this DRPC another name", e.vrg, e.cluster, e.owner)
}

func (a *Application) readCluster(
	ctx context.Context, name string, works []workv1.ManifestWork, views []view.ManagedClusterView,
) (plan.ClusterState, error) {
	drCluster, err := kube.GetOrNil[ramen.DRCluster](ctx, a.observer.Reader, "", name, client.UnsafeDisableDeepCopy)
	if err != nil {
		return plan.ClusterState{}, err
	}

	cluster := plan.ClusterState{Name: name, DRCluster: drCluster, Fence: conditions.FenceOf(drCluster)}

	cluster.Available, err = ocm.ClusterAvailable(ctx, a.observer.Reader, name)
	if err != nil {
		return cluster, err
	}

	if err := a.readVRGWork(ctx, &cluster); err != nil {
		return cluster, err
	}

	if err := a.readAuxiliaryWorks(ctx, &cluster, works); err != nil {
		return cluster, err
	}

	readOtherViews(&cluster, views)

	if err := a.readRestoreView(ctx, &cluster); err != nil {
		return cluster, err
	}

	if err := a.readDestinationView(ctx, &cluster); err != nil {
		return cluster, err
	}

	return cluster, a.readVRGView(ctx, &cluster)
}

func (a *Application) readVRGWork(ctx context.Context, cluster *plan.ClusterState) error {
	names := wire.VRGWorkName(a.DRPC.Name, a.Namespace)

	name, work, err := findOwn[workv1.ManifestWork](ctx, a, cluster.Name, names, a.holdsOurVRG)
	if err != nil {
		return err
	}

	slot := &ocm.Slot{DRPC: a.DRPC, Cluster: cluster.Name, Name: name, Latched: plan.LatchedOf(a.DRPC).Classes()}
	a.Slots[cluster.Name] = slot

	if work == nil {
		return a.checkVRGIsFree(ctx, cluster.Name, names)
	}

	stored, malformed := ocm.DecodeVRG(work)
	if malformed != nil {
		a.WorkFaults[cluster.Name] = fmt.Errorf(
			"%w; correct it, or remove its finalizer and then the work, to have it rebuilt from the running VRG", malformed)
	} else {
		slot.Stored = stored
		cluster.DesiredVRG, cluster.WorkDeleting, cluster.ApplyError = stored.VRG, kube.Deleting(work), ocm.ApplyError(work)
		cluster.AsksFeedback, cluster.FeedbackVRG = ocm.AsksFeedback(work), ocm.Feedback(work)
	}

	return nil
}

func (a *Application) holdsOurVRG(work *workv1.ManifestWork) bool {
	decoded, err := ocm.DecodeVRG(work)

	return err == nil && decoded.VRG.Name == a.DRPC.Name && decoded.VRG.Namespace == a.Namespace
}

// checkVRGIsFree looks for another DRPC that has this one's VRG, and not just its work's name.
func (a *Application) checkVRGIsFree(ctx context.Context, cluster string, names wire.Name) error {
	for _, name := range []string{names.Plain, names.Hashed} {
		work, err := kube.GetOrNil[workv1.ManifestWork](ctx, a.observer.Reader, cluster, name, client.UnsafeDisableDeepCopy)
		if err != nil {
			return err
		}

		if work != nil && a.holdsOurVRG(work) {
			owner, _ := ocm.DRPCOf(work)
			a.WorkFaults[cluster] = &TakenError{vrg: a.Namespace + "/" + a.DRPC.Name, cluster: cluster, owner: owner}
		}
	}

	return nil
}

// readAuxiliaryWorks looks up by name the works that should be there, since Ramen's own hub leaves some unmarked. The
// marked ones add those that are no longer needed.
func (a *Application) readAuxiliaryWorks(ctx context.Context, cluster *plan.ClusterState, marked []workv1.ManifestWork) error {
	seen := map[string]bool{a.Slots[cluster.Name].Name: true}

	add := func(work *workv1.ManifestWork) {
		object := &plan.Auxiliary{}

		manifests := work.Spec.Workload.Manifests
		if seen[work.Name] || len(manifests) == 0 || wire.Decode(manifests[0].Raw, object) != nil ||
			!slices.Contains([]string{plan.NamespaceKind.Kind, plan.RecipeKind.Kind}, object.Kind) {
			return
		}

		_, isMarked := ocm.DRPCOf(work)
		seen[work.Name] = true
		cluster.AuxiliaryWorks = append(cluster.AuxiliaryWorks, plan.AuxiliaryWork{
			Name: work.Name, Object: object,
			Marked: isMarked, Orphans: ocm.Orphans(work), Applied: ocm.Applied(work), Deleting: kube.Deleting(work),
		})
	}

	for i, ref := range plan.AuxiliaryRefs(a.DRPC, a.Namespace) {
		_, work, err := a.FindAuxiliaryWork(ctx, cluster.Name, ref)
		if err != nil {
			return err
		}

		if work == nil {
			continue
		}

		add(work)

		// No VRG can be applied without its namespace, which comes first.
		if i == 0 && cluster.DesiredVRG != nil && cluster.ApplyError == "" {
			cluster.ApplyError = ocm.ApplyError(work)
		}
	}

	for i := range marked {
		if marked[i].Namespace == cluster.Name {
			add(&marked[i])
		}
	}

	return nil
}

func (a *Application) readVRGView(ctx context.Context, cluster *plan.ClusterState) error {
	ref := a.VRGRef()

	_, viewed, err := a.FindView(ctx, cluster.Name, ref)
	if err != nil || viewed == nil || ViewedRef(viewed) != ref {
		cluster.ViewPending = cluster.Available

		return err
	}

	a.VRGViews[cluster.Name], cluster.ViewUID = viewed, viewed.UID
	cluster.ObservedVRG, cluster.Presence = view.Read[ramen.VolumeReplicationGroup](viewed, cluster.Available)
	cluster.ViewPending = cluster.Available && a.pending(viewed)

	slot := a.Slots[cluster.Name]
	slot.Presence, slot.ObservedVRG, slot.ObservedRaw = cluster.Presence, cluster.ObservedVRG, viewed.Status.Result.Raw

	if cluster.Presence != view.Unknown {
		return nil
	}

	if cluster.Available {
		cluster.ViewError = view.Trouble[ramen.VolumeReplicationGroup](viewed)
	}

	if old := new(ramen.VolumeReplicationGroup); wire.Decode(slot.ObservedRaw, old) == nil {
		cluster.StaleVRG = old
	}

	return nil
}

func (a *Application) pending(v *view.ManagedClusterView) bool {
	return len(v.Status.Conditions) == 0 && a.Now.Sub(v.CreationTimestamp.Time) < FirstAnswerWithin
}

func (a *Application) readRestoreView(ctx context.Context, cluster *plan.ClusterState) error {
	if cluster.DesiredVRG == nil || cluster.DesiredVRG.Spec.KubeObjectProtection == nil {
		return nil
	}

	_, viewed, err := a.FindView(ctx, cluster.Name, plan.Ref{Kind: plan.RestoreKind})
	if viewed == nil {
		return err
	}

	_, presence := view.Read[metav1.PartialObjectMetadata](viewed, cluster.Available)

	// One failed read must not let a promotion pass a Restore that the view has shown.
	if presence == view.Unknown && cluster.Available && len(viewed.Status.Result.Raw) > 0 {
		presence = view.Present
	}

	cluster.Restore = &plan.RestoreView{NamespacedName: ViewedRef(viewed).NamespacedName, Presence: presence, Pending: a.pending(viewed)}

	return nil
}

func (a *Application) readDestinationView(ctx context.Context, cluster *plan.ClusterState) error {
	if !cluster.RestoreInterrupted() {
		return nil
	}

	_, viewed, err := a.FindView(ctx, cluster.Name, plan.Ref{Kind: plan.DestinationKind})
	if viewed == nil {
		return err
	}

	var last struct {
		Spec struct {
			Paused bool `json:"paused"`
		} `json:"spec"`
	}

	// The last result stands through a failed read, which would otherwise let a relocation begin that cannot end.
	_, presence := view.Read[struct{}](viewed, cluster.Available)
	paused := cluster.Available && presence != view.Absent && wire.Decode(viewed.Status.Result.Raw, &last) == nil && last.Spec.Paused

	cluster.Destination = &plan.DestinationView{Ref: ViewedRef(viewed), Paused: paused, Pending: a.pending(viewed)}

	return nil
}

// readOtherViews reads the views that the last plan asked for.
func readOtherViews(cluster *plan.ClusterState, views []view.ManagedClusterView) {
	cluster.PVCs, cluster.Auxiliaries = map[types.NamespacedName]*corev1.PersistentVolumeClaim{}, map[plan.Ref]*plan.Auxiliary{}
	cluster.Workloads = map[plan.Ref]*plan.Workload{}

	for i := range views {
		viewed := &views[i]

		switch ref := ViewedRef(viewed); {
		case viewed.Namespace != cluster.Name || ref.Kind == plan.VRGKind || ref.Kind == plan.RestoreKind || ref.Kind == plan.DestinationKind:
		case ref.Kind == plan.PVCKind:
			if pvc, presence := view.Read[corev1.PersistentVolumeClaim](viewed, cluster.Available); presence != view.Unknown {
				cluster.PVCs[ref.NamespacedName] = pvc
			}
		case tiers.IsWorkloadKind(ref.Kind):
			cluster.Workloads[ref], _ = view.Read[plan.Workload](viewed, cluster.Available)
		default:
			cluster.Auxiliaries[ref], _ = view.Read[plan.Auxiliary](viewed, cluster.Available)
		}
	}
}
