// Package upstream is a stand-in for what Ramen's own hub operator leaves on a hub once its applications have settled.
// It runs nothing. None of its objects carries a condition or an annotation that only drlatch writes.
package upstream

import (
	"encoding/json"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/readiness"
)

// The clusters, by their place in Hub's lists. Every application runs on East.
const (
	East = iota
	West
)

// SyncAge is how long before Hub.Time every application last synced.
const SyncAge = 2 * time.Minute

var clusters = []string{East: "east", West: "west"}

// Hub returns a hub with the policy "regional", and an application of each name in a namespace of that name. Each has
// one PVC of the natively replicated class "block". The first application's VRG works and views are at East and West.
func Hub(names ...string) *readiness.Hub {
	hub := &readiness.Hub{Time: time.Now().Truncate(time.Second)}
	policy := ramen.DRPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "regional", UID: "uid-regional"},
		Spec:       ramen.DRPolicySpec{SchedulingInterval: "5m", DRClusters: clusters},
	}
	policy.Status.Conditions, policy.Status.Async.PeerClasses = met(hub, ramen.DRPolicyValidated), peerClasses()
	hub.Policies = append(hub.Policies, policy)

	for _, cluster := range clusters {
		hub.DRClusters = append(hub.DRClusters, ramen.DRCluster{
			ObjectMeta: metav1.ObjectMeta{Name: cluster},
			Spec:       ramen.DRClusterSpec{S3ProfileName: "s3-" + cluster},
			Status:     ramen.DRClusterStatus{Conditions: met(hub, ramen.DRClusterValidated)},
		})
		hub.ManagedClusters = append(hub.ManagedClusters, clusterv1.ManagedCluster{
			ObjectMeta: metav1.ObjectMeta{Name: cluster},
			Status:     clusterv1.ManagedClusterStatus{Conditions: met(hub, clusterv1.ManagedClusterConditionAvailable)},
		})
	}

	for _, name := range names {
		addApplication(hub, name)
	}

	return hub
}

func peerClasses() []ramen.PeerClass {
	return []ramen.PeerClass{{
		StorageClassName: "block", ReplicationID: "mirror", StorageID: []string{"a", "b"}, ClusterIDs: []string{"id-east", "id-west"},
	}}
}

func met(hub *readiness.Hub, types ...string) []metav1.Condition {
	conditions := make([]metav1.Condition, len(types))
	for i, name := range types {
		conditions[i] = metav1.Condition{
			Type: name, Status: metav1.ConditionTrue, Reason: "Success", ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(hub.Time),
		}
	}

	return conditions
}

func addApplication(hub *readiness.Hub, name string) {
	drpc := ramen.DRPlacementControl{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name, Name: name, Generation: 1, Annotations: map[string]string{wire.AnnotationLastCluster: clusters[East]},
		},
		Spec: ramen.DRPlacementControlSpec{
			PlacementRef:     corev1.ObjectReference{Kind: "Placement", Name: name},
			DRPolicyRef:      corev1.ObjectReference{Name: "regional"},
			PreferredCluster: clusters[East],
		},
		Status: ramen.DRPlacementControlStatus{
			Phase: ramen.Deployed, Progression: ramen.ProgressionCompleted, ObservedGeneration: 1,
			Conditions:        met(hub, ramen.ConditionAvailable, ramen.ConditionPeerReady, ramen.ConditionProtected),
			LastGroupSyncTime: new(metav1.NewTime(hub.Time.Add(-SyncAge))),
		},
	}
	hub.DRPCs = append(hub.DRPCs, drpc)

	addWork := func(cluster string, name wire.Name, object any) {
		work, err := ocm.NewWork(cluster, name.Plain, ocm.DRPCAnnotations(&drpc), object)
		utilruntime.Must(err)

		work.Generation, work.Status.Conditions = 1, met(hub, workv1.WorkApplied, workv1.WorkAvailable)
		hub.Works = append(hub.Works, *work)
	}
	for site, cluster := range clusters {
		vrg := newVRG(hub, &drpc, site)
		addWork(cluster, wire.VRGWorkName(name, name), vrg)

		viewed := ocm.NewView(cluster, wire.VRGViewName(name, name).Plain, ocm.DRPCAnnotations(&drpc),
			vrg.GroupVersionKind(), client.ObjectKeyFromObject(vrg))
		vrg.Generation = 1
		viewed.Status.Conditions, viewed.Status.Result = met(hub, view.ConditionProcessing), encode(vrg)
		hub.Views = append(hub.Views, *viewed)
	}

	for _, cluster := range clusters {
		addWork(cluster, wire.WorkName("ns", name, name), &corev1.Namespace{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		})
	}
}

