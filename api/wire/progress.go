package wire

import (
	"slices"
	"strings"
)

// Annotations in which the DRPC reconciler keeps what it could not work out again after a restart.
const (
	// AnnotationRemovedFrom lists, with commas, the clusters whose VRG a deleting DRPC is removing. It is written
	// before the work is deleted, so that a view that lags never gets the VRG adopted again.
	AnnotationRemovedFrom = "drlatch.io/vrg-removed-from"

	// AnnotationSurvivor is the cluster that an empty failoverCluster means. Without it, each finished failover would
	// start another.
	AnnotationSurvivor = "drlatch.io/survivor"

	// AnnotationPausedOrder is the action that a restored DRPC was paused with. Any other action is the user's own, and
	// so the value Confirmed lets the DRPC go on.
	AnnotationPausedOrder = "drlatch.io/paused-order"

	// AnnotationPausedUID is the UID of the DRPC that AnnotationPausedOrder was written for. A restored DRPC has a new
	// UID, so a confirmation that came out of a backup confirms nothing.
	AnnotationPausedUID = "drlatch.io/paused-uid"

	// AnnotationLatched holds, as JSON, the VRGs' namespace and schemes, so that they outlive every work and VRG.
	AnnotationLatched = "drlatch.io/latched"

	// AnnotationVolumes lists, as JSON, the PVCs that have synced at least once. The workload is not started without them.
	AnnotationVolumes = "drlatch.io/volumes"

	// AnnotationReturnTo is the cluster that the workload returns to, when clearing spec.action called off a relocation
	// that had to finish first.
	AnnotationReturnTo = "drlatch.io/return-to"

	// AnnotationOutdatedViews holds, as a JSON map from cluster to UID, the views that were opened before a work was lost.
	// Such a view may still show a VRG that went with its work.
	AnnotationOutdatedViews = "drlatch.io/outdated-views"

	// AnnotationFinalSyncUID, on a VRG, is the UID of the VRG that began the final sync. One that was deleted and created
	// again has no PVCs left, and would report the final sync complete at once.
	AnnotationFinalSyncUID = "drlatch.io/final-sync-uid"

	// AnnotationRoleSequence, on a VRG, grows with each change of role. It tells the later of two primaries, and a
	// fresh view from an old one that happens to show the same spec.
	AnnotationRoleSequence = "drlatch.io/role-sequence"

	// AnnotationRestoreInterrupted, on a VRG, is true from a demotion that came before its promotion had ended, until it is
	// promoted again. Its VolSync destinations may have been left paused.
	AnnotationRestoreInterrupted = "drlatch.io/restore-interrupted"
)

// RoleAnnotations returns the keys that are written with a VRG's role, and that its peer does not share.
func RoleAnnotations() []string {
	return []string{AnnotationDryRun, AnnotationRoleSequence, AnnotationFinalSyncUID, AnnotationRestoreInterrupted}
}

// Confirmed is the value of AnnotationPausedOrder with which a user lets a restored DRPC do what its spec says.
const Confirmed = "confirmed"

// Annotations with which a user ends a wait for volumes. The hub removes each once the workload is placed.
const (
	// AnnotationResumeOn names a cluster that is to start the workload from its own PVCs, once they are all bound there.
	AnnotationResumeOn = "drlatch.io/resume-on"

	// AnnotationAcceptLoss takes the value that the DRPC's message gives, which stands for one DRPC, one cluster and the
	// volumes that the cluster lacks. The workload then starts there without them.
	AnnotationAcceptLoss = "drlatch.io/accept-loss"
)

// Removed reports whether a DRPC's annotations list the cluster in AnnotationRemovedFrom.
func Removed(annotations map[string]string, cluster string) bool {
	return slices.Contains(strings.Split(annotations[AnnotationRemovedFrom], ","), cluster)
}

// SetByHub reports whether a VRG's annotation comes from a hub, rather than from its own cluster.
func SetByHub(annotation string) bool {
	return strings.HasPrefix(annotation, drpcPrefix) || strings.HasPrefix(annotation, "drlatch.io/")
}

// AnnotationUrgency says what is waiting for a view that is read more often than usual.
const AnnotationUrgency = "drlatch.io/urgency"

// ConditionFeedbackSynced is the work agent's condition on a manifest whose status feedback it has read.
const ConditionFeedbackSynced = "StatusFeedbackSynced"
