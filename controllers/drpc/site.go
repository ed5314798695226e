package drpc

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// firstAnswerWithin is how long a new view of an available cluster is waited for before it counts as silent.
const firstAnswerWithin = 30 * time.Second

func (p *scope) findSite(ctx context.Context, cluster string) (plan.ClusterState, error) {
	site := plan.ClusterState{Name: cluster}

	var err error

	if site.DRCluster, err = kube.GetOrNil[ramen.DRCluster](ctx, p.client, "", cluster, client.UnsafeDisableDeepCopy); err != nil {
		return site, err
	}

	if site.DRCluster != nil {
		fence := conditions.FenceOf(site.DRCluster)
		site.Fenced, site.Unfenced = fence == conditions.Fenced, fence == conditions.Unfenced
	}

	if site.Available, err = ocm.ClusterAvailable(ctx, p.client, cluster); err != nil {
		return site, err
	}

	if err := p.findWork(ctx, &site); err != nil {
		return site, err
	}

	// The namespace of a cluster that has left the hub may be gone, and its view with it.
	if site.Available || site.DRCluster != nil && !kube.Deleting(site.DRCluster) {
		p.recordError(p.findView(ctx, &site))
	}

	return site, nil
}

func (p *scope) findWork(ctx context.Context, site *plan.ClusterState) error {
	names := wire.VRGWorkName(p.drpc.Name, p.seen.Namespace)

	name, work, err := findOwn[workv1.ManifestWork](ctx, p, site.Name, names, p.holdsOurVRG)
	if err != nil {
		return err
	}

	slot := &ocm.Slot{DRPC: p.drpc, Cluster: site.Name, Name: name, Latched: plan.LatchedOf(p.drpc).Classes()}
	p.slots[site.Name] = slot

	if work == nil {
		return p.checkVRGIsFree(ctx, site.Name, names)
	}

	if slot.Stored, err = ocm.DecodeVRG(work); err != nil {
		return fmt.Errorf("%w; correct it, or remove its finalizer and then the work, to have it rebuilt from the running VRG", err)
	}

	site.DesiredVRG, site.WorkDeleting, site.ApplyError = slot.Stored.VRG, kube.Deleting(work), ocm.Refusal(work)

	if _, marked := ocm.DRPCOf(work); !marked && !site.WorkDeleting {
		// An early upstream hub left it unmarked, and its events would not reach us.
		slot.Stored.Work, err = ocm.MarkWork(ctx, p.client, work, p.drpc)
	}

	if err != nil || site.ApplyError != "" {
		return err
	}

	_, namespaceWork, err := findOwn[workv1.ManifestWork](ctx, p, site.Name, p.namespaceWorkName(p.seen.Namespace), nil)
	if namespaceWork != nil {
		site.ApplyError = ocm.Refusal(namespaceWork)
	}

	return err
}

func (p *scope) holdsOurVRG(work *workv1.ManifestWork) bool {
	decoded, err := ocm.DecodeVRG(work)

	return err == nil && decoded.VRG.Name == p.drpc.Name && decoded.VRG.Namespace == p.seen.Namespace
}

// checkVRGIsFree refuses a DRPC whose VRG, and not just its work's name, is that of a DRPC in another hub namespace.
func (p *scope) checkVRGIsFree(ctx context.Context, cluster string, names wire.Name) error {
	for _, name := range []string{names.Plain, names.Hashed} {
		work, err := kube.GetOrNil[workv1.ManifestWork](ctx, p.client, cluster, name, client.UnsafeDisableDeepCopy)
		if err != nil {
			return err
		}

		if work != nil && p.holdsOurVRG(work) {
			owner, _ := ocm.DRPCOf(work)

			return &takenError{vrg: p.seen.Namespace + "/" + p.drpc.Name, cluster: cluster, owner: owner}
		}
	}

	return nil
}

type takenError struct {
	vrg, cluster string
	owner        client.ObjectKey
}

