package fanout_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/test/sandbox"
)

// hasKeys checks both forms of a secret, byte for byte.
func hasKeys(cluster *sandbox.Cluster, name, id, key string) error {
	own, ownErr := secretOn(cluster, sandbox.RamenNamespace, name)

	velero, veleroErr := secretOn(cluster, sandbox.VeleroNamespace, "v"+name)
	if err := errors.Join(ownErr, veleroErr); err != nil {
		return err
	}

	want := []map[string][]byte{
		{"AWS_ACCESS_KEY_ID": []byte(id), "AWS_SECRET_ACCESS_KEY": []byte(key)},
		{"ramengenerated": []byte("[default]\n  aws_access_key_id = " + id + "\n  aws_secret_access_key = " + key + "\n")},
	}
	if diff := cmp.Diff(want, []map[string][]byte{own.Data, velero.Data}); diff != "" {
		return fmt.Errorf("secret %s on %s (-want +got):\n%s", name, cluster.Name, diff)
	}

	return nil
}

func TestAPolicyBringsItsProfilesAndTakesThemAway(t *testing.T) {
	forEachTransport(t, func(t *testing.T) {
		policy := northPolicy()
		create(t, policy)
		await(t, func() error {
			return errors.Join(holds(east, east.S3, west.S3, north.S3), holds(north, east.S3, north.S3), holds(west, east.S3, west.S3),
				condition(north, wire.ConditionS3ProfilesDelivered, wire.ReasonDelivered, east.S3.Profile, north.S3.Profile))
		})

		rotateNorthsKey(t)

		remove(t, policy)
		awaitUsualState(t)
	})
}

func rotateNorthsKey(t *testing.T) {
	t.Helper()
	since, secret, rotated := time.Now(), north.S3.Secret(), "key-of-"+t.Name()
	id := string(secret.Data[wire.KeyAccessKeyID])
	edit(t, secret, func() {
		secret.Data[wire.KeySecretAccessKey], secret.Data["unrelated"] = []byte(rotated), []byte("private")
	})
	await(t, func() error {
		return errors.Join(hasKeys(east, secret.Name, id, rotated), hasKeys(north, secret.Name, id, rotated))
	})
	awaitReconciles(t)

	writes, err := sb.Hub.Writes(since)
	sandbox.Must(t, err)

	for _, write := range writes {
		if name := write.Object.Name; write.Object.Namespace == "west" || name == "west" || name == east.S3.Profile || name == west.S3.Profile {
			t.Errorf("rotating a key that west does not need caused %s", write)
		}
	}
}

func TestTheNewSecretArrivesBeforeTheOldOneGoes(t *testing.T) {
	forEachTransport(t, func(t *testing.T) {
		renamed := west.S3.Secret()
		renamed.Name = "renamed"
		create(t, renamed)

		thaw := east.Site.FreezeWorks(wire.ClusterWork)
		defer thaw()

		setConfig(t, func(config *ramen.RamenConfig) { config.S3StoreProfiles[1].S3SecretRef.Name = renamed.Name })

		both := func() error { return holdsSecrets(east, east.S3.Profile, west.S3.Profile, renamed.Name) }

		await(t, func() error {
			return errors.Join(both(), holdsSecrets(west, east.S3.Profile, renamed.Name),
				condition(east, wire.ConditionS3ProfilesDelivered, wire.ReasonDeliveryPending, wire.ClusterConfigMap))
		})
		stays(t, both)

		thaw()
		await(t, func() error { return holdsSecrets(east, east.S3.Profile, renamed.Name) })
	})
}

func TestTheNewProfileArrivesBeforeTheOldOneGoes(t *testing.T) {
	begin(t, byWork)
	setConfig(t, func(config *ramen.RamenConfig) { config.S3StoreProfiles[3].S3SecretRef.Name = "late" })
	setProfile(t, west, spare)

	both := func() error {
		return errors.Join(holdsProfiles(east, east.S3, west.S3, spare), holdsSecrets(east, east.S3.Profile, west.S3.Profile))
	}

	await(t, func() error {
		return errors.Join(both(), condition(east, wire.ConditionS3ProfilesDelivered, wire.ReasonSecretUnusable, "ramen-system/late"))
	})
	stays(t, both)

	late := spare.Secret()
	late.Name = "late"
	create(t, late)
	await(t, func() error {
		return errors.Join(holdsProfiles(east, east.S3, spare), holdsSecrets(east, east.S3.Profile, "late"))
	})
}

func TestAProfileStaysWhileAVRGNamesIt(t *testing.T) {
	begin(t, byWork)

	vrg := &ramen.VolumeReplicationGroup{ObjectMeta: named("default", "by-hand")}
	vrg.SetGroupVersionKind(ramen.GroupVersion.WithKind(wire.KindVRG))
	vrg.Spec = ramen.VolumeReplicationGroupSpec{ReplicationState: ramen.Secondary, S3Profiles: []string{spare.Profile}}
	work, err := ocm.NewWork("west", "by-hand", nil, vrg)
	sandbox.Must(t, err)
	create(t, work)
	await(t, func() error { return errors.Join(holds(west, east.S3, west.S3, spare), holds(east, east.S3, west.S3)) })

	remove(t, work)
	awaitUsualState(t)
}

