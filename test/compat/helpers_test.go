package compat_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

func same[T any](got, want T) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("-want +got:\n%s", diff)
	}

	return nil
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()

	out, err := hub.Kubectl(t.Context(), args...)
	must(t, err)

	return out
}

func patch(t *testing.T, object client.Object, json string) {
	t.Helper()
	must(t, hub.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(json))))
}

func protect(t *testing.T, app sandbox.App) sandbox.App {
	t.Helper()
	must(t, sb.Protect(t.Context(), app))

	return app
}

// reprotect runs the command of whichever version the hub runs.
func reprotect(t *testing.T, app sandbox.App, file, timeout string) error {
	t.Helper()

	command := hub.Command(t.Context(), operator.Binary, "reprotect", app.Name, "-n", app.Name, "--yes", "--file", file, "--timeout", timeout)

	out, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, out)
	}

	return nil
}

func vrgWork(app sandbox.App) string { return app.Name + "-" + app.Name + "-vrg-mw" }

func drpcOf(t *testing.T, app sandbox.App) *ramen.DRPlacementControl {
	t.Helper()

	drpc := &ramen.DRPlacementControl{}
	must(t, hub.Get(t.Context(), app.Key(), drpc))

	return drpc
}

// claimUID identifies an application's PVC, which must be there to stay.
func claimUID(t *testing.T, cluster *sandbox.Cluster, app sandbox.App) types.UID {
	t.Helper()

	var claim corev1.PersistentVolumeClaim

	sandbox.Eventually(t, func() error {
		return cluster.Get(t.Context(), client.ObjectKey{Namespace: app.Name, Name: "data"}, &claim)
	})

	if claim.DeletionTimestamp != nil {
		t.Fatalf("the PVC of %s on %s is being deleted", app.Name, cluster.Name)
	}

	return claim.UID
}

func awaitPhase(t *testing.T, app sandbox.App, phase ramen.DRState) {
	t.Helper()
	must(t, sb.AwaitPhase(t.Context(), app, phase))
}

func awaitPlaced(t *testing.T, app sandbox.App, phase ramen.DRState, cluster *sandbox.Cluster) {
	t.Helper()
	awaitPhase(t, app, phase)

	placed := kubectl(t, "get", "placementdecisions", "--namespace", app.Name, "--output=jsonpath={..clusterName}")
	must(t, same(placed, cluster.Name))
}

func awaitProgression(t *testing.T, app sandbox.App, want ramen.ProgressionStatus) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		drpc := drpcOf(t, app)
		if drpc.Status.Progression != want || drpc.Status.ObservedGeneration != drpc.Generation {
			return fmt.Errorf("%s is at %q, want %q: %+v", app.Name, drpc.Status.Progression, want, drpc.Status.Conditions)
		}

		return nil
	})
}

func awaitGone(t *testing.T, cluster *sandbox.Cluster, app sandbox.App, kind client.Object) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		err := cluster.Get(t.Context(), app.Key(), kind)
		if apierrors.IsNotFound(err) {
			return nil
		}

		return errors.Join(err, fmt.Errorf("the %T of %s is still on %s", kind, app.Name, cluster.Name))
	})
}

// awaitCondition waits for a condition of a DRCluster to be True.
func awaitCondition(t *testing.T, cluster *sandbox.Cluster, conditionType, reason string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		var drCluster ramen.DRCluster

		must(t, hub.Get(t.Context(), client.ObjectKey{Name: cluster.Name}, &drCluster))

		found := meta.FindStatusCondition(drCluster.Status.Conditions, conditionType)
		if found == nil || found.Status != metav1.ConditionTrue || found.Reason != reason {
			return fmt.Errorf("%s has %+v, want %s=True with the reason %s", cluster.Name, found, conditionType, reason)
		}

		return nil
	})
}
