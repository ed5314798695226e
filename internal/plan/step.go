package plan

import (
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
)

// Plan is what to do next for one DRPC.
type Plan struct {
	// Steps are single writes, safe to stop after. Each relies on those before it.
	Steps []Step
	// Labels, Annotations and Status are the DRPC's, as PatchMetadata and PatchStatus write them.
	Labels      map[string]string
	Annotations map[string]string
	Status      ramen.DRPlacementControlStatus

	// Primary is the cluster whose VRG is the primary, if the DRPC may act on one.
	Primary string
	// EnsureNamespaces lists the clusters that must have the application's namespaces.
	EnsureNamespaces []string
	Key              KeyNeed
	NeedsS3VRG       bool
	// PVCViews lists, for each cluster, the PVCs whose state the plan is waiting to see.
	PVCViews map[string][]types.NamespacedName
	// Requeue asks for another reconcile as soon as the steps are done, where they cause no event that would bring one.
	Requeue bool
	// RecheckAfter is when the status will change with no event to say so, or zero.
	RecheckAfter time.Duration
}

// KeyNeed says what becomes of VolSync's pre-shared key.
type KeyNeed int

// While the primary's PVCs are not known, the key is left as it is.
const (
	KeyUndecided KeyNeed = iota
	KeyWanted
	KeyUnwanted
)

// Step is one write.
type Step struct {
	Op      Op
	Cluster string
	// VRG is for the four operations of the latch.
	VRG *ramen.VolumeReplicationGroup
	// Decision is for SetPlacementDecision.
	Decision Decision
	// AuxiliaryWork is for Orphan and RemoveAuxiliaryWork.
	AuxiliaryWork string
	// BestEffort marks upkeep whose failure must not hold up an action.
	BestEffort bool
}

// Op is a kind of write.
type Op string

// The writes.
const (
	PatchMetadata        Op = "annotate the DRPC"
	PatchStatus          Op = "write the status"
	SetPlacementDecision Op = "write the placement decision"

	Create  Op = "create the VRG"
	Ensure  Op = "update the VRG"
	Adopt   Op = "adopt the VRG"
	SetRole Op = "set the VRG's role"

	// ReopenView deletes the VRG's view, so that the next one has an answer from after this moment.
	ReopenView Op = "open the VRG's view again"

	Remove              Op = "remove the VRG"
	Orphan              Op = "orphan a namespace or recipe"
	RemoveAuxiliaryWork Op = "remove a namespace's or recipe's work"
	// RemoveFinalizers removes the finalizers and then the views, once the key is gone.
	RemoveFinalizers Op = "release the DRPC"
)
