package fanout

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// profileMigrationReconciler takes each application, by the steps of ramenconfig.Change, to the profiles that its policy's clusters
// have now. It switches the primary VRG, and the DRPC's reconciler makes the secondary follow.
type profileMigrationReconciler struct {
	client   client.Client
	events   events.EventRecorder
	progress *progress
	copies   *jobs[task]
}

// application is what the mover knows about one DRPC.
type application struct {
	drpc *ramen.DRPlacementControl
	// clusters are the policy's, less those being retired.
	clusters []string
	works    []*ocm.VRGWork
	change   ramenconfig.Change
}

func (m *profileMigrationReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	app, err := m.gather(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if app == nil || app.settled() {
		m.copies.forget(key)
		m.progress.setMove(migration{drpc: key})
		return reconcile.Result{}, nil
	}

	// Only a known move is woken by its works and views, so it is made known before they are looked at.
	if !m.progress.isMoving(key) {
		m.progress.setMove(migration{drpc: key, clusters: app.clusters, doing: "starting"})
		return reconcile.Result{RequeueAfter: retryDelay}, nil
	}
	state, err := m.advance(ctx, app)
	state.drpc, state.clusters = key, app.clusters
	if err != nil && !kube.IsStaleWrite(err) {
		state.doing, state.failing = err.Error(), true
	}
	m.progress.setMove(state)
	return kube.Retry(err)
}

// gather returns nil if the application's profiles are not ours to judge now.
func (m *profileMigrationReconciler) gather(ctx context.Context, key client.ObjectKey) (*application, error) {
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

	app := &application{drpc: drpc}
	for i := range members {
		if member := &members[i]; kube.Deleting(member) {
			app.change.Retired = append(app.change.Retired, member.Spec.S3ProfileName)
		} else {
			app.change.Wanted = append(app.change.Wanted, member.Spec.S3ProfileName)
			app.clusters = append(app.clusters, member.Name)
		}
	}
	if marked := drpc.Annotations[wire.AnnotationS3Filling]; marked != "" {
		if err := json.Unmarshal([]byte(marked), &app.change.Filling); err != nil {
			return nil, reconcile.TerminalError(fmt.Errorf("annotation %s is not a JSON list of profiles: %w", wire.AnnotationS3Filling, err))
		}
	}
	return app, m.gatherWorks(ctx, app)
}

func (m *profileMigrationReconciler) gatherWorks(ctx context.Context, app *application) error {
	// Waiting for every write to every work would slow a mass failover. A stale work only loses its optimistic lock.
	var works workv1.ManifestWorkList
	if err := m.client.List(ctx, &works, app.owned(), client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency); err != nil {
		return fmt.Errorf("listing the DRPC's works: %w", err)
	}
	for i := range works.Items {
		// A malformed VRG is for the DRPC's reconciler to report.
		if work, err := ocm.DecodeVRG(&works.Items[i]); err == nil && slices.Contains(app.clusters, work.Work.Namespace) {
			app.works = append(app.works, work)
		}
	}
	return nil
}

func (a *application) owned() client.MatchingFields {
	return client.MatchingFields{hub.ByDRPC: client.ObjectKeyFromObject(a.drpc).String()}
}

func (a *application) changeOf(work *ocm.VRGWork) ramenconfig.Change {
	change := a.change
	change.Current = work.VRG.Spec.S3Profiles
	return change
}

func (a *application) settled() bool {
	return !slices.ContainsFunc(a.works, func(work *ocm.VRGWork) bool { return !a.changeOf(work).Done() })
}

// primary is nil in the middle of a failover or a relocation, which a change of profile must not slow.
func (a *application) primary() *ocm.VRGWork {
	primaries := slices.DeleteFunc(slices.Clone(a.works), func(work *ocm.VRGWork) bool {
		return work.VRG.Spec.ReplicationState != ramen.Primary
	})
	if len(primaries) != 1 || kube.Deleting(primaries[0].Work) {
		return nil
	}
	if spec := primaries[0].VRG.Spec; spec.PrepareForFinalSync || spec.RunFinalSync {
		return nil
	}
	return primaries[0]
}

// advance takes the next step if it can, and says what the application is doing.
func (m *profileMigrationReconciler) advance(ctx context.Context, app *application) (migration, error) {
	primary := app.primary()
	if primary == nil {
		return migration{doing: "waiting for its failover or relocation to leave one primary"}, nil
	}
	change := app.changeOf(primary)
	if change.Done() {
		return migration{doing: "waiting for its secondary to follow"}, nil
	}

	step := change.Next()
	if waiting, err := m.obstacle(ctx, app, primary, step); waiting != "" || err != nil {
		return migration{doing: waiting}, err
	}
	if state, done := m.copyObjects(ctx, app, primary, step); !done {
		return state, nil
	}
	return migration{doing: "switching its VRG"}, m.record(ctx, app, primary, step)
}

// copyObjects has the step's copying done in the background, which also retries it.
func (m *profileMigrationReconciler) copyObjects(ctx context.Context, app *application, primary *ocm.VRGWork, step ramenconfig.Step) (state migration, done bool) {
	if len(step.Targets) == 0 {
		return migration{}, true
	}
	tried, err := m.copies.result(ctx, client.ObjectKeyFromObject(app.drpc), task{
		uid: app.drpc.UID, prefix: objectstore.Prefix(primary.VRG.Namespace, primary.VRG.Name), step: step,
	})
	if err != nil {
		return migration{doing: err.Error(), failing: true}, false
	}
	return migration{doing: fmt.Sprintf("copying its objects to %q", step.Targets)}, tried
}

// obstacle says what the step must wait for, if anything.
func (m *profileMigrationReconciler) obstacle(ctx context.Context, app *application, primary *ocm.VRGWork, step ramenconfig.Step) (string, error) {
	home := primary.Work.Namespace
	for _, cluster := range app.clusters {
		available, err := ocm.ClusterAvailable(ctx, m.client, cluster)
		if err != nil {
			return "", err
		}
		// A peer that is away gets the profile when it returns, together with the VRG that names it.
		if (available || cluster == home) && !m.progress.isDelivered(cluster, step.Targets) {
			return fmt.Sprintf("waiting for cluster %s to confirm profiles %q", cluster, step.Targets), nil
		}
	}
	if !step.AwaitUploads {
		return "", nil
	}
	// A view can be half a minute old, and so from before an earlier change that dropped the same profile.
	if uploading, err := m.uploadsTo(ctx, app, home, step.Targets); !uploading || !ocm.Applied(primary.Work) {
		return fmt.Sprintf("waiting for its VRG on cluster %s to take up profiles %q", home, step.Targets), err
	}
	return "", nil
}

// uploadsTo reports whether the dr-cluster operator has acted on a VRG that names the profiles.
func (m *profileMigrationReconciler) uploadsTo(ctx context.Context, app *application, cluster string, profiles []string) (bool, error) {
	available, err := ocm.ClusterAvailable(ctx, m.client, cluster)
	if err != nil {
		return false, err
	}
	var views view.ManagedClusterViewList
	err = m.client.List(ctx, &views, client.InNamespace(cluster), app.owned(),
		client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err != nil {
		return false, fmt.Errorf("listing the DRPC's views: %w", err)
	}
	return slices.ContainsFunc(views.Items, func(v view.ManagedClusterView) bool {
		vrg, presence := view.Read[vrgOutline](&v, available)
		return presence == view.Present && vrg.Kind == wire.KindVRG &&
			vrg.Status.ObservedGeneration == vrg.Metadata.Generation && containsAll(vrg.Spec.S3Profiles, profiles)
	}), nil
}

// record marks a store as filling before the VRG names it. The other way round, a crash would make it look full.
func (m *profileMigrationReconciler) record(ctx context.Context, app *application, primary *ocm.VRGWork, step ramenconfig.Step) error {
	marked, err := json.Marshal(step.Filling)
	if err != nil {
		return err
	}
	drpc := app.drpc.DeepCopy()
	err = kube.Patch(ctx, m.client, drpc, func() {
		delete(drpc.Annotations, wire.AnnotationS3Filling)
		if len(step.Filling) > 0 {
			metav1.SetMetaDataAnnotation(&drpc.ObjectMeta, wire.AnnotationS3Filling, string(marked))
		}
	})
	if err != nil {
		return fmt.Errorf("recording which stores are being filled: %w", err)
	}
	if err := (ocm.VRGWorks{Client: m.client}).SetProfiles(ctx, primary, step.Profiles); err != nil {
		return err
	}

	app.change.Filling = step.Filling
	if app.changeOf(primary).Done() {
		m.events.Eventf(drpc, nil, corev1.EventTypeNormal, wire.ReasonProfileChanged, "SetProfiles",
			"The application now uses S3 profiles %q", step.Profiles)
	}
	return nil
}
