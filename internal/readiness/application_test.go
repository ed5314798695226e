package readiness_test

import (
	"slices"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

const east, west = upstream.East, upstream.West

type vrg = ramen.VolumeReplicationGroup

func offer(h *readiness.Hub) *ramen.PeerClass { return &h.Policies[0].Status.Async.PeerClasses[0] }

func neverSynced(h *readiness.Hub) {
	h.DRPCs[0].Status.LastGroupSyncTime = nil
	upstream.EditViewed(h, east, func(v *vrg) { v.Status.LastGroupSyncTime = nil })
}

func failView(h *readiness.Hub, message string) {
	h.Views[west].Status.Conditions[0] = metav1.Condition{
		Type: view.ConditionProcessing, Status: metav1.ConditionFalse, Reason: view.ReasonReadFailed, Message: message,
	}
}

func loseStore(h *readiness.Hub, site int) {
	h.DRClusters[site].Status.Conditions = []metav1.Condition{{Type: wire.ConditionS3Reachable, Status: metav1.ConditionFalse}}
}

func TestWhatDoesNotStopAFailover(t *testing.T) {
	for name, change := range map[string]func(*readiness.Hub){
		"nothing wrong":     func(*readiness.Hub) {},
		"a dead home":       func(h *readiness.Hub) { upstream.Lose(h, east); loseStore(h, east) },
		"a lagging sync":    func(h *readiness.Hub) { h.Time = h.Time.Add(time.Hour) },
		"an unfenced Metro": func(h *readiness.Hub) { upstream.MakeMetro(h); neverSynced(h) },
		"the home's work":   func(h *readiness.Hub) { h.Works = h.Works[1:] },
		"a fence, which Regional storage ignores": func(h *readiness.Hub) {
			h.DRClusters[west].Spec.ClusterFence = ramen.ClusterFenceStateManuallyFenced
		},
		"a richer scheme":    func(h *readiness.Hub) { offer(h).Grouping, offer(h).GroupReplicationID = true, "group" },
		"clusters reordered": func(h *readiness.Hub) { slices.Reverse(offer(h).StorageID) },
		"a stuck relocation": func(h *readiness.Hub) {
			h.DRPCs[0].Spec.Action, h.DRPCs[0].Spec.PreferredCluster = ramen.ActionRelocate, "west"
			upstream.EditOrdered(h, east, func(v *vrg) { v.Spec.ReplicationState = ramen.Secondary })
		},
		"no PVCs, so no sync and no class in use": func(h *readiness.Hub) {
			neverSynced(h)
			offer(h).ReplicationID = "another"
			upstream.EditViewed(h, east, func(v *vrg) { v.Status.ProtectedPVCs = nil })
		},
	} {
		hub := upstream.Hub("shop")
		change(hub)

		if app := hub.Applications()[0]; !app.CanFailOver || app.Home != "east" || app.Peer != "west" {
			t.Errorf("%s: from %q to %q, obstacles %v", name, app.Home, app.Peer, app.Obstacles)
		}
	}
}

func TestWhatStopsAFailover(t *testing.T) {
	for _, tc := range []struct {
		want   plan.Reason
		change func(*readiness.Hub)
	}{
		{plan.Disabling, func(h *readiness.Hub) { h.DRPCs[0].DeletionTimestamp = new(metav1.Now()) }},
		{plan.PolicyMissing, func(h *readiness.Hub) { h.Policies = nil }},
		{plan.NotDeployed, func(h *readiness.Hub) { h.Works, h.Views, h.DRPCs[0].Annotations = nil, nil, nil }},
		{readiness.FailoverUnderWay, func(h *readiness.Hub) { h.DRPCs[0].Spec.Action = ramen.ActionFailover }},
		{plan.TargetRetired, func(h *readiness.Hub) { h.DRClusters = h.DRClusters[:west]; upstream.Lose(h, west) }},
		{plan.TargetUnavailable, func(h *readiness.Hub) { upstream.Lose(h, west) }},
		{plan.TargetFenced, func(h *readiness.Hub) {
			upstream.MakeMetro(h)
			h.DRClusters[west].Spec.ClusterFence = ramen.ClusterFenceStateManuallyFenced
		}},
		{plan.PlacementUnusable, func(h *readiness.Hub) {
			h.PlacementsRead = true
			h.Placements = []clusterv1beta1.Placement{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}}}
		}},
		{plan.TargetFenced, func(h *readiness.Hub) {
			upstream.MakeMetro(h)
			h.DRClusters[west].Spec.ClusterFence = ramen.ClusterFenceStateUnfenced
			meta.FindStatusCondition(h.DRClusters[west].Status.Conditions, ramen.DRClusterConditionTypeFenced).Status = metav1.ConditionTrue
		}},
		{plan.WorkRefused, func(h *readiness.Hub) {
			applied := &h.Works[west].Status.Conditions[0]
			applied.Status, applied.Message = metav1.ConditionFalse, "denied"
		}},
		{plan.WorkRefused, func(h *readiness.Hub) {
			h.Works[west].Spec.Workload.Manifests[0].Raw = []byte(
				`{"apiVersion":"ramendr.openshift.io/v1alpha1","kind":"VolumeReplicationGroup","spec":7}`)
		}},
		{plan.TargetUnknown, func(h *readiness.Hub) { failView(h, "timed out") }},
		{plan.TargetUnknown, func(h *readiness.Hub) { h.Views = h.Views[:west] }},
		{plan.TargetNotReady, func(h *readiness.Hub) { failView(h, `"shop" not found`) }},
		{plan.TargetNotReady, func(h *readiness.Hub) { upstream.EditViewed(h, west, func(v *vrg) { v.Generation++ }) }},
		{readiness.StaleIdentifiers, func(h *readiness.Hub) { offer(h).ReplicationID = "another" }},
		{readiness.StaleIdentifiers, func(h *readiness.Hub) { offer(h).ReplicationID = "" }},
		{readiness.StaleIdentifiers, func(h *readiness.Hub) { offer(h).StorageID[1] = "another"; upstream.Lose(h, east) }},
		{readiness.ClassNotOffered, func(h *readiness.Hub) { offer(h).StorageClassName = "another" }},
		{readiness.SchemeMismatch, func(h *readiness.Hub) {
			upstream.EditOrdered(h, west, func(v *vrg) { v.Spec.Async.PeerClasses[0].ReplicationID = "" })
		}},
		{readiness.PVCUnprotected, func(h *readiness.Hub) {
			upstream.EditViewed(h, east, func(v *vrg) { v.Status.ProtectedPVCs[0].Conditions[0].Reason = wire.ReasonPeerClassNotFound })
		}},
		{readiness.NeverSynced, neverSynced},
		{readiness.NoStoreReachable, func(h *readiness.Hub) { loseStore(h, east); loseStore(h, west) }},
	} {
		hub := upstream.Hub("shop")
		tc.change(hub)

		if app := hub.Applications()[0]; app.CanFailOver || len(app.Obstacles) != 1 || app.Obstacles[0].Reason != tc.want {
			t.Errorf("want only %s, got %v", tc.want, app.Obstacles)
		}
	}
}

