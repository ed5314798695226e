// Package compat_test upgrades a running hub from the last release to this checkout. The release's own manifests and
// binary make all that is stored, so no fixture can drift from what users have. `make compat` runs it.
package compat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

const (
	metroPolicy     = "metro"
	metroClass      = "shared"
	maintainedClass = "maintained"
)

var (
	// releaseDir is the release's checkout, which the Makefile unpacks and builds.
	releaseDir = os.Getenv("DRLATCH_RELEASE")

	sb *sandbox.Sandbox
	// operator is the release until the upgrade, and this checkout afterwards.
	operator *sandbox.Operator
	// East and west share a Regional policy, north and south a Metro one.
	hub, east, west, north, south *sandbox.Cluster
	// spare is a store that no cluster uses at first.
	spare *sandbox.Store

	must = sandbox.Must
)

// storedAnnotations are all the keys of drlatch's own that the release reads or writes.
var storedAnnotations = []string{
	"default-s3-profile", "fence-order", "maintenance-modes", "override", "paused-order", "policy-uid", "replaces",
	"role-sequence", "s3-filling", "secret", "survivor", "vrg-removed-from",
}

func TestMain(m *testing.M) {
	if releaseDir == "" {
		os.Exit(m.Run())
	}

	os.Exit(sandbox.Main(m, sandbox.Options{Clusters: []string{"east", "west", "north", "south"}}, installRelease))
}

func installRelease(ctx context.Context, s *sandbox.Sandbox) (err error) {
	sb, hub = s, s.Hub
	east, west, north, south = s.Cluster("east"), s.Cluster("west"), s.Cluster("north"), s.Cluster("south")

	spare, err = s.NewStore(ctx, "s3-spare")
	if err != nil {
		return err
	}

	config := sandbox.HubConfigMap(sandbox.RamenConfig(east.S3, west.S3, north.S3, south.S3, spare))
	config.Annotations = map[string]string{"drlatch.io/default-s3-profile": spare.Profile}

	err = errors.Join(
		sandbox.AddStorage(ctx, maintainedStorage(), east, west),
		sandbox.AddStorage(ctx, sandbox.MetroStorage(metroClass), north, south),
		hub.EnsureCreated(ctx, spare.Secret(), config, sandbox.DRPolicy(metroPolicy, "0m", north.Name, south.Name)),
		s.SetUpDR(ctx),
		// A Metro policy cannot have Regional classes too, so these become shared.
		sandbox.AddStorage(ctx, sandbox.MetroStorage(sandbox.NativeClass), north, south),
		sandbox.AddStorage(ctx, sandbox.MetroStorage(sandbox.VolSyncClass), north, south),
		hub.StartCertManager(ctx))
	if err != nil {
		return err
	}

	if _, err := hub.Kubectl(ctx, "apply", "--kustomize", filepath.Join(releaseDir, "config", "hub")); err != nil {
		return err
	}

	operator, err = hub.Adopt(ctx)
	if err != nil {
		return err
	}

	operator.Binary, operator.Args = filepath.Join(releaseDir, "bin", "drlatch"), []string{sandbox.LogReconciles}

	return operator.Restart(ctx)
}

// A state is something that the release leaves on the hub. The function brings it about, and returns a check that is
// made after the upgrade: the state still holds, and can be carried to its end.
type state func(t *testing.T) (carryOn func(t *testing.T))

