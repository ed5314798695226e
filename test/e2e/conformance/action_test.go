package conformance_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
	"github.com/drlatch/drlatch/test/standin/volumes"
)

func (all scenarios) addActions() {
	all.forEachKind("relocate and disable", func(s *scenario, k kind) {
		a := s.protect(k, east)
		a.relocate(west)
		a.settleOn(west)
		a.disable(west)
	})
	all.forEachKind("a dry run, ended and then made real", func(s *scenario, k kind) {
		a := s.protect(k, east)
		if a.lacksDryRun(west) {
			a.withdrawRefusedDryRun()

			return
		}

		a.startDryRun()
		a.edit(`{"spec":{"action":null,"failoverCluster":null,"dryRun":false}}`)
		a.settleOn(east)
		a.startDryRun()
		a.failOver(west)
		a.settleOn(west)
	})
	all.forEachKind("a PVC on a new class", func(s *scenario, k kind) {
		k.captureInterval = shortCaptureInterval
		a := s.protect(k, east)
		a.claims["logs"] = addLateClass(s)
		a.deploy(east)
		a.settleOn(east)
		a.awaitNextCapture(east)
		a.relocate(west)
		a.settleOn(west)
	})
	all.forEachKind("failing over again before the reverse sync", func(s *scenario, k kind) {
		a := s.protect(k, east)
		resume := a.stall()
		a.failOver(west)
		a.awaitWorkload(west)
		a.failOver(east)
		a.letTheHubAct()
		resume()
		a.settleByAdvice()
	})
	all["relocating back from a failover that found no copy"] = func(s *scenario) {
		a := s.protect(volSync, east)
		a.allow(volumes.PeerCopy)
		resume := a.stall()
		a.loseImage(west)
		a.failOver(west)
		a.await("the failover to hold", func() error {
			if !lastResort.MatchString(a.advice()) {
				return errors.New("the DRPC does not offer to accept the loss")
			}

			return nil
		})
		a.relocate(east)
		resume()
		a.settleOn(east)
	}

	for _, k := range []kind{volSync, mixed} {
		all["a failover before a new PVC's first sync/"+k.name] = func(s *scenario) { s.protect(k, east).failOverWithANewPVC() }
	}

	all["a failover to a cluster that has another PVC of the same name"] = func(s *scenario) {
		a := s.protect(native, east)
		stray := standin.Claim(a.namespace, "data", sandbox.NativeClass)
		stray.Labels = nil

		must(a, west.Create(a.Context(), stray))
		a.await("the PVC to be bound", func() error {
			err := west.Get(a.Context(), client.ObjectKeyFromObject(stray), stray)
			if stray.Status.Phase != corev1.ClaimBound {
				return errors.Join(err, errors.New("it is pending"))
			}

			return err
		})
		a.failOver(west)
		a.awaitMessage("its VRG is not ClusterDataReady: Failed to restore PVs/PVCs")
		must(a, west.Delete(a.Context(), stray))
		a.settleOn(west)
	}
	all["a failover to a cluster whose last restore was interrupted"] = func(s *scenario) {
		a := s.protect(discovered, east)
		a.interruptRestoreOnWest()
		a.failOver(west)
		a.settleByAdvice(a.letTheScheduleRun)
	}
	all["a failover back to a cluster whose PVC is slow to go"] = func(s *scenario) {
		a := s.protect(native, east)
		patchPVC := func(patch string) { a.shell(east, "kubectl patch pvc data -n "+a.namespace+" -p '"+patch+"'") }

		patchPVC(`{"metadata":{"finalizers":["test.drlatch.io/hold"]}}`)

		resume := a.relocateUntil(syncing, west)
		a.failOver(east)
		resume()
		a.await("Ramen to let go of the PVC", func() error {
			pvc := standin.Claim(a.namespace, "data", "")
			if err := east.Get(a.Context(), client.ObjectKeyFromObject(pvc), pvc); err != nil || len(pvc.Finalizers) > 1 {
				return errors.Join(err, errors.New("it has another finalizer"))
			}

			return nil
		})
		a.letTheHubAct()
		// Ramen reports a secondary for a moment as it lets go. If the hub has seen that, it is the restore that waits.
		a.awaitMessage("Waiting for a secondary VRG on east: its VRG is not DataReady",
			"Waiting for the volumes to be restored on east: its VRG is not ClusterDataReady: Failed to restore PVs/PVCs")
		patchPVC(`{"metadata":{"$deleteFromPrimitiveList/finalizers":["test.drlatch.io/hold"]}}`)
		a.settleOn(east)
	}
}

