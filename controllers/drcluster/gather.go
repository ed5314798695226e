package drcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// scope is one reconcile of one cluster. Its DRCluster is nil once that is gone.
type scope struct {
	clusterplan.Cluster

	info *hub.ManagedClusterInfo
	// works and views are those with the DRCluster's annotation, on whichever cluster.
	works []workv1.ManifestWork
	views []view.ManagedClusterView
}

func (r *reconciler) gather(ctx context.Context, name string) (*scope, error) {
	var (
		works workv1.ManifestWorkList
		views view.ManagedClusterViewList
	)

	cluster, clusterErr := kube.GetOrNil[ramen.DRCluster](ctx, r.client, "", name)
	clusterWork, clusterWorkErr := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, name, wire.ClusterWork)
	configWork, configWorkErr := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, name, wire.ClusterConfigWork)
	policies, policiesErr := hub.PoliciesOf(ctx, r.client, name)
	info, infoErr := hub.ReadClusterInfo(ctx, r.client, name)
	owned := client.MatchingFields{hub.ByDRCluster: name}

	err := errors.Join(clusterErr, clusterWorkErr, configWorkErr, policiesErr, infoErr,
		r.client.List(ctx, &works, owned), r.client.List(ctx, &views, owned))
	if err != nil {
		return nil, fmt.Errorf("reading the objects of DRCluster %s: %w", name, err)
	}

	// The cache lists in no fixed order, and a message that names the first work must not change with it.
	slices.SortFunc(works.Items, func(a, b workv1.ManifestWork) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})

	s := &scope{info: info, works: works.Items, views: views.Items, Cluster: clusterplan.Cluster{
		Now: time.Now(), DRCluster: cluster, Policies: policies, WriteErrors: map[client.ObjectKey]error{},
		ClusterWork: hub.ObserveWork(clusterWork), ConfigWork: hub.ObserveWork(configWork),
		DesiredConfig: manifestOf[ramen.DRClusterConfig](configWork),
	}}
	s.ID, s.IDError = info.ID()
	s.ObservedConfig, s.ConfigError = info.Config()
	s.Operator, s.OperatorError = info.Operator()
	s.Available = ocm.Available(info.Cluster)

	return s, nil
}

// gatherViewedWorks adds the fences and the maintenance modes, with the views that show them.
func (r *reconciler) gatherViewedWorks(ctx context.Context, s *scope) error {
	var fenceErr, modeErr error

	s.Fences, fenceErr = syncViews[csiaddons.NetworkFence](ctx, r.client, s, clusterplan.FenceKind, clusterplan.FencePace)
	s.Modes, modeErr = syncViews[ramen.MaintenanceMode](ctx, r.client, s, clusterplan.ModeKind, clusterplan.ModePace)
	// Unlike a fence, a mode has no stamp, so an old view that could not be deleted would answer for the next mode.
	s.ModesUnknown = modeErr != nil

	return errors.Join(fenceErr, modeErr)
}

func (r *reconciler) gatherPeer(ctx context.Context, s *scope) error {
	s.Peer.Name = s.PeerName()
	if s.Peer.Name == "" || !s.NeedsPeer() {
		return nil
	}

	peer, err := hub.ReadClusterInfo(ctx, r.client, s.Peer.Name)
	if err == nil {
		s.Peer.Classes, s.Peer.ClassesError = peer.FenceClasses()
	}

	return err
}

func (r *reconciler) gatherFailovers(ctx context.Context, s *scope) (err error) {
	s.ModeRequesters, err = hub.DRPCsWhere(ctx, r.client, client.MatchingFields{byModeCluster: s.DRCluster.Name})
	if err != nil || len(s.Modes) == 0 {
		return err
	}

	searches := []client.MatchingFields{{byFailoverCluster: s.DRCluster.Name}}
	for i := range s.Policies {
		searches = append(searches, client.MatchingFields{byFailoverPolicy: s.Policies[i].Name})
	}

	for _, search := range searches {
		drpcs, err := hub.DRPCsWhere(ctx, r.client, search, client.Limit(1))
		if err != nil {
			return err
		}

		s.UnknownModesNeeded = s.UnknownModesNeeded || len(drpcs) > 0
	}

	return nil
}

// syncViews returns the DRCluster's works of one kind. It opens a view for each work that is applied. It deletes the views
// that have no work, so that the next work of the same name does not find an old answer. The list is complete even if a
// view could not be written.
func syncViews[T any, P interface {
	*T
	metav1.Object
}](
	ctx context.Context, c client.Client, s *scope, kind clusterplan.WorkKind, pace func(clusterplan.ViewedWork[T]) plan.Pace,
) ([]clusterplan.ViewedWork[T], error) {
	var (
		works []clusterplan.ViewedWork[T]
		errs  []error
	)

	unused := map[client.ObjectKey]*view.ManagedClusterView{}

	for i := range s.views {
		if s.views[i].Spec.Scope.Kind == kind.Kind {
			unused[client.ObjectKeyFromObject(&s.views[i])] = &s.views[i]
		}
	}

	for i := range s.works {
		if !kind.Matches(&s.works[i]) {
			continue
		}

		work := clusterplan.ViewedWork[T]{Work: hub.ObserveWork(&s.works[i]), Desired: manifestOf[T](&s.works[i])}
		if work.Desired == nil {
			continue
		}

		if !kube.Deleting(work) {
			name := P(work.Desired).GetName()
			want := ocm.NewView(work.Namespace, wire.ViewName(kind.NameSuffix, name).Plain, ocm.DRClusterAnnotations(s.DRCluster.Name),
				kind.GroupVersionKind, client.ObjectKey{Name: name})
			maps.Copy(want.Labels, kind.ViewLabels)

			key := client.ObjectKeyFromObject(want)
			errs = append(errs, openView(ctx, c, &work, unused[key], want, pace))

			delete(unused, key)
		}

		works = append(works, work)
	}

	return works, errors.Join(append(errs, deleteAll(ctx, c, slices.Collect(maps.Values(unused))))...)
}

// openView fills in what the view shows, once the work is applied on a cluster that is available.
func openView[T any](
	ctx context.Context, c client.Client, work *clusterplan.ViewedWork[T], stored, want *view.ManagedClusterView,
	pace func(clusterplan.ViewedWork[T]) plan.Pace,
) error {
	available, err := ocm.ClusterAvailable(ctx, c, work.Namespace)
	if err != nil || !available || !work.Applied {
		return err
	}

	if stored == nil || !ocm.SameScope(stored, want) {
		ocm.SetPace(want, pace(*work))
		_, err = ocm.EnsureView(ctx, c, want)

		return err
	}

	work.Observed, _ = view.Read[T](stored, available)

	return ocm.WritePace(ctx, c, stored, pace(*work))
}

// manifestOf returns a work's first manifest, or nil if it has none that can be read. Such a work is overwritten.
func manifestOf[T any](work *workv1.ManifestWork) *T {
	object := new(T)
	if work == nil || len(work.Spec.Workload.Manifests) == 0 || json.Unmarshal(work.Spec.Workload.Manifests[0].Raw, object) != nil {
		return nil
	}

	return object
}