func TestADeadHomeStillShowsWhatWouldBeLost(t *testing.T) {
	hub := upstream.Hub("shop")
	hub.DRPCs[0].Status.LastGroupSyncTime = new(metav1.NewTime(hub.Time.Add(-time.Hour)))
	upstream.Lose(hub, east)

	app := hub.Applications()[0]
	if app.SyncAge != upstream.SyncAge || len(app.PVCs) != 1 || app.Sites[east].View != "Unknown" || app.Sites[east].State != "" {
		t.Errorf("got age %v, PVCs %v, site %+v", app.SyncAge, app.PVCs, app.Sites[east])
	}
}

func TestOfTwoPrimariesThePlacedOneIsHome(t *testing.T) {
	for _, placed := range []string{"east", "west"} {
		hub := upstream.Hub("shop")
		hub.DRPCs[0].Annotations[wire.AnnotationLastCluster] = placed
		upstream.EditOrdered(hub, west, func(v *vrg) { v.Spec.ReplicationState = ramen.Primary })

		if home := hub.Applications()[0].Home; home != placed {
			t.Errorf("home is %s, want %s", home, placed)
		}
	}
}

func TestAnEarlierFailoverIsNotTakenForThisOne(t *testing.T) {
	drpc := &upstream.Hub("shop").DRPCs[0]
	drpc.Spec.Action, drpc.Spec.FailoverCluster, drpc.Status.Phase = ramen.ActionFailover, "west", ramen.FailedOver

	if plan.Arrived(drpc) || !plan.UnderWay(drpc, ramen.ActionFailover) {
		t.Error("it is still placed on east")
	}

	drpc.Annotations[wire.AnnotationLastCluster] = "west"
	if !plan.Arrived(drpc) || plan.UnderWay(drpc, ramen.ActionFailover) {
		t.Error("it is placed on west, and available")
	}

	drpc.Generation++
	if plan.Arrived(drpc) {
		t.Error("the hub has not seen this generation")
	}
}
