package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/johannesboyne/gofakes3"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

// settledAs checks that each DRPC says that it has settled, and that it is so on the clusters.
func (t *trial) settledAs(phase ramen.DRState) func() error {
	return func() error {
		return t.each(func(app sandbox.App) error {
			if err := sb.Settled(t.Context(), app, phase); err != nil {
				return err
			}

			if !t.witness.hasSeenHome(app.Name, t.home.Name) {
				return errors.New("its works do not make " + t.home.Name + " the one primary")
			}

			t.witness.expect(app.Name, func(h *history) { h.failingOver = false })

			return errors.Join(t.peersMatch(app), t.placedOn(app, t.home.Name), t.hasData(app))
		})
	}
}

func (t *trial) peersMatch(app sandbox.App) error {
	var primary, secondary ramen.VolumeReplicationGroup
	if err := errors.Join(t.home.Get(t.Context(), app.Key(), &primary), t.away.Get(t.Context(), app.Key(), &secondary)); err != nil {
		return err
	}

	if primary.Status.State != ramen.PrimaryState || secondary.Status.State != ramen.SecondaryState || len(primary.Status.ProtectedPVCs) != 1 {
		return fmt.Errorf("the VRGs are %s with %d PVCs, and %s", primary.Status.State, len(primary.Status.ProtectedPVCs), secondary.Status.State)
	}

	if destinations := len(secondary.Spec.VolSync.RDSpec); primary.Status.ProtectedPVCs[0].ProtectedByVolSync != (destinations == 1) {
		return fmt.Errorf("the secondary has %d VolSync destinations", destinations)
	}

	if diff := cmp.Diff(primary.Spec.Async, secondary.Spec.Async) + cmp.Diff(primary.Spec.S3Profiles, secondary.Spec.S3Profiles); diff != "" {
		return fmt.Errorf("the secondary differs from the primary:\n%s", diff)
	}

	return nil
}

func (t *trial) placedOn(app sandbox.App, clusters ...string) error {
	var list clusterv1beta1.PlacementDecisionList
	if err := sb.Hub.List(t.Context(), &list, client.InNamespace(app.Name)); err != nil {
		return err
	}

	if len(list.Items) != 1 {
		return fmt.Errorf("there are %d PlacementDecisions", len(list.Items))
	}

	var placed []string
	for _, decision := range list.Items[0].Status.Decisions {
		placed = append(placed, decision.ClusterName)
	}

	slices.Sort(placed)

	if !slices.Equal(placed, clusters) {
		return fmt.Errorf("it is placed on %v, want %v", placed, clusters)
	}

	return nil
}

func (t *trial) hasData(app sandbox.App) error {
	var pvc corev1.PersistentVolumeClaim

	err := t.home.Get(t.Context(), client.ObjectKey{Namespace: app.Name, Name: "data"}, &pvc)
	if err == nil && pvc.DeletionTimestamp != nil {
		return errors.New("its PVC is being deleted")
	}

	return err
}

// switched checks that the new store has all that the other cluster's has, and that the old one's keys are withdrawn.
func (t *trial) switched(from, to *sandbox.Store) error {
	err := t.each(func(app sandbox.App) error {
		var vrg ramen.VolumeReplicationGroup
		if err := t.home.Get(t.Context(), app.Key(), &vrg); err != nil {
			return err
		}

		if want := []string{west.S3.Profile, to.Profile}; !slices.Equal(vrg.Spec.S3Profiles, want) {
			return fmt.Errorf("the VRG has the profiles %v, want %v", vrg.Spec.S3Profiles, want)
		}

		if got, want := t.storedIn(to, app), t.storedIn(west.S3, app); !slices.Equal(got, want) {
			return fmt.Errorf("the new store holds %v, want %v", got, want)
		}

		return t.peersMatch(app)
	})
	for _, cluster := range sb.Clusters {
		err = errors.Join(err, none(t.Context(), cluster, from.Profile, "v1 Secret"))
	}

	return err
}

func (t *trial) storedIn(store *sandbox.Store, app sandbox.App) []string {
	list, err := store.Backend.ListBucket(store.Bucket, &gofakes3.Prefix{HasPrefix: true, Prefix: app.Name + "/"}, gofakes3.ListBucketPage{})
	sandbox.Must(t, err)

	var keys []string
	for _, item := range list.Contents {
		keys = append(keys, item.Key)
	}

	return keys
}

// leftNothing checks that disabling kept the data and orphaned no work, view, secret or VRG.
func (t *trial) leftNothing() error {
	ctx := t.Context()
	if err := t.each(func(app sandbox.App) error { return absent(ctx, sb.Hub, app.DRPC()) }); err != nil {
		return err
	}

	errs := []error{t.each(t.hasData), none(ctx, sb.Hub, t.name,
		"work.open-cluster-management.io/v1 ManifestWork", "view.open-cluster-management.io/v1beta1 ManagedClusterView",
		"policy.open-cluster-management.io/v1 Policy", "policy.open-cluster-management.io/v1 PlacementBinding",
		"apps.open-cluster-management.io/v1 PlacementRule", "v1 Secret")}
	for _, cluster := range sb.Clusters {
		errs = append(errs, none(ctx, cluster, t.name, "ramendr.openshift.io/v1alpha1 VolumeReplicationGroup", "v1 Secret"))
	}

	return errors.Join(errs...)
}

func absent(ctx context.Context, cluster *sandbox.Cluster, obj client.Object) error {
	err := cluster.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	if err == nil {
		if drpc, ok := obj.(*ramen.DRPlacementControl); ok {
			return fmt.Errorf("the DRPC is still there: %v", drpc.Status.Conditions)
		}

		return fmt.Errorf("%s is still on %s", obj.GetName(), cluster.Name)
	}

	if apierrors.IsNotFound(err) {
		return nil
	}

	return err
}

// none checks that no object of the kinds, each written "apiVersion Kind", has part in its name or namespace.
func none(ctx context.Context, cluster *sandbox.Cluster, part string, kinds ...string) error {
	var errs []error

	for _, kind := range kinds {
		list := &metav1.PartialObjectMetadataList{}
		list.APIVersion, list.Kind, _ = strings.Cut(kind+"List", " ")

		errs = append(errs, cluster.List(ctx, list))
		for _, item := range list.Items {
			if name := item.Namespace + "/" + item.Name; strings.Contains(name, part) {
				errs = append(errs, fmt.Errorf("%s %s is left on %s", kind, name, cluster.Name))
			}
		}
	}

	return errors.Join(errs...)
}