func TestUpgrade(t *testing.T) {
	if releaseDir == "" {
		t.Skip("run by make compat")
	}

	states := []struct {
		name  string
		enter state
	}{
		{"a protected application", protected},
		{"a dry run", dryRun},
		{"a failover that waits for a maintenance mode", failoverInMaintenance},
		{"a failover that waits for its target", failoverAtPromotion},
		{"a relocation in its final sync", relocationInFinalSync},
		{"a deletion", deletion},
		{"an interrupted reprotect", interruptedReprotect},
		{"a profile change", profileChange},
		{"a fence", fence},
		{"a default profile", defaultProfile},
		{"a paused DRPC", paused},
		{"a change of secret transport", transportChange},
	}

	checks := make([]func(*testing.T), len(states))
	for i, s := range states {
		t.Log("The release leaves", s.name)
		checks[i] = s.enter(t)
	}

	sandbox.Eventually(t, func() error { return holdsEveryAnnotation(t) })
	awaitReconciles(t)
	must(t, operator.Stop(t.Context()))

	before := vrgs(t)

	upgrade(t)
	awaitReconciles(t)

	if diff := cmp.Diff(before, vrgs(t)); diff != "" {
		t.Errorf("the upgrade changed VRGs (-before +after):\n%s", diff)
	}

	t.Run("carries on", func(t *testing.T) {
		for i, s := range states {
			t.Run(s.name, checks[i])
		}
	})
}

// upgrade applies this checkout's overlay over the release's, and starts this checkout's binary.
func upgrade(t *testing.T) {
	t.Helper()

	// The sandbox has turned the Service into an alias, which the overlay cannot be applied over.
	kubectl(t, "delete", "service", "drlatch-webhook", "--namespace=drlatch-system")

	args := operator.Args

	var err error

	operator, err = hub.Install(t.Context(), "hub", args...)
	must(t, err)
}

func holdsEveryAnnotation(t *testing.T) error {
	t.Helper()

	stored := kubectl(t, "get", "drpc,manifestworks,configmaps", "--all-namespaces", "--output=json")

	var errs []error

	for _, key := range storedAnnotations {
		if !strings.Contains(stored, `"drlatch.io/`+key+`": `) {
			errs = append(errs, fmt.Errorf("the release has stored no annotation drlatch.io/%s, so its upgrade is untested", key))
		}
	}

	return errors.Join(errs...)
}

// awaitReconciles waits until each controller that can write a VRG's work has looked at every DRPC.
func awaitReconciles(t *testing.T) {
	t.Helper()

	var drpcs ramen.DRPlacementControlList

	must(t, hub.List(t.Context(), &drpcs))

	for i := range drpcs.Items {
		drpc := &drpcs.Items[i]
		must(t, operator.AwaitReconcile(t.Context(), sandbox.DRPCController, drpc))

		if drpc.Annotations["drlatch.io/s3-filling"] != "" {
			must(t, operator.AwaitReconcile(t.Context(), sandbox.ProfileChangeController, drpc))
		}
	}
}

// vrgs returns, for each work of a VRG, its identity and the whole manifest. The works are compared rather than the
// VRGs on the clusters, since a state holds an agent back, and that would hide a change.
func vrgs(t *testing.T) map[string]any {
	t.Helper()

	var works workv1.ManifestWorkList

	must(t, hub.List(t.Context(), &works))

	found := map[string]any{}

	for _, work := range works.Items {
		for _, manifest := range work.Spec.Workload.Manifests {
			var object unstructured.Unstructured

			must(t, json.Unmarshal(manifest.Raw, &object))

			if object.GetKind() == "VolumeReplicationGroup" {
				found[work.Namespace+"/"+work.Name] = []any{work.UID, work.DeletionTimestamp != nil, object.Object}
			}
		}
	}

	if len(found) == 0 {
		t.Fatal("no work holds a VRG")
	}

	return found
}

// secrets returns the identity and the content of the Secrets that the hub has delivered to a namespace.
func secrets(t *testing.T, cluster *sandbox.Cluster, namespace string) map[string]corev1.Secret {
	t.Helper()

	var list corev1.SecretList

	must(t, cluster.List(t.Context(), &list, client.InNamespace(namespace)))

	found := map[string]corev1.Secret{}
	for _, secret := range list.Items {
		found[secret.Name] = corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: secret.UID}, Data: secret.Data}
	}

	return found
}
