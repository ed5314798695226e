package fleet_test

import (
	"errors"
	"fmt"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

const failOverToWest = `{"spec": {"action": "Failover", "failoverCluster": "west"}}`

// heldAt checks that a failover waits at a progression, with west not promoted.
func heldAt(app sandbox.App, progression ramen.ProgressionStatus) func() error {
	return func() error {
		drpc, vrg := app.DRPC(), &ramen.VolumeReplicationGroup{ObjectMeta: app.DRPC().ObjectMeta}
		err := errors.Join(reread(hub, drpc), reread(west, vrg))

		return errors.Join(err, equal(progression, drpc.Status.Progression), equal(ramen.Secondary, vrg.Spec.ReplicationState))
	}
}

func failedOver(app sandbox.App) func() error {
	return func() error {
		drpc := app.DRPC()
		if err := reread(hub, drpc); err != nil || drpc.Status.Phase != ramen.FailedOver {
			return errors.Join(err, fmt.Errorf("%s has not failed over: %+v", app.Name, drpc.Status))
		}

		return nil
	}
}

func TestMetroFailoverWaitsForTheFence(t *testing.T) {
	cluster := withMetro(t, "metro")
	app := protect(t, sandbox.App{Name: "metro", Class: "metro", Policy: "metro"})
	restore := cutOff(t, east)

	patch(t, app.DRPC(), failOverToWest)
	eventually(t, heldAt(app, ramen.ProgressionWaitForFencing))

	thaw := west.Site.FreezeStorage("")
	defer thaw()

	ask(t, cluster, "Fenced")
	eventually(t, has(cluster, "Fenced=False/Fencing"))
	stays(t, sandbox.DRPCController, app.DRPC(), heldAt(app, ramen.ProgressionWaitForFencing))
	thaw()
	eventually(t, failedOver(app))

	restore()
	ask(t, cluster, "Unfenced")
	must(t, sb.AwaitPhase(t.Context(), app, ramen.FailedOver))
}

func TestRegionalFailoverWaitsForAMaintenanceMode(t *testing.T) {
	storage := sandbox.NativeStorage("mirrored")
	storage.MaintenanceMode = true
	withPolicy(t, "regional", sandbox.Interval, storage)
	app := protect(t, sandbox.App{Name: "regional", Class: "mirrored"})
	restore := cutOff(t, east)

	thaw := west.Site.FreezeStorage("")
	defer thaw()

	patch(t, app.DRPC(), failOverToWest)

	mode := &ramen.MaintenanceMode{ObjectMeta: metav1.ObjectMeta{Name: storage.ReplicationID}}

	eventually(t, func() error { return reread(west, mode) })
	must(t, equal(ramen.MaintenanceModeSpec{
		StorageProvisioner: storage.Provisioner(), TargetID: storage.ReplicationID, Modes: []ramen.MMode{"Failover"},
	}, mode.Spec))
	eventually(t, heldAt(app, ramen.ProgressionWaitForStorageMaintenanceActivation))
	stays(t, sandbox.DRPCController, app.DRPC(), heldAt(app, ramen.ProgressionWaitForStorageMaintenanceActivation))
	thaw()
	eventually(t, failedOver(app))

	t.Log("The mode ends with the failover, while the old site is still dead.")
	eventually(t, gone(hub, workOn("west", mode.Name+"-mmode-mw")))

	cluster := drCluster("west")
	must(t, reread(hub, cluster))
	must(t, errors.Join(gone(west, mode)(), equal(0, len(cluster.Status.MaintenanceModes))))
	eventually(t, gone(hub, viewOn("west", mode.Name+"-mmode-mcv")))
	restore()
	must(t, sb.AwaitPhase(t.Context(), app, ramen.FailedOver))
}

func TestAStuckFailoverKeepsOnlyItsOwnMaintenanceMode(t *testing.T) {
	stuckStorage, quickStorage := sandbox.NativeStorage("stuck"), sandbox.NativeStorage("quick")
	stuckStorage.MaintenanceMode, quickStorage.MaintenanceMode = true, true
	policy := withPolicy(t, "two-modes", sandbox.Interval, stuckStorage)
	withStorage(t, quickStorage)
	eventually(t, offers(policy, "stuck", "quick"))
	stuck := protect(t, sandbox.App{Name: "stuck", Class: "stuck", Policy: policy.Name})
	quick := protect(t, sandbox.App{Name: "quick", Class: "quick", Policy: policy.Name})
	modeOf := func(storage standin.Storage) *ramen.MaintenanceMode {
		return &ramen.MaintenanceMode{ObjectMeta: metav1.ObjectMeta{Name: storage.ReplicationID}}
	}

	thaw := west.Site.FreezeStorage(stuckStorage.ReplicationID)
	defer thaw()

	patch(t, stuck.DRPC(), failOverToWest)
	eventually(t, heldAt(stuck, ramen.ProgressionWaitForStorageMaintenanceActivation))
	patch(t, quick.DRPC(), failOverToWest)
	eventually(t, failedOver(quick))
	eventually(t, gone(west, modeOf(quickStorage)))
	must(t, errors.Join(reread(west, modeOf(stuckStorage)), heldAt(stuck, ramen.ProgressionWaitForStorageMaintenanceActivation)()))

	thaw()
	must(t, errors.Join(sb.AwaitPhase(t.Context(), stuck, ramen.FailedOver), sb.AwaitPhase(t.Context(), quick, ramen.FailedOver)))
	eventually(t, gone(west, modeOf(stuckStorage)))
}
