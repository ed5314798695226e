package plan

import (
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// Plan is what to do next for one DRPC.
type Plan struct {
	// Steps are single writes, safe to stop after. Each relies on those before it, unless they are best effort.
	Steps []Step
	// Labels, Annotations and Status are the DRPC's, as PatchMetadata and PatchStatus write them.
	Labels      map[string]string
	Annotations map[string]string
	Status      ramen.DRPlacementControlStatus

	// Views lists, for each cluster, all that the next observation should include. The DRPC needs no other view.
	Views map[string][]Ref
	// Urgency says how much depends on each view's next answer. A view that is not listed is Idle.
	Urgency map[View]Urgency
	// NeedsS3VRG asks for the next observation to include the VRG that is saved in S3.
	NeedsS3VRG bool
	// Requeue asks for another reconcile as soon as the steps are done, where they cause no event that would bring one.
	Requeue bool
	// RecheckAfter is when the status will change with no event to say so, or zero.
	RecheckAfter time.Duration
}

// Step is one write.
type Step struct {
	Op      Op
	Cluster string
	// VRG is for the four operations of the latch.
	VRG *ramen.VolumeReplicationGroup
	// FeedbackVolumes is for SetRole: the volumes that the work's status feedback is to show. With none, it has no feedback.
	FeedbackVolumes []string
	// Decision is for SetPlacementDecision.
	Decision Decision
	// Auxiliary is for DeliverAuxiliary.
	Auxiliary *Auxiliary
	// AuxiliaryWork is the name of the work for Orphan and RemoveAuxiliaryWork.
	AuxiliaryWork string
	// BestEffort marks a write whose failure must not hold up an action.
	BestEffort bool
}

// Op is a kind of write. Its text completes "failed to".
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
	Remove  Op = "remove the VRG"

	// EndFeedback removes the feedback rules from the VRG's work.
	EndFeedback Op = "end the status feedback"

	// ReopenView deletes the VRG's view, so that the next one has an answer from after this moment.
	ReopenView Op = "open the VRG's view again"

	DeliverAuxiliary    Op = "deliver a namespace or recipe"
	Orphan              Op = "orphan a namespace or recipe"
	RemoveAuxiliaryWork Op = "remove a namespace's or recipe's work"

	DeliverKey Op = "deliver the VolSync key"
	RemoveKey  Op = "remove the VolSync key"

	// RemoveFinalizers removes the finalizers, and then the views.
	RemoveFinalizers Op = "release the DRPC"
)
