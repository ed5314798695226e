package fanout_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func protect(t *testing.T, app sandbox.App) {
	t.Helper()
	t.Cleanup(func() { remove(t, app.DRPC()) })
	sandbox.Must(t, sb.Protect(ctx, app))
}

// objectsOf returns the keys of an application's objects in a store.
func objectsOf(t *testing.T, store *sandbox.Store, app sandbox.App) []string {
	t.Helper()

	prefix := &gofakes3.Prefix{HasPrefix: true, Prefix: app.Key().String() + "/"}
	list, err := store.Backend.ListBucket(store.Bucket, prefix, gofakes3.ListBucketPage{})
	sandbox.Must(t, err)

	var keys []string
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}

	return keys
}

func workNames(cluster *sandbox.Cluster, app sandbox.App, stores ...*sandbox.Store) error {
	work := &workv1.ManifestWork{ObjectMeta: named(cluster.Name, wire.VRGWorkName(app.Name, app.Name).Plain)}
	if err := exist(sb.Hub, work); err != nil {
		return err
	}

	decoded, err := ocm.DecodeVRG(work)
	if err != nil {
		return err
	}

	return same("the profiles of the VRG for "+cluster.Name, decoded.VRG.Spec.S3Profiles, profilesOf(stores))
}

func TestChangingAProfileLosesNothing(t *testing.T) {
	begin(t, byWork)

	app := sandbox.App{Name: "shop"}

	t.Cleanup(func() { awaitUsualState(t) })
	setProfile(t, west, west.S3) // So that it changes back only once the application is gone.
	protect(t, app)

	setWestsProfile := func(store *sandbox.Store) {
		drCluster := sandbox.DRCluster("west", "")
		edit(t, drCluster, func() { drCluster.Spec.S3ProfileName = store.Profile })
	}

	t.Log("No VRG names a store that could not be filled.")

	thaw := east.Site.FreezeWorks("vrg-mw")
	defer thaw()

	spare.Kill()
	setWestsProfile(spare)
	await(t, func() error {
		return errors.Join(condition(west, wire.ConditionS3ProfileChanging, wire.ReasonCopyFailed, "left to move: 1", "shop/shop", spare.Profile),
			holds(east, east.S3, west.S3, spare), workNames(east, app, east.S3, west.S3))
	})
	sandbox.Must(t, spare.Restore(ctx))
	await(t, func() error {
		return errors.Join(workNames(east, app, east.S3, west.S3, spare),
			condition(west, wire.ConditionS3ProfileChanging, wire.ReasonCopying, "waiting for its VRG on cluster east"))
	})
	sandbox.Must(t, same("the copied objects", objectsOf(t, spare, app), objectsOf(t, west.S3, app)))

	t.Log("A volume arrives between the copy and the switch, and the hub crashes.")

	late := standin.Claim(app.Name, "late", sandbox.NativeClass)
	isLate := func(key string) bool { return strings.HasSuffix(key, "/late") }

	sandbox.Must(t, east.Create(ctx, late))
	await(t, func() error {
		if err := exist(east, late); err != nil || len(late.Annotations) == 0 || !slices.ContainsFunc(objectsOf(t, west.S3, app), isLate) {
			return errors.Join(err, errors.New("the new volume is not uploaded and marked so yet"))
		}

		return nil
	})
	old := objectsOf(t, west.S3, app)

	op.Kill()
	restart(t, transport)

	if slices.ContainsFunc(objectsOf(t, spare, app), isLate) {
		t.Fatal("the new volume is in the new store already, so this test shows nothing")
	}

	thaw()
	await(t, func() error {
		return errors.Join(workNames(east, app, east.S3, spare), workNames(west, app, east.S3, spare),
			holds(east, east.S3, spare), holds(west, east.S3, spare), condition(west, wire.ConditionS3ProfileChanging, wire.ReasonProfileChanged))
	})
	sandbox.Must(t, errors.Join(same("the new store's objects", objectsOf(t, spare, app), old),
		same("the old store's objects", objectsOf(t, west.S3, app), old)))

	t.Log("A store that has died is left by copying from the peer's.")

	spare.Kill()
	defer func() { sandbox.Must(t, spare.Restore(ctx)) }()

	setWestsProfile(north.S3)
	await(t, func() error {
		return errors.Join(workNames(east, app, east.S3, north.S3), holds(west, east.S3, north.S3))
	})
	sandbox.Must(t, errors.Join(same("the third store's objects", objectsOf(t, north.S3, app), old), sb.AwaitPhase(ctx, app, ramen.Deployed)))
}