func TestChangesWhileDownAndAClusterThatIsAway(t *testing.T) {
	begin(t, byPolicy)

	policy := northPolicy()
	create(t, policy)
	await(t, func() error { return holds(north, east.S3, north.S3) })

	sandbox.Must(t, op.Stop(ctx))

	sandbox.Must(t, north.Site.Disconnect(ctx))
	defer func() {
		sandbox.Must(t, north.Site.Reconnect(ctx))
		awaitUsualState(t)
	}()

	edit(t, policy, func() { policy.Finalizers = nil })
	remove(t, policy)
	restart(t, transport)
	await(t, func() error {
		return errors.Join(holds(east, east.S3, west.S3), holds(north, east.S3, north.S3),
			condition(north, wire.ConditionS3ProfilesDelivered, wire.ReasonDeliveryPending, "profiles []"))
	})
}

func secretUIDs(t *testing.T) []types.UID {
	t.Helper()

	var uids []types.UID

	for _, cluster := range sb.Clusters {
		var secrets corev1.SecretList
		sandbox.Must(t, cluster.List(ctx, &secrets))

		for _, secret := range secrets.Items {
			uids = append(uids, secret.UID)
		}
	}

	return uids
}

// A secret that was deleted and delivered again would have another UID.
func TestMovingBetweenTransportsKeepsEverySecret(t *testing.T) {
	begin(t, byPolicy)

	before := secretUIDs(t)
	for _, flag := range []string{byWork, byPolicy} {
		restart(t, flag)
		awaitUsualState(t)

		if after := secretUIDs(t); !slices.Equal(before, after) {
			t.Fatalf("with %s the secrets are %v, and they were %v", flag, after, before)
		}

		checkRestartWritesNothing(t)
	}
}

func checkRestartWritesNothing(t *testing.T) {
	t.Helper()
	// What the last change set off must have ended first.
	await(t, func() error { return noWrites(time.Now().Add(-700 * time.Millisecond)) })

	since := time.Now()

	restart(t, transport)
	stays(t, func() error { return noWrites(since) })
}

func noWrites(since time.Time) error {
	writes, err := sb.Hub.Writes(since)
	// Taking the lease is announced by an event.
	writes = slices.DeleteFunc(writes, func(write sandbox.Request) bool {
		return write.Object.Resource == "events" && write.Object.Namespace == sandbox.RamenNamespace
	})
	if len(writes) > 0 {
		return fmt.Errorf("the operator wrote: %v", writes)
	}

	return err
}

func TestABrokenConfigRemovesNothingAndIsReported(t *testing.T) {
	begin(t, byWork)

	foreign := &corev1.Secret{ObjectMeta: named("default", "foreign"), Data: spare.Secret().Data}
	create(t, foreign)

	policy := northPolicy()
	create(t, policy)

	intact := func() error { return holds(east, east.S3, west.S3, north.S3) }
	await(t, intact)

	lacking, pointingAway := usualConfig(), usualConfig()
	lacking.S3StoreProfiles = slices.Delete(lacking.S3StoreProfiles, 1, 2)

	pointingAway.S3StoreProfiles[1].S3SecretRef = corev1.SecretReference{Namespace: foreign.Namespace, Name: foreign.Name}
	for _, test := range []struct{ text, reason, phrase string }{
		{"s3StoreProfiles: [", wire.ReasonConfigUnreadable, "line 1"},
		{configText(lacking), wire.ReasonProfileMissing, fmt.Sprintf("%q, which DRPolicy %s needs", west.S3.Profile, sandbox.Policy)},
		{"", wire.ReasonConfigUnreadable, "empty"},
		{configText(pointingAway), wire.ReasonSecretUnusable, `namespace "default"`},
	} {
		setConfigText(t, test.text)
		await(t, func() error { return condition(east, wire.ConditionS3ProfilesDelivered, test.reason, test.phrase) })
		remove(t, policy) // From the first round on, north's profile is not needed.
		stays(t, intact)
	}

	checkSecretAccess(t, client.ObjectKeyFromObject(foreign))

	setConfig(t, func(*ramen.RamenConfig) {})
	awaitUsualState(t)
}

func TestAStoreIsProbedAndADeadOneDelaysNothing(t *testing.T) {
	begin(t, byWork)
	north.S3.Kill()
	await(t, func() error {
		return condition(north, wire.ConditionS3Reachable, wire.ReasonStoreUnreachable, north.S3.Profile)
	})
	sandbox.Must(t, north.S3.Restore(ctx))
	await(t, func() error { return condition(north, wire.ConditionS3Reachable, wire.ReasonStoreReachable) })

	north.S3.Hang()
	t.Cleanup(func() { sandbox.Must(t, north.S3.Restore(ctx)) })
	create(t, northPolicy())
	setConfig(t, func(config *ramen.RamenConfig) {
		config.S3StoreProfiles[1].S3Bucket = "mistyped"
		config.S3StoreProfiles[2].S3Region = "another" // A changed profile is probed at once.
	})
	await(t, func() error {
		return errors.Join(holds(north, east.S3, north.S3), condition(west, wire.ConditionS3Reachable, wire.ReasonBucketMissing, "mistyped"))
	})
}
