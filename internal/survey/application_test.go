package survey_test

import (
	"slices"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/survey"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

const east, west = upstream.East, upstream.West

type vrg = ramen.VolumeReplicationGroup

func offer(h *survey.Hub) *ramen.PeerClass { return &h.Policies[0].Status.Async.PeerClasses[0] }

func neverSynced(h *survey.Hub) {
	h.DRPCs[0].Status.LastGroupSyncTime = nil
	upstream.EditViewed(h, east, func(v *vrg) { v.Status.LastGroupSyncTime = nil })
}

func failView(h *survey.Hub, message string) {
	h.Views[west].Status.Conditions[0] = metav1.Condition{
		Type: view.ConditionProcessing, Status: metav1.ConditionFalse, Reason: view.ReasonReadFailed, Message: message,
	}
}

func loseStore(h *survey.Hub, site int) {
	h.DRClusters[site].Status.Conditions = []metav1.Condition{{Type: wire.ConditionS3Reachable, Status: metav1.ConditionFalse}}
}

func TestWhatDoesNotStopAFailover(t *testing.T) {
	for name, change := range map[string]func(*survey.Hub){
		"nothing wrong":      func(*survey.Hub) {},
		"a dead home":        func(h *survey.Hub) { upstream.Lose(h, east); loseStore(h, east) },
		"a lagging sync":     func(h *survey.Hub) { h.Time = h.Time.Add(time.Hour) },
		"an unfenced Metro":  func(h *survey.Hub) { upstream.MakeMetro(h); neverSynced(h) },
		"the home's work":    func(h *survey.Hub) { h.Works = h.Works[1:] },
		"a richer scheme":    func(h *survey.Hub) { offer(h).Grouping, offer(h).GroupReplicationID = true, "group" },
		"clusters reordered": func(h *survey.Hub) { slices.Reverse(offer(h).StorageID) },
		"a stuck relocation": func(h *survey.Hub) {
			h.DRPCs[0].Spec.Action, h.DRPCs[0].Spec.PreferredCluster = ramen.ActionRelocate, "west"
			upstream.EditOrdered(h, east, func(v *vrg) { v.Spec.ReplicationState = ramen.Secondary })
		},
		"no PVCs, so no sync and no class in use": func(h *survey.Hub) {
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
		want   survey.Reason
		change func(*survey.Hub)
	}{
		{survey.Disabling, func(h *survey.Hub) { h.DRPCs[0].DeletionTimestamp = new(metav1.Now()) }},
		{survey.PolicyMissing, func(h *survey.Hub) { h.Policies = nil }},
		{survey.NotDeployed, func(h *survey.Hub) { h.Works, h.Views, h.DRPCs[0].Annotations = nil, nil, nil }},
		{survey.FailoverUnderWay, func(h *survey.Hub) { h.DRPCs[0].Spec.Action = ramen.ActionFailover }},
		{survey.TargetRetired, func(h *survey.Hub) { h.DRClusters = h.DRClusters[:west] }},
		{survey.TargetUnavailable, func(h *survey.Hub) { upstream.Lose(h, west) }},
		{survey.TargetFenced, func(h *survey.Hub) { h.DRClusters[west].Spec.ClusterFence = ramen.ClusterFenceStateManuallyFenced }},
		{survey.WorkRefused, func(h *survey.Hub) {
			applied := &h.Works[west].Status.Conditions[0]
			applied.Status, applied.Message = metav1.ConditionFalse, "denied"
		}},
		{survey.WorkRefused, func(h *survey.Hub) {
			h.Works[west].Spec.Workload.Manifests[0].Raw = []byte(
				`{"apiVersion":"ramendr.openshift.io/v1alpha1","kind":"VolumeReplicationGroup","spec":7}`)
		}},
		{survey.TargetUnknown, func(h *survey.Hub) { failView(h, "timed out") }},
		{survey.TargetUnknown, func(h *survey.Hub) { h.Views = h.Views[:west] }},
		{survey.TargetNotReady, func(h *survey.Hub) { failView(h, `"shop" not found`) }},
		{survey.TargetNotReady, func(h *survey.Hub) { upstream.EditViewed(h, west, func(v *vrg) { v.Generation++ }) }},
		{survey.StaleIdentifiers, func(h *survey.Hub) { offer(h).ReplicationID = "another" }},
		{survey.StaleIdentifiers, func(h *survey.Hub) { offer(h).ReplicationID = "" }},
		{survey.StaleIdentifiers, func(h *survey.Hub) { offer(h).StorageID[1] = "another"; upstream.Lose(h, east) }},
		{survey.ClassNotOffered, func(h *survey.Hub) { offer(h).StorageClassName = "another" }},
		{survey.SchemeMismatch, func(h *survey.Hub) {
			upstream.EditOrdered(h, west, func(v *vrg) { v.Spec.Async.PeerClasses[0].ReplicationID = "" })
		}},
		{survey.PVCUnprotected, func(h *survey.Hub) {
			upstream.EditViewed(h, east, func(v *vrg) { v.Status.ProtectedPVCs[0].Conditions[0].Reason = wire.ReasonPeerClassNotFound })
		}},
		{survey.NeverSynced, neverSynced},
		{survey.NoStoreReachable, func(h *survey.Hub) { loseStore(h, east); loseStore(h, west) }},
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

	if survey.Arrived(drpc) || !survey.UnderWay(drpc, ramen.ActionFailover) {
		t.Error("it is still placed on east")
	}

	drpc.Annotations[wire.AnnotationLastCluster] = "west"
	if !survey.Arrived(drpc) || survey.UnderWay(drpc, ramen.ActionFailover) {
		t.Error("it is placed on west, and available")
	}

	if drpc.Generation++; survey.Arrived(drpc) {
		t.Error("the hub has not seen this generation")
	}
}
