package conformance_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
)

// The hub is lost under every scenario at once. West joins the new hub first, and east later.
func testHubRecovery(t *testing.T) {
	restoreSitesAfter(t)
	t.Cleanup(func() { must(t, ensureHubRuns(context.Background())) })

	all := scenarios{}
	all.forEachKind("from a backup older than a failover", func(s *scenario, k kind) {
		a := s.protect(k, east)
		backup := a.backUp()
		a.failOver(west)
		a.settleOn(west)
		a.restoreHub(backup)
		s.together(east.Restore)
		a.awaitProgression(ramen.ProgressionActionPaused)
		a.settleByAdvice()
		a.awaitWorkload(west)
	})
	all.forEachKind("with the primary lost too", func(s *scenario, k kind) {
		a := s.protect(k, east)
		a.restoreHub(a.backUp())
		a.followAdvice()
		a.awaitWorkload(west)
		s.together(east.Restore)
		a.settleOn(west)
	})
	all.forEachKind("in the middle of a failover", func(s *scenario, k kind) {
		a := s.protect(k, east)
		report := a.failOverUntilPromoted(west)
		a.restoreHub(a.backUp(), report)
		a.awaitWorkload(west)
		s.together(east.Restore)
		a.settleByAdvice()
		a.awaitWorkload(west)
	})
	all["a stale failover is not carried out, even after an edit"] = func(s *scenario) {
		a := s.protect(mixed, east)
		backup := a.backUp()
		backup.Spec.Action, backup.Spec.FailoverCluster = ramen.ActionFailover, west.Name
		a.restoreHub(backup, func() { a.edit(idleEdit) })
		a.letTheHubAct()
		s.together(east.Restore)
		a.awaitProgression(ramen.ProgressionActionPaused)
		a.letTheHubAct()
		a.settleByAdvice()
		a.awaitWorkload(east)
	}
	all["a DRPC with its old ownerReference is collected, and its VRGs stay"] = func(s *scenario) {
		a := s.protect(mixed, west)
		backup := a.backUp()
		orphaned := backup.DeepCopy()
		orphaned.Finalizers = []string{"drpc.ramendr.openshift.io/finalizer"}
		orphaned.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: "cluster.open-cluster-management.io/v1beta1", Kind: "Placement", Name: a.key.Name, UID: "of-the-lost-hub",
		}}
		a.restoreHub(orphaned)
		s.together(east.Restore)
		a.followAdvice()
		a.await("the collected DRPC to go", func() error {
			if err := sb.Hub.Get(s.Context(), a.key, &ramen.DRPlacementControl{}); !apierrors.IsNotFound(err) {
				return errors.Join(err, errors.New("it is there"))
			}

			return nil
		})
		a.edited = backup
		must(s, sb.Hub.Create(s.Context(), backup))
		a.settleOn(west)
	}
	all.run(t)
}

// backUp returns the DRPC as Velero would restore it: without status, finalizers or owners.
func (a *app) backUp() *ramen.DRPlacementControl {
	a.Helper()

	var drpc ramen.DRPlacementControl
	must(a, sb.Hub.Get(a.Context(), a.key, &drpc))

	return &ramen.DRPlacementControl{
		ObjectMeta: metav1.ObjectMeta{Namespace: drpc.Namespace, Name: drpc.Name, Labels: drpc.Labels, Annotations: drpc.Annotations},
		Spec:       drpc.Spec,
	}
}

// restoreHub loses the DRPC, its works and its views, and creates the backup. It runs each of beforeStart while
// drlatch is down. East is cut off afterwards.
func (a *app) restoreHub(backup *ramen.DRPlacementControl, beforeStart ...func()) {
	a.Helper()
	ctx := a.Context()
	a.together(func(ctx context.Context) error {
		west.Site.Freeze()

		return errors.Join(east.CutOff(ctx), operator.Stop(ctx))
	})

	var (
		works workv1.ManifestWorkList
		views view.ManagedClusterViewList
	)
	must(a, errors.Join(cached[sb.Hub].List(ctx, &works), cached[sb.Hub].List(ctx, &views)))

	lost := []client.Object{a.edited}
	for i := range works.Items {
		lost = append(lost, &works.Items[i])
	}

	for i := range views.Items {
		lost = append(lost, &views.Items[i])
	}

	for _, obj := range lost {
		if strings.HasPrefix(obj.GetName(), a.key.Name) {
			must(a, vanish(ctx, obj))
		}
	}

	a.edited = backup
	must(a, sb.Hub.Create(ctx, backup))

	for _, do := range beforeStart {
		do()
	}

	a.together(func(ctx context.Context) error { return errors.Join(ensureHubRuns(ctx), west.Restore(ctx)) })
}

func ensureHubRuns(ctx context.Context) error {
	if len(operator.Replicas()) > 0 {
		return nil
	}

	return operator.Restart(ctx)
}
