package wire

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Met reports whether a condition is True and was evaluated at this generation.
func Met(conditions []metav1.Condition, conditionType string, generation int64) bool {
	condition := meta.FindStatusCondition(conditions, conditionType)

	return condition != nil && condition.Status == metav1.ConditionTrue && condition.ObservedGeneration == generation
}

// Conditions of a VRG, which the dr-cluster operator reports.
const (
	ConditionDataReady                = "DataReady"
	ConditionDataProtected            = "DataProtected"
	ConditionClusterDataReady         = "ClusterDataReady"
	ConditionClusterDataProtected     = "ClusterDataProtected"
	ConditionNoClusterDataConflict    = "NoClusterDataConflict"
	ConditionDestinationInfoAvailable = "DestinationInfoAvailable"
	ConditionKubeObjectsReady         = "KubeObjectsReady"
	ConditionHooksReady               = "HooksReady"

	// ConditionPVsRestored is reported for each VolSync PVC of a promoted VRG. Its message holds MessageNoImage if the
	// cluster has never received that PVC: the reason is the same for every failure.
	ConditionPVsRestored = "PVsRestored"
	MessageNoImage       = "unable to find LatestImage"

	// MessageNoStore is in ClusterDataReady's message if a promoted VRG could restore its PVs from none of its stores.
	MessageNoStore = "failed to restore PVs and PVCs using profile list"

	// MessageNotBound is the message of a PVC's own DataReady condition while a primary skips it for not being bound.
	MessageNotBound = "PVC not bound yet"

	// ConditionSourceSetUp is reported for each VolSync PVC of a primary that has a ReplicationSource.
	ConditionSourceSetUp = "ReplicationSourceSetup"

	// ConditionAutoCleanup is True while the operator can remove an application's virtual machines by itself.
	ConditionAutoCleanup     = "AutoCleanup"
	ReasonCleanupProgressing = "Progressing"
	ReasonCleanupCompleted   = "Completed"

	// ReasonKubeObjectsRestored is KubeObjectsReady's reason from the end of a promotion's restore until the next demotion.
	ReasonKubeObjectsRestored = "KubeObjectsRestored"

	ReasonReplicating       = "Replicating"
	ReasonHookFailed        = "HookFailed"
	ReasonUploading         = "Uploading"
	ReasonPeerClassNotFound = "PeerClassNotFound"
)

// ConditionPeerClassesDiscovered is True on a DRPolicy once its peerClasses, even if none, come from both clusters.
const ConditionPeerClassesDiscovered = "PeerClassesDiscovered"

// Conditions that drlatch adds to a DRPC, after those that Ramen's API names.
const (
	ConditionPeerClassesCurrent = "PeerClassesCurrent"
	ConditionWorksApplied       = "WorksApplied"
	ConditionSpecImplemented    = "SpecImplemented"
	ConditionMaintenanceModes   = "MaintenanceModes"
	ConditionReversible         = "Reversible"
	ConditionVolumesRecovered   = "VolumesRecovered"
	ConditionWorkHasRoom        = "WorkHasRoom"
)

// Reasons of a DRPC's conditions, beyond those that Ramen's API names.
const (
	ReasonError              = "Error"
	ReasonDeletionHeld       = "DeletionHeld"
	ReasonNoPVCs             = "NoPVCs"
	ReasonCurrent            = "Current"
	ReasonSchemeLatched      = "SchemeLatched"
	ReasonStaleIdentifiers   = "StaleIdentifiers"
	ReasonClassNotOffered    = "ClassNotOffered"
	ReasonRefused            = "Refused"
	ReasonNotImplemented     = "NotImplemented"
	ReasonLastPrimaryUnknown = "LastPrimaryUnknown"
	ReasonConsensusReached   = "ConsensusReached"
	ReasonConsensusPending   = "ConsensusPending"
	ReasonWorkloadRunning    = "WorkloadRunning"
	ReasonMustFinish         = "MustFinish"
	ReasonMustStepDown       = "MustStepDown"
	ReasonNeverSynced        = "NeverSynced"
	ReasonLossAccepted       = "LossAccepted"
	ReasonNearLimit          = "NearLimit"
	ReasonAtLimit            = "AtLimit"
	ReasonNamespaceLatched   = "NamespaceLatched"
	ReasonDisablingDR        = "DisablingDR"
	ReasonSyncOverdue        = "SyncOverdue"
	ReasonLeftoverRestore    = "LeftoverRestore"
	ReasonDestinationsPaused = "DestinationsPaused"
)

// SchedulerRamen in a PlacementRule leaves its decisions to the hub.
const SchedulerRamen = "ramen"

// DecisionRetained is the reason of a placement decision that keeps the old site's workload during a failover.
const DecisionRetained = "RetainedForFailover"
