package compat_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

// protected is a VolSync application that has been reprotected once, and carries an override.
func protected(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "steady", Class: sandbox.VolSyncClass})
	must(t, reprotect(t, app, filepath.Join(t.TempDir(), "saved.yaml"), "2m"))
	patch(t, app.DRPC(), `{"metadata":{"annotations":{"drlatch.io/override":"an old ticket"}}}`)
	awaitPhase(t, app, ramen.Deployed)

	claim := claimUID(t, east, app)

	return func(t *testing.T) {
		awaitPhase(t, app, ramen.Deployed)
		must(t, same(claimUID(t, east, app), claim))
		patch(t, app.DRPC(), `{"spec":{"action":"Relocate","preferredCluster":"west"}}`)
		awaitPlaced(t, app, ramen.Relocated, west)
	}
}

func dryRun(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "rehearsed"})
	claim := claimUID(t, east, app)

	patch(t, app.DRPC(), `{"spec":{"action":"Failover","failoverCluster":"west","dryRun":true}}`)
	awaitProgression(t, app, "TestingFailover")

	return func(t *testing.T) {
		awaitProgression(t, app, "TestingFailover")
		patch(t, app.DRPC(), `{"spec":{"action":null,"failoverCluster":null,"dryRun":false}}`)
		awaitPlaced(t, app, ramen.Deployed, east)
		must(t, same(claimUID(t, east, app), claim))
	}
}

func maintainedStorage() standin.Storage {
	storage := sandbox.NativeStorage(maintainedClass)
	storage.MaintenanceMode = true

	return storage
}

// failoverInMaintenance names no target, so only an annotation says where it is going.
func failoverInMaintenance(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "waiting", Class: maintainedClass})
	thaw := west.Site.FreezeStorage(maintainedClass)

	patch(t, app.DRPC(), `{"spec":{"action":"Failover"}}`)
	awaitProgression(t, app, ramen.ProgressionWaitForStorageMaintenanceActivation)

	return func(t *testing.T) {
		awaitProgression(t, app, ramen.ProgressionWaitForStorageMaintenanceActivation)
		thaw()
		awaitPlaced(t, app, ramen.FailedOver, west)
	}
}

func failoverAtPromotion(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "promoted"})
	thaw := west.Site.FreezeWorks(vrgWork(app))

	patch(t, app.DRPC(), `{"spec":{"action":"Failover","failoverCluster":"west"}}`)
	awaitProgression(t, app, ramen.ProgressionWaitingForResourceRestore)

	began := drpcOf(t, app).Status.ActionStartTime

	return func(t *testing.T) {
		awaitProgression(t, app, ramen.ProgressionWaitingForResourceRestore)
		thaw()
		awaitPlaced(t, app, ramen.FailedOver, west)
		must(t, same(drpcOf(t, app).Status.ActionStartTime, began))
	}
}

func relocationInFinalSync(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "moving", Class: sandbox.VolSyncClass})
	// The final sync waits for as long as a pod uses the PVC.
	pod := standin.Pod(app.Name, "data")
	must(t, east.Create(t.Context(), pod))
	patch(t, app.DRPC(), `{"spec":{"action":"Relocate","preferredCluster":"west"}}`)
	awaitProgression(t, app, ramen.ProgressionRunningFinalSync)

	return func(t *testing.T) {
		awaitProgression(t, app, ramen.ProgressionRunningFinalSync)
		must(t, east.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
		awaitPlaced(t, app, ramen.Relocated, west)
	}
}

// deletion has begun to remove the secondary, and still has its primary.
func deletion(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "leaving"})
	claim := claimUID(t, east, app)
	thaw := west.Site.FreezeWorks(vrgWork(app))

	must(t, hub.Delete(t.Context(), app.DRPC()))
	sandbox.Eventually(t, func() error { return same(drpcOf(t, app).Annotations["drlatch.io/vrg-removed-from"], west.Name) })

	return func(t *testing.T) {
		awaitProgression(t, app, ramen.ProgressionDeleting)
		thaw()
		awaitGone(t, hub, app, &ramen.DRPlacementControl{})
		awaitGone(t, east, app, &ramen.VolumeReplicationGroup{})
		awaitGone(t, west, app, &ramen.VolumeReplicationGroup{})
		must(t, same(claimUID(t, east, app), claim))
	}
}

// interruptedReprotect has lost its DRPC. All that is left of it is the file that the release's command saved.
func interruptedReprotect(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "saved"})
	claim, file := claimUID(t, east, app), filepath.Join(t.TempDir(), "saved.yaml")
	thaw := east.Site.FreezeWorks(vrgWork(app))

	if err := reprotect(t, app, file, "1s"); err == nil || !strings.Contains(err.Error(), "To resume") {
		t.Fatalf("reprotect was not interrupted: %v", err)
	}

	thaw()
	awaitGone(t, hub, app, &ramen.DRPlacementControl{})

	return func(t *testing.T) {
		must(t, reprotect(t, app, file, "2m"))
		awaitPlaced(t, app, ramen.Deployed, east)
		must(t, same(claimUID(t, east, app), claim))

		if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the saved file is left: %v", err)
		}
	}
}