func newVRG(hub *readiness.Hub, drpc *ramen.DRPlacementControl, site int) *ramen.VolumeReplicationGroup {
	vrg := &ramen.VolumeReplicationGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: wire.KindVRG},
		ObjectMeta: metav1.ObjectMeta{Namespace: drpc.Namespace, Name: drpc.Name},
		Spec: ramen.VolumeReplicationGroupSpec{
			ReplicationState: ramen.Secondary,
			S3Profiles:       []string{"s3-east", "s3-west"},
			Async:            &ramen.VRGAsyncSpec{SchedulingInterval: "5m", PeerClasses: peerClasses()},
		},
		Status: ramen.VolumeReplicationGroupStatus{
			State: ramen.SecondaryState, ObservedGeneration: 1,
			Conditions: met(hub, wire.ConditionDataReady, wire.ConditionDataProtected, wire.ConditionClusterDataReady,
				wire.ConditionClusterDataProtected, wire.ConditionNoClusterDataConflict),
		},
	}
	if site == East {
		vrg.Spec.ReplicationState, vrg.Status.State = ramen.Primary, ramen.PrimaryState
		vrg.Status.LastGroupSyncTime = drpc.Status.LastGroupSyncTime
		vrg.Status.ProtectedPVCs = []ramen.ProtectedPVC{{
			Namespace: drpc.Namespace, Name: "data", StorageClassName: new("block"),
			Conditions: met(hub, wire.ConditionDataReady, wire.ConditionDataProtected, wire.ConditionClusterDataProtected),
		}}
	}

	return vrg
}

// EditOrdered changes the first application's VRG in a site's work.
func EditOrdered(hub *readiness.Hub, site int, edit func(*ramen.VolumeReplicationGroup)) {
	editRaw(&hub.Works[site].Spec.Workload.Manifests[0].RawExtension, edit)
}

// EditViewed changes the first application's VRG in a site's view.
func EditViewed(hub *readiness.Hub, site int, edit func(*ramen.VolumeReplicationGroup)) {
	editRaw(&hub.Views[site].Status.Result, edit)
}

// Lose makes a site unavailable. Its views keep their last answers.
func Lose(hub *readiness.Hub, site int) {
	hub.ManagedClusters[site].Status.Conditions[0].Status = metav1.ConditionUnknown
}

// MakeMetro turns the policy and the first application synchronous.
func MakeMetro(hub *readiness.Hub) {
	classes := []ramen.PeerClass{{StorageClassName: "block", StorageID: []string{"shared"}}}
	policy := &hub.Policies[0]

	policy.Spec.SchedulingInterval, policy.Status.Async.PeerClasses, policy.Status.Sync.PeerClasses = "0m", nil, classes
	for site := range clusters {
		status := &hub.DRClusters[site].Status
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: ramen.DRClusterConditionTypeFenced, Status: metav1.ConditionFalse, Reason: "Clean",
			ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(hub.Time),
		})

		EditOrdered(hub, site, func(vrg *ramen.VolumeReplicationGroup) {
			vrg.Spec.Async, vrg.Spec.Sync = nil, &ramen.VRGSyncSpec{PeerClasses: classes}
		})
	}
}

func editRaw(raw *runtime.RawExtension, edit func(*ramen.VolumeReplicationGroup)) {
	var vrg ramen.VolumeReplicationGroup
	utilruntime.Must(json.Unmarshal(raw.Raw, &vrg))
	edit(&vrg)
	*raw = encode(&vrg)
}

func encode(vrg *ramen.VolumeReplicationGroup) runtime.RawExtension {
	raw, err := json.Marshal(vrg)
	utilruntime.Must(err)

	return runtime.RawExtension{Raw: raw}
}
