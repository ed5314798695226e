package readiness_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/ramenconfig"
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

func noPVCs(h *readiness.Hub) {
	neverSynced(h)
	upstream.EditViewed(h, east, func(v *vrg) { v.Status.ProtectedPVCs = nil })
}

func onlyObjects(h *readiness.Hub) {
	noPVCs(h)
	upstream.EditOrdered(h, east, func(v *vrg) { v.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{} })
	upstream.EditViewed(h, east, func(v *vrg) { v.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{} })
}

const missingClass = "failed to get the storageclass with name block"

func stall(h *readiness.Hub) {
	upstream.EditViewed(h, east, func(v *vrg) {
		ready := meta.FindStatusCondition(v.Status.Conditions, wire.ConditionDataReady)
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, wire.ReasonError, missingClass
	})
}

func neverApplied(h *readiness.Hub, site int) {
	h.Works[site].Status.Conditions = nil
	failView(h, site, `"shop" not found`)
}

func lease(h *readiness.Hub, holder string, age time.Duration) {
	h.LeasesRead, h.Leases = true, []coordinationv1.Lease{{Spec: coordinationv1.LeaseSpec{
		HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(h.Time.Add(-age))),
	}}}
}

func failView(h *readiness.Hub, site int, message string) {
	h.Views[site].Status.Conditions[0] = metav1.Condition{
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
		"a misspelt kind of placement, which Ramen's hub never reads": func(h *readiness.Hub) {
			h.DRPCs[0].Spec.PlacementRef.Kind, h.PlacementsRead = "placement", true
			h.Placements = []clusterv1beta1.Placement{{ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "shop", Annotations: map[string]string{wire.AnnotationSchedulingDisabled: wire.True},
			}}}
		},
		"a lease that is held": func(h *readiness.Hub) { lease(h, "a-pod", time.Second) },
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
		{plan.TargetUnknown, func(h *readiness.Hub) { failView(h, west, "timed out") }},
		{plan.TargetUnknown, func(h *readiness.Hub) { h.Views = h.Views[:west] }},
		{plan.TargetNotReady, func(h *readiness.Hub) { failView(h, west, `"shop" not found`) }},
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
		{readiness.NoPVCs, noPVCs},
		{readiness.NoPVCs, func(h *readiness.Hub) { noPVCs(h); upstream.Lose(h, east) }},
		{readiness.NoPVCs, func(h *readiness.Hub) { noPVCs(h); upstream.MakeMetro(h) }},
		{readiness.NoPVCs, func(h *readiness.Hub) {
			onlyObjects(h)
			h.DRPCs[0].Spec.PVCSelector.MatchLabels = map[string]string{"app": "shpo"}
		}},
		{readiness.PrimaryMissing, func(h *readiness.Hub) { failView(h, east, `"shop" not found`) }},
		{readiness.PrimaryMissing, func(h *readiness.Hub) {
			upstream.EditViewed(h, east, func(v *vrg) { v.DeletionTimestamp = new(metav1.Now()) })
		}},
		{readiness.WorkNotApplied, func(h *readiness.Hub) { neverApplied(h, east) }},
		{readiness.WorkNotApplied, func(h *readiness.Hub) { neverApplied(h, west) }},
		{readiness.NotProtected, func(h *readiness.Hub) { noPVCs(h); stall(h) }},
		{readiness.NotProtected, func(h *readiness.Hub) { neverSynced(h); stall(h) }},
		{readiness.NotProtected, func(h *readiness.Hub) {
			upstream.MakeMetro(h)
			upstream.EditViewed(h, east, func(v *vrg) { v.Status = ramen.VolumeReplicationGroupStatus{} })
		}},
		{readiness.NoDestination, func(h *readiness.Hub) {
			upstream.EditViewed(h, east, func(v *vrg) { v.Status.ProtectedPVCs[0].ProtectedByVolSync = true })
			upstream.Lose(h, east)
			h.DRPCs[0].Annotations[wire.AnnotationVolumes] = `{"native":["shop/older"]}`
		}},
		{readiness.NoHubOperator, func(h *readiness.Hub) { lease(h, "", time.Second) }},
		{readiness.NoHubOperator, func(h *readiness.Hub) { lease(h, "a-pod", time.Minute) }},
		{readiness.NoStoreReachable, func(h *readiness.Hub) { loseStore(h, east); loseStore(h, west) }},
	} {
		hub := upstream.Hub("shop")
		tc.change(hub)

		if app := hub.Applications()[0]; app.CanFailOver || len(app.Obstacles) != 1 || app.Obstacles[0].Reason != tc.want {
			t.Errorf("want only %s, got %v", tc.want, app.Obstacles)
		}
	}
}

func TestAYesComesWithItsRisk(t *testing.T) {
	for want, tc := range map[string]struct {
		change func(*readiness.Hub)
		faulty bool
	}{
		missingClass:               {stall, true},
		"only its Kubernetes":      {onlyObjects, false},
		"west has not applied":     {func(h *readiness.Hub) { h.Works[west].Generation++ }, false},
		"none may be running":      {func(h *readiness.Hub) { h.LeasesRead = true }, false},
		"its view failed: timeout": {func(h *readiness.Hub) { failView(h, east, "timeout") }, false},
		"a test failover runs":     {func(h *readiness.Hub) { h.DRPCs[0].Status.Progression = ramen.ProgressionTestingFailover }, false},
		"only S3 lists": {func(h *readiness.Hub) {
			upstream.Lose(h, east)
			h.Works, h.Views = h.Works[west:], h.Views[west:]
		}, false},
		"as Ramen's hub says": {func(h *readiness.Hub) {
			protected := meta.FindStatusCondition(h.DRPCs[0].Status.Conditions, ramen.ConditionProtected)
			protected.Status, protected.Message = metav1.ConditionFalse, "as Ramen's hub says"
		}, true},
	} {
		hub := upstream.Hub("shop")
		tc.change(hub)

		app := hub.Applications()[0]
		if !app.CanFailOver || len(app.Risks) != 1 || !strings.Contains(app.Risks[0].Message, want) || (app.Fault() != "") != tc.faulty {
			t.Errorf("%s: obstacles %v, risks %v, fault %q", want, app.Obstacles, app.Risks, app.Fault())
		}
	}

	if app := upstream.Hub("shop").Applications()[0]; len(app.Risks) > 0 || app.Fault() != "" || app.NeedsReprotect {
		t.Errorf("a sound application is %+v", app)
	}
}

