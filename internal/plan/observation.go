package plan

import (
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/conditions"
)

// Observation is all that is known about one DRPC. Next changes none of it.
type Observation struct {
	Now  time.Time
	DRPC *ramen.DRPlacementControl
	// Namespace is the VRGs' namespace.
	Namespace string
	// Policy is nil if it is missing or of no use.
	Policy *ramen.DRPolicy
	// Config holds Ramen's defaults if it cannot be read. Assess needs none.
	Config *ramen.RamenConfig
	// Clusters are the policy's two clusters. Without a policy, they are those where the DRPC has a work.
	Clusters   []ClusterState
	Placement  Placement
	S3VRG      S3VRG
	VolSyncKey KeyState
	// Group holds the other DRPCs of the same global replication group.
	Group []*ramen.DRPlacementControl
	Tiers Tiers

	// BlockedReason says why the DRPC cannot be acted on. Its VRGs are still adopted, and it can still be deleted.
	BlockedReason string
	// SpecError says why the spec must not reach a VRG. An application that is protected already can still be moved.
	SpecError string

	RefreshIdentifiers bool
}

// VRGRef names the DRPC's VRG on either cluster.
func (o *Observation) VRGRef() Ref {
	return Ref{VRGKind, types.NamespacedName{Namespace: o.Namespace, Name: o.DRPC.Name}}
}

// ClusterState is one cluster's part in a DRPC.
type ClusterState struct {
	Name string
	// DRCluster is nil if there is none.
	DRCluster *ramen.DRCluster
	Available bool
	Fence     conditions.Fence

	// DesiredVRG is the VRG in the work, or nil if there is no work.
	DesiredVRG   *ramen.VolumeReplicationGroup
	WorkDeleting bool
	// ApplyError is the cluster's words for why it did not apply one of the DRPC's works.
	ApplyError string
	// AsksFeedback is whether the work has feedback rules. FeedbackVRG is the few fields that they have brought, or nil.
	AsksFeedback bool
	FeedbackVRG  *ramen.VolumeReplicationGroup

	Presence view.Presence
	// ObservedVRG is set if Presence is Present.
	ObservedVRG *ramen.VolumeReplicationGroup
	// StaleVRG is the old result of a view that is Unknown. It proves nothing, but it names the storage.
	StaleVRG *ramen.VolumeReplicationGroup
	// ViewError is why the view is Unknown, if it was answered.
	ViewError string
	// ViewPending is true while a new view has had no time to be answered.
	ViewPending bool

	// ViewUID tells a view that was opened again from the one before it.
	ViewUID types.UID

	// PVCs, Auxiliaries and Workloads hold the answers to Plan.Views. A PVC that is known to be absent is nil, and one that is
	// unknown has no key.
	PVCs        map[types.NamespacedName]*corev1.PersistentVolumeClaim
	Auxiliaries map[Ref]*Auxiliary
	Workloads   map[Ref]*Workload
	// Restore and Destination are nil if there is no such view.
	Restore     *RestoreView
	Destination *DestinationView

	AuxiliaryWorks []AuxiliaryWork
}

// AuxiliaryWork is a work that delivers a namespace or a recipe, which must outlive the work.
type AuxiliaryWork struct {
	Name   string
	Object *Auxiliary
	// Marked is false for a work that Ramen's own hub left without its DRPC's name.
	Marked   bool
	Orphans  bool
	Applied  bool
	Deleting bool
}

// KeyState is how far VolSync's pre-shared key has got on its way to the clusters, or back.
type KeyState int

// The states of a key.
const (
	NoKey KeyState = iota
	// KeyIncomplete is a key whose delivery or removal needs more writes.
	KeyIncomplete
	KeyDelivered
	// KeyGoing is a key whose works have been deleted, and are not gone yet.
	KeyGoing
)

// Placement is the state of the DRPC's Placement or PlacementRule.
type Placement struct {
	Decision
	// Undecided is true while there is no PlacementDecision, as on a recovered hub. An empty decision removes the workload,
	// and a missing one does not.
	Undecided bool
	// Retains is false for a PlacementRule, which cannot hold a retained decision.
	Retains bool
	// Gone is true if no decision can be written: the placement is missing, is another DRPC's, or is Deleting.
	Gone     bool
	Deleting bool
}

// Decision says where the workload is deployed.
type Decision struct {
	Current string
	// Retained is the old cluster, which keeps the workload and its PVCs until its VRG knows that it is secondary.
	Retained string
}

// S3VRG is the last primary VRG as it stored itself in S3.
type S3VRG struct {
	// Read is false until the stores have been asked, which Plan.NeedsS3VRG brings about.
	Read bool
	// Presence is Unknown if no store answered.
	Presence view.Presence
	VRG      *ramen.VolumeReplicationGroup
}