// profileChange has added the new profile to both VRGs, and waits for the primary to take it.
func profileChange(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "copied", Cluster: north.Name, Class: metroClass, Policy: metroPolicy})
	thaw := north.Site.FreezeWorks(vrgWork(app))
	names := func(cluster *sandbox.Cluster, profiles ...string) error {
		vrg := &ramen.VolumeReplicationGroup{}

		return errors.Join(cluster.Get(t.Context(), app.Key(), vrg), same(vrg.Spec.S3Profiles, profiles))
	}

	patch(t, sandbox.DRCluster(south.Name, ""), `{"spec":{"s3ProfileName":"`+spare.Profile+`"}}`)
	sandbox.Eventually(t, func() error { return names(south, north.S3.Profile, south.S3.Profile, spare.Profile) })

	return func(t *testing.T) {
		thaw()
		sandbox.Eventually(t, func() error {
			return errors.Join(names(north, north.S3.Profile, spare.Profile), names(south, north.S3.Profile, spare.Profile))
		})
		must(t, same(objectsIn(t, spare), objectsIn(t, south.S3)))
	}
}

func objectsIn(t *testing.T, store *sandbox.Store) []string {
	t.Helper()

	list, err := store.Backend.ListBucket(store.Bucket, &gofakes3.Prefix{}, gofakes3.ListBucketPage{})
	must(t, err)

	if len(list.Contents) == 0 {
		t.Fatalf("the store %s is empty", store.Profile)
	}

	var keys []string
	for _, object := range list.Contents {
		keys = append(keys, object.Key)
	}

	return keys
}

func fence(t *testing.T) func(*testing.T) {
	cluster := sandbox.DRCluster(south.Name, "")
	patch(t, cluster, `{"spec": {"clusterFence": "Fenced", "cidrs": ["192.0.2.0/24"]}, "metadata": {"annotations": {
		"drcluster.ramendr.openshift.io/storage-driver": "csi.example.com",
		"drcluster.ramendr.openshift.io/storage-secret-name": "keys",
		"drcluster.ramendr.openshift.io/storage-secret-namespace": "storage",
		"drcluster.ramendr.openshift.io/storage-clusterid": "pool"}}}`)
	awaitCondition(t, south, "Fenced", "Fenced")

	manifests := func(t *testing.T) string {
		return kubectl(t, "get", "manifestwork", "south-north-nf-mw", "--namespace=north", "--output=jsonpath={.spec.workload}")
	}
	before := manifests(t)

	return func(t *testing.T) {
		must(t, operator.AwaitReconcile(t.Context(), sandbox.DRClusterController, cluster))
		must(t, same(manifests(t), before))
		awaitCondition(t, south, "Fenced", "Fenced")
		patch(t, cluster, `{"spec": {"clusterFence": "Unfenced"}}`)
		awaitCondition(t, south, "Clean", "Clean")
	}
}

// defaultProfile is the annotation that installRelease has put on the ConfigMap.
func defaultProfile(*testing.T) func(*testing.T) {
	return func(t *testing.T) {
		cluster := sandbox.DRCluster("fifth", "")
		must(t, hub.Create(t.Context(), cluster, client.DryRunAll))
		must(t, same(cluster.Spec.S3ProfileName, spare.Profile))
	}
}

// paused is a DRPC from a backup that was taken before its failover. Carrying it out would move the workload back.
func paused(t *testing.T) func(*testing.T) {
	app := protect(t, sandbox.App{Name: "restored"})
	failover := `{"spec":{"action":"Failover","failoverCluster":"west"}}`

	patch(t, app.DRPC(), failover)
	awaitPhase(t, app, ramen.FailedOver)

	claim, backup := claimUID(t, west, app), app.DRPC()
	backup.Spec.Action, backup.Spec.FailoverCluster = ramen.ActionFailover, east.Name

	restoreHub(t, app, backup)
	awaitProgression(t, app, ramen.ProgressionActionPaused)

	return func(t *testing.T) {
		awaitProgression(t, app, ramen.ProgressionActionPaused)
		patch(t, app.DRPC(), failover)
		awaitPlaced(t, app, ramen.FailedOver, west)
		must(t, same(claimUID(t, west, app), claim))
	}
}

// restoreHub loses all that the hub has of an application, and then creates its DRPC from a backup.
func restoreHub(t *testing.T, app sandbox.App, backup *ramen.DRPlacementControl) {
	t.Helper()
	must(t, operator.Stop(t.Context()))

	lose := func(namespace, object string) {
		kubectl(t, "patch", object, "--namespace", namespace, "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
		kubectl(t, "delete", object, "--namespace", namespace, "--wait=false")
	}

	for _, cluster := range []*sandbox.Cluster{east, west} {
		defer cluster.Site.FreezeWorks(vrgWork(app))()

		lose(cluster.Name, "manifestwork/"+vrgWork(app))
	}

	lose(app.Name, "drpc/"+app.Name)
	must(t, hub.Create(t.Context(), backup))
	must(t, operator.Restart(t.Context()))
	awaitProgression(t, app, ramen.ProgressionActionPaused)
}

// transportChange leaves west's secrets with both carriers: the Policies, and works that its agent has not applied.
func transportChange(t *testing.T) func(*testing.T) {
	before := secrets(t, west, sandbox.RamenNamespace)
	must(t, same(len(before), 2))

	thaw := west.Site.FreezeWorks(sandbox.RamenNamespace)

	operator.Args = append(operator.Args, "--secret-transport=manifestwork")
	must(t, operator.Restart(t.Context()))

	return func(t *testing.T) {
		thaw()
		sandbox.Eventually(t, func() error {
			return same(kubectl(t, "get", "policies", "--namespace", sandbox.RamenNamespace, "--output=name"), "")
		})
		awaitCondition(t, west, "S3ProfilesDelivered", "Delivered")
		must(t, same(secrets(t, west, sandbox.RamenNamespace), before))
	}
}
