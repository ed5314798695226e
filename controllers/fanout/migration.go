package fanout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// migrationReconciler moves each application to the profiles that its policy's clusters have now. Its key is a DRPC's.
type migrationReconciler struct {
	client   client.Client
	events   events.EventRecorder
	progress *progress
	copies   *copyJobs
	config   *hub.ConfigCache
}

// migrationScope is one reconcile of one DRPC. Its objects are the cache's own.
type migrationScope struct {
	clusterplan.Migration

	// works are the VRGs' works, by cluster.
	works map[string]*ocm.VRGWork
}

func (m *migrationReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName

	s, err := m.gather(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}

	if s == nil || s.Done() {
		m.copies.Forget(key)
		m.progress.setMigration(clusterplan.MigrationStatus{DRPC: key}, nil)

		return reconcile.Result{}, nil
	}

	var clusters []string
	for _, cluster := range s.Active() {
		clusters = append(clusters, cluster.DRCluster.Name)
	}

	// The watches pass on the works and views of known migrations alone. So a new one is recorded first, and is read
	// again afterwards, or an event in between would be missed.
	if !m.progress.isMigrating(key) {
		m.progress.setMigration(clusterplan.MigrationStatus{DRPC: key, Message: "starting"}, clusters)

		return reconcile.Result{RequeueAfter: retryDelay}, nil
	}

	status, err := m.advance(ctx, s)
	if err != nil && !kube.IsStaleWrite(err) {
		status.Message, status.Failing = err.Error(), true
	}

	status.DRPC = key
	m.progress.setMigration(status, clusters)

	return kube.Retry(err)
}

// gather returns nil if the DRPC is being deleted, or lacks its policy or one of its DRClusters.
func (m *migrationReconciler) gather(ctx context.Context, key client.ObjectKey) (*migrationScope, error) {
	drpc, err := kube.GetOrNil[ramen.DRPlacementControl](ctx, m.client, key.Namespace, key.Name, client.UnsafeDisableDeepCopy)
	if drpc == nil || kube.Deleting(drpc) {
		return nil, err
	}

	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, m.client, "", drpc.Spec.DRPolicyRef.Name, client.UnsafeDisableDeepCopy)
	if policy == nil {
		return nil, err
	}

	members, err := findClusters(ctx, m.client, policy.Spec.DRClusters)
	if err != nil || len(members) < len(policy.Spec.DRClusters) {
		return nil, err
	}

	s := &migrationScope{Migration: clusterplan.Migration{DRPC: drpc}, works: map[string]*ocm.VRGWork{}}

	s.Filling, err = plan.FillingStores(drpc)
	if err != nil {
		return nil, reconcile.TerminalError(err)
	}

	var works workv1.ManifestWorkList
	if err := m.listOwned(ctx, drpc, &works); err != nil {
		return nil, fmt.Errorf("listing the DRPC's works: %w", err)
	}

	for i := range works.Items {
		// A malformed VRG is for the DRPC's reconciler to report.
		if work, err := ocm.DecodeVRG(&works.Items[i]); err == nil {
			s.works[work.Work.Namespace] = work
		}
	}

	for i := range members {
		cluster := clusterplan.MigrationCluster{DRCluster: &members[i]}
		if work := s.works[members[i].Name]; work != nil {
			cluster.Work, cluster.DesiredVRG = hub.ObserveWork(work.Work), work.VRG
		}

		s.Clusters = append(s.Clusters, cluster)
	}

	return s, nil
}

// gatherAnswers adds what the clusters have confirmed, which only a migration that is under way needs.
func (m *migrationReconciler) gatherAnswers(ctx context.Context, s *migrationScope) error {
	// While the config cannot be read, no store can be opened either, and the copy reports that.
	config, _ := m.config.Get(ctx)
	s.CapturesDisabled = config != nil && config.KubeObjectProtection.Disabled

	for i := range s.Clusters {
		var views view.ManagedClusterViewList

		cluster, name := &s.Clusters[i], s.Clusters[i].DRCluster.Name

		available, err := ocm.ClusterAvailable(ctx, m.client, name)
		if err := errors.Join(err, m.listOwned(ctx, s.DRPC, &views, client.InNamespace(name))); err != nil {
			return fmt.Errorf("reading the DRPC's views on cluster %s: %w", name, err)
		}

		cluster.Available, cluster.Usable = available, m.progress.usableOn(name)

		for i := range views.Items {
			if hub.ViewedRef(&views.Items[i]).Kind == plan.VRGKind {
				cluster.ObservedVRG, _ = view.Read[ramen.VolumeReplicationGroup](&views.Items[i], available)
			}
		}
	}

	return nil
}

