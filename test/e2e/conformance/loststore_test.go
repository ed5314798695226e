package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

// East is lost with its store. The failover does without that store, a PVC is deleted meanwhile, and once the store is
// back the application must return to east from it, without that PVC.
func testLostStore(t *testing.T) {
	restoreSitesAfter(t)

	all := scenarios{}

	for _, k := range []kind{mixed, discovered} {
		all[k.name] = func(s *scenario) {
			k.claims = map[string]string{"data": sandbox.NativeClass, "old": sandbox.NativeClass, "uploads": sandbox.VolSyncClass}
			k.captureInterval = shortCaptureInterval
			a := s.failOverWithoutEastsStore(k)
			a.dropClaim(west, "old")

			s.together(east.Restore)
			a.awaitProfiles(west, east.S3.Profile, west.S3.Profile)
			a.await("the deleted PVC to leave east's store", func() error { return a.hasLeft(east.S3, "old") })
			a.awaitNextCapture(west)
			a.relocate(east)
			a.settleOn(east)
		}
	}

	// The copy of west's capture cannot be restored from east's store, so this needs the one that east left there.
	all["west is lost before its next capture"] = func(s *scenario) {
		a := s.failOverWithoutEastsStore(discovered)

		s.together(east.Restore)
		a.awaitProfiles(east, east.S3.Profile, west.S3.Profile)
		a.settleOn(west)

		s.together(west.CutOff)
		a.failOver(east)
		a.awaitWorkload(east)

		s.together(west.Restore)
		a.settleOn(east)
	}

	all.run(t)
}

// failOverWithoutEastsStore ends with east back as the secondary, and its store still away.
func (s *scenario) failOverWithoutEastsStore(k kind) *app {
	s.Helper()

	a := s.protect(k, east)
	s.together(loseEastWithItsStore)
	a.failOver(west)
	a.awaitWorkload(west)
	a.awaitProfiles(west, west.S3.Profile)

	s.together(east.Site.Reconnect)
	a.settleOn(west)

	return a
}

func loseEastWithItsStore(ctx context.Context) error {
	if err := east.CutOff(ctx); err != nil {
		return err
	}

	return wait(ctx, func() error {
		var cluster ramen.DRCluster

		err := cached[sb.Hub].Get(ctx, client.ObjectKey{Name: east.Name}, &cluster)
		if err == nil && !meta.IsStatusConditionFalse(cluster.Status.Conditions, "S3Reachable") {
			return errors.New("the probe has not failed yet")
		}

		return err
	})
}

func (a *app) awaitProfiles(on *sandbox.Cluster, want ...string) {
	a.Helper()
	a.await(fmt.Sprintf("the VRG to have the profiles %q", want), func() error {
		vrg, err := a.liveVRG(on)
		if got := slices.Sorted(slices.Values(vrg.Spec.S3Profiles)); err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("it has %q", got)
		}

		return err
	})
}

// dropClaim takes a PVC out of the application, and waits until the cluster's store has let go of it.
func (a *app) dropClaim(on *sandbox.Cluster, name string) {
	a.Helper()
	sb.Volumes.Forget(a.namespace, name)
	delete(a.claims, name)
	a.deploy(on)

	if a.discovered {
		must(a, on.Delete(a.Context(), standin.Writer(a.namespace, name)))
		must(a, on.Delete(a.Context(), standin.Claim(a.namespace, name, "")))
	}

	a.await("the deleted PVC to leave the store", func() error { return a.hasLeft(on.S3, name) })
}

// hasLeft returns nil once a store holds other PVCs of the application, and not this one.
func (a *app) hasLeft(store *sandbox.Store, claim string) error {
	prefix := gofakes3.NewPrefix(new(a.key.String()+"/v1.PersistentVolumeClaim/"), nil)

	list, err := store.Backend.ListBucket(store.Bucket, &prefix, gofakes3.ListBucketPage{})
	if err != nil {
		return err
	}

	ofClaim := func(o *gofakes3.Content) bool { return strings.HasSuffix(o.Key, "/"+claim) }
	if len(list.Contents) == 0 || slices.ContainsFunc(list.Contents, ofClaim) {
		return fmt.Errorf("%s lists %d PVCs: none at all, or that one too", store.Profile, len(list.Contents))
	}

	return nil
}
