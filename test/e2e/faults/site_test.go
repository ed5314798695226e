package faults

import (
	"context"
	"fmt"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

// drpcs checks each application's DRPC.
func (t *trial) drpcs(holds func(*ramen.DRPlacementControl) bool) func() error {
	return func() error {
		return t.each(func(app sandbox.App) error {
			drpc := app.DRPC()
			if err := sb.Hub.Get(t.Context(), app.Key(), drpc); err != nil || holds(drpc) {
				return err
			}

			return fmt.Errorf("it is %s, %s: %v", drpc.Status.Phase, drpc.Status.Progression, drpc.Status.Conditions)
		})
	}
}

func failedOver(drpc *ramen.DRPlacementControl) bool {
	return drpc.Status.Phase == ramen.FailedOver && meta.IsStatusConditionTrue(drpc.Status.Conditions, ramen.ConditionAvailable)
}

// cutOff takes a site and its store away, and returns what brings them back.
func (t *trial) cutOff(cluster *sandbox.Cluster) (restore func()) {
	t.Helper()

	restore = func() { sandbox.Must(t, cluster.Restore(context.WithoutCancel(t.Context()))) }
	t.Cleanup(restore)
	sandbox.Must(t, cluster.CutOff(t.Context()))

	return restore
}

func TestASiteIsCutOffAndComesBack(t *testing.T) {
	trials(t, func(t *trial) {
		t.play(t.deploy())

		restore, failover := t.cutOff(t.home), t.move(ramen.ActionFailover)
		failover.begin()
		t.await(t.drpcs(failedOver))
		t.awaitQuiet()
		sandbox.Must(t, t.each(t.hasData))
		// The dead site's views still show what they last saw, and nothing may be concluded from them.
		sandbox.Must(t, t.drpcs(func(drpc *ramen.DRPlacementControl) bool {
			return !meta.IsStatusConditionTrue(drpc.Status.Conditions, ramen.ConditionPeerReady)
		})())
		restore()
		t.finish(failover)

		// Either site goes at a random point of the next steps, and returns once drlatch has done all it can.
		for _, s := range []step{t.move(ramen.ActionRelocate), t.disable()} {
			victim, cut := sb.Clusters[t.random.IntN(2)], make(chan error, 1)
			t.Cleanup(func() { sandbox.Must(t, victim.Restore(context.WithoutCancel(t.Context()))) })
			t.interrupt(s, func() { cut <- victim.CutOff(t.Context()) })
			sandbox.Must(t, <-cut)
			t.awaitQuiet()
			sandbox.Must(t, victim.Restore(t.Context()))
			t.finish(s)
		}
	})
}

func TestAHungStoreIsReportedAndDelaysNoFailover(t *testing.T) {
	trials(t, func(t *trial) {
		t.play(t.deploy(), t.move(ramen.ActionFailover))
		west.S3.Hang()

		thaw := func() { sandbox.Must(t, west.S3.Restore(context.WithoutCancel(t.Context()))) }
		t.Cleanup(thaw)

		failover := t.move(ramen.ActionFailover)
		failover.begin()
		t.await(t.drpcs(func(drpc *ramen.DRPlacementControl) bool {
			return failedOver(drpc) && drpc.Status.ObservedGeneration == drpc.Generation
		}))
		t.await(func() error { return t.storeIs(west, metav1.ConditionFalse, wire.ReasonStoreTimeout) })

		thaw()
		t.await(func() error { return t.storeIs(west, metav1.ConditionTrue, wire.ReasonStoreReachable) })
		t.finish(failover)
		t.play(t.disable())
	})
}

func (t *trial) storeIs(cluster *sandbox.Cluster, status metav1.ConditionStatus, reason string) error {
	var drcluster ramen.DRCluster
	if err := sb.Hub.Get(t.Context(), client.ObjectKey{Name: cluster.Name}, &drcluster); err != nil {
		return err
	}

	c := meta.FindStatusCondition(drcluster.Status.Conditions, wire.ConditionS3Reachable)
	if c == nil || c.Status != status || c.Reason != reason {
		return fmt.Errorf("the store of %s is reported as %v, want %s", cluster.Name, c, reason)
	}

	return nil
}
