package drpc

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// syncViews opens the views that the plan asks for, and closes the others. A VRG's view stays until the DRPC goes: its
// last answer may be all that is known of a lost cluster.
func (s *scope) syncViews(ctx context.Context) {
	for _, cluster := range s.clusterNames() {
		for _, ref := range s.next.Views[cluster] {
			s.recordError(s.openView(ctx, cluster, ref))
		}
	}

	s.recordError(s.deleteViews(ctx, s.Key(), func(v *view.ManagedClusterView) bool {
		ref := hub.ViewedRef(v)

		return ref.Kind != plan.VRGKind && !slices.Contains(s.next.Views[v.Namespace], ref)
	}))
}

func (s *scope) openView(ctx context.Context, cluster string, ref plan.Ref) error {
	name, stored, err := s.FindView(ctx, cluster, ref)
	if err != nil {
		return err
	}

	want := ocm.NewView(cluster, name, ocm.DRPCAnnotations(s.DRPC), ref.Kind, ref.NamespacedName)

	if stored == nil || hub.ViewedRef(stored) != ref {
		ocm.SetPace(want, s.pace(cluster, ref, nil))
	} else if _, marked := ocm.DRPCOf(stored); marked {
		return ocm.WritePace(ctx, s.client, stored, s.pace(cluster, ref, stored))
	}

	_, err = ocm.EnsureView(ctx, s.client, want)

	return err
}

// pace says how often a view is to be read. Stored is nil for a new one.
func (s *scope) pace(cluster string, ref plan.Ref, stored *view.ManagedClusterView) plan.Pace {
	current := plan.Pace{Interval: plan.DefaultViewInterval}
	if stored != nil {
		current = ocm.PaceOf(stored)
	}

	// A count that is not complete would reset every idle view.
	if !s.views.synced() {
		return current
	}

	return s.next.Pace(plan.View{Cluster: cluster, Ref: ref}, current, s.views.besides(cluster, stored), s.Policy)
}

// deleteUnmarkedViews deletes the views of namespaces and recipes that Ramen's own hub opened. They name no DRPC, so
// nothing would lead to them once this one is gone.
func (s *scope) deleteUnmarkedViews(ctx context.Context) error {
	for _, cluster := range s.clusterNames() {
		for _, ref := range plan.AuxiliaryRefs(s.DRPC, s.Namespace) {
			// An error means that other DRPCs have both names, or that the cache is stopping.
			_, stored, _ := s.FindView(ctx, cluster, ref)
			if stored == nil {
				continue
			}

			if _, marked := ocm.DRPCOf(stored); !marked {
				if err := kube.Delete(ctx, s.client, stored.DeepCopy()); err != nil {
					return err
				}
			}
		}
	}

	return nil
}

func everyView(*view.ManagedClusterView) bool { return true }

// deleteViews deletes those of a DRPC's views that match. One that the cache has yet to show brings another reconcile.
func (r *reconciler) deleteViews(ctx context.Context, drpc client.ObjectKey, match func(*view.ManagedClusterView) bool) error {
	var views view.ManagedClusterViewList
	if err := r.client.List(ctx, &views, client.MatchingFields{hub.ByDRPC: drpc.String()}, kube.Peek); err != nil {
		return fmt.Errorf("listing the DRPC's views: %w", err)
	}

	for i := range views.Items {
		if v := &views.Items[i]; match(v) {
			if err := kube.Delete(ctx, r.client, v.DeepCopy()); err != nil {
				return fmt.Errorf("deleting ManagedClusterView %s/%s: %w", v.Namespace, v.Name, err)
			}
		}
	}

	return nil
}