// listOwned does not wait for our own writes to reach the cache, which would slow a mass failover. A write that is based on
// a stale work fails its optimistic lock.
func (m *migrationReconciler) listOwned(ctx context.Context, drpc client.Object, list client.ObjectList, where ...client.ListOption) error {
	return m.client.List(ctx, list, append(where, client.MatchingFields{hub.ByDRPC: client.ObjectKeyFromObject(drpc).String()}, kube.Peek)...)
}

// advance takes the next step if it can, and says what the application is doing.
func (m *migrationReconciler) advance(ctx context.Context, s *migrationScope) (clusterplan.MigrationStatus, error) {
	if err := m.gatherAnswers(ctx, s); err != nil {
		return clusterplan.MigrationStatus{}, err
	}

	next := s.Next()
	if next.Waiting != "" {
		return clusterplan.MigrationStatus{Message: next.Waiting}, nil
	}

	if status, done := m.copyObjects(ctx, s, next); !done {
		return status, nil
	}

	// A copy that went on after the old store has left the VRG would bring back what the operator deletes from the new one.
	m.copies.Forget(client.ObjectKeyFromObject(s.DRPC))

	return clusterplan.MigrationStatus{Message: "switching its VRG"}, m.write(ctx, s, next)
}

// copyObjects has the step's copying done in the background, where it is also tried again after an error.
func (m *migrationReconciler) copyObjects(
	ctx context.Context, s *migrationScope, next clusterplan.MigrationPlan,
) (status clusterplan.MigrationStatus, done bool) {
	if len(next.Targets) == 0 {
		return status, true
	}

	vrg := s.works[next.Primary].VRG
	task := copyTask{uid: s.DRPC.UID, prefix: objectstore.Prefix(vrg.Namespace, vrg.Name), step: next.Step, outdated: next.Outdated}

	for _, pvc := range plan.NativePVCs(s.DRPC) {
		task.needed = append(task.needed, objectstore.PVCKey(task.prefix, pvc))
	}

	switch result := m.copies.Ensure(ctx, client.ObjectKeyFromObject(s.DRPC), task); {
	case result.Err != nil:
		status.Message, status.Failing = result.Err.Error(), true
	case !result.Known:
		status.Message = fmt.Sprintf("copying its objects to %q", next.Targets)
	case next.AwaitsCapture(result.Value):
		status.Message = fmt.Sprintf("waiting for the next capture of its kube objects, the first that %q can restore", next.Targets)
	default:
		done = true
	}

	return status, done
}

// write marks a store as filling before the VRG names it. In the other order, a crash would make the store look complete.
func (m *migrationReconciler) write(ctx context.Context, s *migrationScope, next clusterplan.MigrationPlan) error {
	filling, err := json.Marshal(next.Filling)
	if err != nil {
		return err
	}

	drpc := s.DRPC.DeepCopy()

	err = kube.Patch(ctx, m.client, drpc, func() {
		delete(drpc.Annotations, wire.AnnotationS3Filling)

		if len(next.Filling) > 0 {
			metav1.SetMetaDataAnnotation(&drpc.ObjectMeta, wire.AnnotationS3Filling, string(filling))
		}
	})
	if err != nil {
		return fmt.Errorf("recording which stores are being filled: %w", err)
	}

	if err := (ocm.VRGWorks{Client: m.client}).SetProfiles(ctx, s.works[next.Primary], next.Profiles); err != nil {
		return err
	}

	if next.Last {
		m.events.Eventf(drpc, nil, corev1.EventTypeNormal, wire.ReasonProfileChanged, "SetProfiles",
			"The application now uses S3 profiles %q", next.Profiles)
	}

	return nil
}