// interruptRestoreOnWest fails over to west and back, so that Velero's Restore there completes only after the demotion.
func (a *app) interruptRestoreOnWest() {
	a.Helper()

	restore := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "velero.io/v1", Kind: "Restore"},
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.VeleroNamespace, Name: a.key.Namespace + "--" + a.key.Name + "--0"},
	}
	resume := west.Site.FreezeStorage(a.key.Name)

	a.failOver(west)
	a.await("the Restore", func() error { return west.Get(a.Context(), client.ObjectKeyFromObject(restore), restore) })
	a.failOver(east)
	a.await("west to step down", func() error {
		a.letTheScheduleRun()

		vrg, err := a.liveVRG(west)
		if vrg.Status.State != ramen.SecondaryState {
			return errors.Join(err, errors.New("it has not"))
		}

		return err
	})

	// The user may have followed the DRPC's advice already.
	complete := client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Completed"}}`))
	must(a, client.IgnoreNotFound(west.Patch(a.Context(), restore, complete)))
	resume()
	a.settleOn(east)
}

// failOverWithANewPVC expects the workload to start on west, although its last PVC has a destination there and no sync.
func (a *app) failOverWithANewPVC() {
	a.Helper()

	resume := a.stall()
	sb.Volumes.Forget(a.namespace, "cache")
	a.claims["cache"] = sandbox.VolSyncClass
	a.deploy(east)
	a.await("the PVC's destination", func() error {
		return west.Get(a.Context(), client.ObjectKey{Namespace: a.namespace, Name: "cache"}, &corev1.PersistentVolumeClaim{})
	})
	a.failOver(west)
	a.awaitWorkload(west)
	resume()
	a.settleOn(west)
}

// loseImage deletes the destination of the PVC "uploads". Ramen makes another, which no sync has reached.
func (a *app) loseImage(on *sandbox.Cluster) {
	a.Helper()
	a.shell(on, "kubectl delete replicationdestination uploads -n "+a.namespace)
}

// addLateClass adds a class that no application's VRG knew when it was protected.
func addLateClass(s *scenario) string {
	s.Helper()

	const class = "late"
	must(s, sandbox.AddStorage(s.Context(), sandbox.VolSyncStorage(class), east, west))

	return class
}

func (a *app) startDryRun() {
	a.Helper()
	a.allow(volumes.TestCopy)
	a.edit(`{"spec":{"action":"Failover","failoverCluster":"west","dryRun":true}}`)
	a.awaitProgression(ramen.ProgressionTestingFailover)
	a.awaitWorkload(west)
	a.awaitWorkload(east)
}

func (a *app) lacksDryRun(on *sandbox.Cluster) bool {
	a.Helper()

	var cluster ramen.DRCluster
	must(a, sb.Hub.Get(a.Context(), client.ObjectKey{Name: on.Name}, &cluster))

	return feature.Of(&cluster).Lacks(feature.DryRun)
}

// withdrawRefusedDryRun allows no test copy, so the storage's audit fails if an older operator promotes one.
func (a *app) withdrawRefusedDryRun() {
	a.Helper()
	a.edit(`{"spec":{"action":"Failover","failoverCluster":"west","dryRun":true}}`)
	a.followAdvice()
	a.settleOn(east)
}

// disable deletes the DRPC as the runbook says, and expects the workload to run on with its data.
func (a *app) disable(on *sandbox.Cluster) {
	a.Helper()
	a.allow(volumes.PeerCopy)
	a.edit(`{"metadata":{"annotations":{%q:"true"}}}`, drpcAnnotation+"do-not-delete-pvc")
	must(a, sb.Hub.Delete(a.Context(), a.edited))
	a.await("the DRPC and its VRGs to go", func() error {
		for _, cluster := range []*sandbox.Cluster{east, west} {
			if _, err := a.liveVRG(cluster); !apierrors.IsNotFound(err) {
				return errors.Join(err, fmt.Errorf("the VRG on %s is there", cluster.Name))
			}
		}

		if err := cached[sb.Hub].Get(a.Context(), a.key, &ramen.DRPlacementControl{}); !apierrors.IsNotFound(err) {
			return errors.Join(err, errors.New("the DRPC is there"))
		}

		return nil
	})
	a.requireLiveClaims(on)

	if running := sb.Volumes.Running(a.namespace, on.Name); !slices.Equal(running, a.claimNames()) {
		a.Errorf("the workload writes to %q, want %q", running, a.claimNames())
	}
}

// requireLiveClaims fails if a PVC is terminating, which a running pod would hide.
func (a *app) requireLiveClaims(on *sandbox.Cluster) {
	a.Helper()

	for name := range a.claims {
		var pvc corev1.PersistentVolumeClaim
		must(a, on.Get(a.Context(), client.ObjectKey{Namespace: a.namespace, Name: name}, &pvc))

		if pvc.DeletionTimestamp != nil {
			a.Fatalf("PVC %s on %s is being deleted", name, on.Name)
		}
	}
}

const shortCaptureInterval = 10 * time.Second

// awaitNextCapture waits until Ramen has stored a discovered application's objects as they are now.
func (a *app) awaitNextCapture(on *sandbox.Cluster) {
	a.Helper()

	now := time.Now()

	a.await("the next capture", func() error {
		vrg, err := a.liveVRG(on)
		if last := vrg.Status.KubeObjectProtection.CaptureToRecoverFrom; a.discovered && (last == nil || last.StartTime.Time.Before(now)) {
			return errors.Join(err, errors.New("there is none yet"))
		}

		return err
	})
}