// sharedKey waits until the hub and both clusters have one key for the application, and returns the clusters' secrets.
func sharedKey(t *testing.T, app sandbox.App) (onEast, onWest *corev1.Secret) {
	t.Helper()
	await(t, func() error {
		onHub, hubErr := secretOn(sb.Hub, app.Name, app.Name+"-vs-secret-hub")

		var eastErr, westErr error

		onEast, eastErr = secretOn(east, app.Name, app.Name+"-vs-secret")

		onWest, westErr = secretOn(west, app.Name, app.Name+"-vs-secret")
		if key := keyOf(onHub); key == "" || key != keyOf(onEast) || key != keyOf(onWest) {
			return fmt.Errorf("the keys differ: %w", errors.Join(hubErr, eastErr, westErr))
		}

		return carriersAreAtRest()
	})

	return onEast, onWest
}

func keyOf(secret *corev1.Secret) string { return string(secret.Data["psk.txt"]) }

func TestAVolSyncKeyLivesAsLongAsItsDRPC(t *testing.T) {
	begin(t, byPolicy)

	app := sandbox.App{Name: "files", Class: sandbox.VolSyncClass}
	disable := func() {
		remove(t, app.DRPC())
		secret := &corev1.Secret{ObjectMeta: named(app.Name, app.Name+"-vs-secret")}

		await(t, func() error {
			return errors.Join(gone(east, secret), gone(west, secret), carriersAreAtRest(),
				gone(sb.Hub, &corev1.Secret{ObjectMeta: named(app.Name, secret.Name+"-hub")}))
		})
	}

	protect(t, app)
	first, _ := sharedKey(t, app)
	checkNoKeyLeaked(t)
	disable()

	protect(t, app)

	onEast, onWest := sharedKey(t, app)
	if keyOf(onEast) == keyOf(first) {
		t.Error("a later DRPC of the same name has the same key")
	}

	// The agents confirm the new works only once the hub has gone idle, so nothing but that confirmation can wake it.
	thawEast, thawWest := east.Site.FreezeWorks("-vs-secret-"), west.Site.FreezeWorks("-vs-secret-")

	restart(t, byWork)
	sandbox.Must(t, op.AwaitReconcile(ctx, sandbox.DRPCController, app.DRPC()))
	stays(t, func() error { return exist(sb.Hub, &governance.Policy{ObjectMeta: named(app.Name, onEast.Name)}) })
	thawEast()
	thawWest()

	movedEast, movedWest := sharedKey(t, app)
	if movedEast.UID != onEast.UID || movedWest.UID != onWest.UID || keyOf(movedEast) != keyOf(onEast) {
		t.Error("moving to the other transport replaced the key")
	}

	disable()
	checkSecretAccess(t, app.Key())
}

func TestAVolSyncKeyArrivesFromANamespaceTooLongForAPolicy(t *testing.T) {
	begin(t, byPolicy)

	for _, length := range []int{62, 63} {
		app := sandbox.App{Name: strings.Repeat("n", length), Class: sandbox.VolSyncClass}
		secret := &corev1.Secret{ObjectMeta: named(app.Name, app.Name+"-vs-secret")}
		protect(t, app)
		await(t, func() error { return errors.Join(exist(east, secret), exist(west, secret)) })
		remove(t, app.DRPC())
		await(t, func() error { return errors.Join(gone(east, secret), gone(west, secret), carriersAreAtRest()) })
	}
}