func TestThePreviewOfATakeoverChecksTheSpecAsTheHubDoes(t *testing.T) {
	for want, change := range map[string]func(*readiness.Hub, *ramen.RamenConfig){
		"must list spec.protectedNamespaces": func(_ *readiness.Hub, config *ramen.RamenConfig) { config.RamenOpsNamespace = "shop" },
		"shop/db also starts after this DRPC": func(h *readiness.Hub, _ *ramen.RamenConfig) {
			db := h.DRPCs[0].DeepCopy()
			db.Name, db.Spec.PlacementRef.Name, db.Spec.PVCSelector.MatchLabels = "db", "db", map[string]string{"app": "db"}
			db.Annotations[wire.AnnotationAfter], h.DRPCs[0].Annotations[wire.AnnotationAfter] = "shop", "db"
			h.DRPCs = append(h.DRPCs, *db)
		},
		"already protected by DRPC ramen-ops/twin": func(h *readiness.Hub, _ *ramen.RamenConfig) {
			twin := h.DRPCs[0].DeepCopy()
			twin.Namespace, twin.Name, twin.Spec.ProtectedNamespaces = "ramen-ops", "twin", &[]string{"shop"}
			h.DRPCs = append(h.DRPCs, *twin)
		},
	} {
		hub, config := upstream.Hub("shop"), ramenconfig.Defaults()
		change(hub, config)

		next, err := hub.Select(readiness.Selection{Namespace: "shop", Name: "shop"})[0].Next(t.Context(), config)
		if said := fmt.Sprint(next.Status.Conditions); err != nil || !strings.Contains(said, want) {
			t.Errorf("%s: the hub would say %s (%v)", want, said, err)
		}
	}
}

func TestAWaitIsPutDownToItsCause(t *testing.T) {
	for want, change := range map[string]func(*readiness.Hub){
		"the target to restore its volumes":                    func(h *readiness.Hub) { h.Works[east].Generation++ },
		"the work agent: west has not applied work shop-shop-": func(h *readiness.Hub) { h.Works[west].Generation++ },
		"a hub operator, as none is running":                   func(h *readiness.Hub) { lease(h, "", 0) },
	} {
		hub := upstream.Hub("shop")
		drpc := &hub.DRPCs[0]
		drpc.Spec.Action, drpc.Spec.FailoverCluster = ramen.ActionFailover, "west"
		drpc.Status.Phase, drpc.Status.Progression = ramen.FailingOver, ramen.ProgressionWaitingForResourceRestore

		change(hub)

		if got := hub.Applications()[0].WaitingFor; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADRPCAloneGivesAYesOnlyWithoutDoubt(t *testing.T) {
	for condition, want := range map[metav1.Condition]bool{
		{Type: "Another", Status: metav1.ConditionFalse}:                                                             true,
		{Type: ramen.ConditionProtected, Status: metav1.ConditionUnknown}:                                            false,
		{Type: ramen.ConditionProtected, Status: metav1.ConditionTrue, Reason: wire.ReasonNoPVCs}:                    false,
		{Type: ramen.ConditionPeerReady, Status: metav1.ConditionFalse}:                                              false,
		{Type: ramen.ConditionAvailable, Status: metav1.ConditionFalse}:                                              false,
		{Type: wire.ConditionWorksApplied, Status: metav1.ConditionFalse}:                                            false,
		{Type: wire.ConditionPeerClassesCurrent, Status: metav1.ConditionFalse, Reason: wire.ReasonSchemeLatched}:    true,
		{Type: wire.ConditionPeerClassesCurrent, Status: metav1.ConditionFalse, Reason: wire.ReasonStaleIdentifiers}: false,
	} {
		hub := upstream.Hub("shop")
		status := &hub.DRPCs[0].Status
		status.ResourceConditions.ResourceMeta.ProtectedPVCs = []string{"data"}
		meta.SetStatusCondition(&status.Conditions, condition)

		if app := readiness.Reported(&hub.DRPCs[0], hub.Time); app.CanFailOver != want || app.Home != "east" {
			t.Errorf("%+v: home %q, obstacles %v", condition, app.Home, app.Obstacles)
		}
	}
}

func TestADeadHomeStillShowsWhatWouldBeLost(t *testing.T) {
	hub := upstream.Hub("shop")
	hub.DRPCs[0].Status.LastGroupSyncTime = new(metav1.NewTime(hub.Time.Add(-time.Hour)))
	upstream.Lose(hub, east)

	app := hub.Applications()[0]
	if app.SyncAge != upstream.SyncAge || len(app.PVCs) != 1 || app.Clusters[east].View != "Unknown" || app.Clusters[east].State != "" {
		t.Errorf("got age %v, PVCs %v, site %+v", app.SyncAge, app.PVCs, app.Clusters[east])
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