func (e *takenError) Error() string {
	return fmt.Sprintf("the VRG %s on %s belongs to DRPC %s: give this DRPC another name", e.vrg, e.cluster, e.owner)
}

func (p *scope) findView(ctx context.Context, site *plan.ClusterState) error {
	vrg := client.ObjectKey{Namespace: p.seen.Namespace, Name: p.drpc.Name}

	viewed, err := p.openView(ctx, site.Name, wire.VRGViewName(vrg.Name, vrg.Namespace), ramen.GroupVersion.WithKind(wire.KindVRG), vrg)
	if err != nil {
		return err
	}

	site.ObservedVRG, site.Presence = view.Read[ramen.VolumeReplicationGroup](viewed, site.Available)
	site.ViewPending = site.Available && len(viewed.Status.Conditions) == 0 &&
		p.seen.Now.Sub(viewed.CreationTimestamp.Time) < firstAnswerWithin

	if site.Available && site.Presence == view.Unknown {
		site.ViewError = view.Trouble[ramen.VolumeReplicationGroup](viewed)
	}

	slot := p.slots[site.Name]
	slot.Presence, slot.Viewed, slot.ViewedRaw = site.Presence, site.ObservedVRG, viewed.Status.Result.Raw

	if old := new(ramen.VolumeReplicationGroup); site.Presence == view.Unknown && wire.Decode(slot.ViewedRaw, old) == nil {
		site.StaleVRG = old
	}

	site.ViewUID = viewed.UID

	return p.findPVCs(ctx, site)
}

const pvcKind = "PersistentVolumeClaim"

// findPVCs reads the views of PVCs that the last plan asked for.
func (p *scope) findPVCs(ctx context.Context, site *plan.ClusterState) error {
	var views view.ManagedClusterViewList

	err := p.client.List(ctx, &views, client.InNamespace(site.Name), client.MatchingFields{hub.ByDRPC: p.key().String()},
		client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err != nil {
		return fmt.Errorf("listing the DRPC's views: %w", err)
	}

	site.PVCs = map[types.NamespacedName]*corev1.PersistentVolumeClaim{}

	for i := range views.Items {
		if v := &views.Items[i]; v.Spec.Scope.Kind == pvcKind {
			if pvc, presence := view.Read[corev1.PersistentVolumeClaim](v, site.Available); presence != view.Unknown {
				site.PVCs[types.NamespacedName{Namespace: v.Spec.Scope.Namespace, Name: v.Spec.Scope.Name}] = pvc
			}
		}
	}

	return nil
}

// viewPVCs opens the views of the PVCs that the plan is waiting to see, and closes the others.
func (p *scope) viewPVCs(ctx context.Context, wanted map[string][]types.NamespacedName) error {
	for cluster, keys := range wanted {
		for _, key := range keys {
			name := p.sharedName(wire.ViewName, "pvc", key.Name, key.Namespace)
			if _, err := p.openView(ctx, cluster, name, corev1.SchemeGroupVersion.WithKind(pvcKind), key); err != nil {
				return err
			}
		}
	}

	return p.deleteViews(ctx, p.key(), func(v *view.ManagedClusterView) bool {
		scope := &v.Spec.Scope

		return scope.Kind == pvcKind && !slices.Contains(wanted[v.Namespace], types.NamespacedName{Namespace: scope.Namespace, Name: scope.Name})
	})
}

func companions(works []workv1.ManifestWork, cluster string) []plan.AuxiliaryWork {
	var found []plan.AuxiliaryWork

	for i := range works {
		work := &works[i]
		if work.Namespace == cluster && (strings.HasSuffix(work.Name, "-ns-mw") || strings.HasSuffix(work.Name, "-recipe-mw")) {
			found = append(found, plan.AuxiliaryWork{
				Name: work.Name, Orphans: ocm.Orphans(work), Applied: ocm.Applied(work), Deleting: kube.Deleting(work),
			})
		}
	}

	return found
}
