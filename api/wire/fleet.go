package wire

// Labels by which a storage provider describes its classes.
const (
	// LabelStorageID is an annotation on a NetworkFenceClass, where it may list several IDs with commas.
	LabelStorageID          = "ramendr.openshift.io/storageid"
	LabelReplicationID      = "ramendr.openshift.io/replicationid"
	LabelGroupReplicationID = "ramendr.openshift.io/groupreplicationid"
	LabelOffloaded          = "ramendr.openshift.io/offloaded"
	LabelGlobal             = "ramendr.openshift.io/global"
)

// Labels that tell a cluster's views and works apart. All but LabelFence have an empty value.
const (
	LabelStorageClassView          = "ramendr.openshift.io/storageclass"
	LabelSnapshotClassView         = "ramendr.openshift.io/volumesnapshotclass"
	LabelGroupSnapshotClassView    = "ramendr.openshift.io/volumegroupsnapshotclass"
	LabelReplicationClassView      = "ramendr.openshift.io/volumereplicationclass"
	LabelGroupReplicationClassView = "ramendr.openshift.io/volumegroupreplicationclass"
	LabelFenceClassView            = "ramendr.openshift.io/networkfenceclass"
	LabelMaintenanceModes          = "ramendr.openshift.io/maintenancemodes"
	LabelFence                     = "app"
	LabelFenceValue                = "NF"
)

// Annotations on a DRCluster that say how to fence it where its peer has no NetworkFenceClass.
const (
	AnnotationStorageDriver          = storagePrefix + "driver"
	AnnotationStorageSecretName      = storagePrefix + "secret-name"
	AnnotationStorageSecretNamespace = storagePrefix + "secret-namespace"
	AnnotationStorageClusterID       = storagePrefix + "clusterid"

	storagePrefix = "drcluster.ramendr.openshift.io/storage-"
)

const (
	// AnnotationPolicyCluster names the cluster on the views that its DRPolicies read.
	AnnotationPolicyCluster = "drpolicy.ramendr.openshift.io"
	// AnnotationFenceOrder is new in each order for a NetworkFence, so that a view of an earlier one can be told apart.
	AnnotationFenceOrder = "drlatch.io/fence-order"
	// AnnotationOnRequest marks the work of a MaintenanceMode that a DRPC's AnnotationMaintenanceModes asked for. Ramen's hub
	// leaves no record of which failovers need its modes.
	AnnotationOnRequest = "drlatch.io/on-request"
	// ClusterConfigWork is the work that holds a cluster's DRClusterConfig.
	ClusterConfigWork = "drcconfig-mw"
	// ClaimClusterID is the claim of a ManagedCluster that peerClasses know it by.
	ClaimClusterID = "id.k8s.io"
)

// ConditionDeletionHeld is True on a deleted DRCluster or DRPolicy while something keeps it.
const ConditionDeletionHeld = "DeletionHeld"

// ConditionStorageClassesLabeled is False on a DRPolicy while it offers native replication for a StorageClass that lacks the
// label by which the dr-cluster operator picks a replication class. Otherwise it is absent.
const ConditionStorageClassesLabeled = "StorageClassesLabeled"

// Reasons of both a DRCluster's and a DRPolicy's conditions.
const (
	ReasonSucceeded        = "Succeeded"
	ReasonValidationFailed = "ValidationFailed"
	ReasonInUse            = "InUse"
)

// Reasons of a DRCluster's conditions, beyond those that Ramen's API names.
const (
	ReasonInitializing       = "Initializing"
	ReasonClusterWorkPending = "DrClustersDeployStatusCheckFailed"
	ReasonConfigPending      = "DRClusterConfigInProgress"
	ReasonStoreFailed        = "s3ConnectionFailed"
	ReasonWorksRemain        = "WorksRemain"

	ReasonClean            = "Clean"
	ReasonCleaning         = "Cleaning"
	ReasonFenced           = "Fenced"
	ReasonFencing          = "Fencing"
	ReasonFenceError       = "FenceError"
	ReasonFenceUnconfirmed = "FenceUnconfirmed"
	ReasonFenceLeftInPlace = "FenceLeftInPlace"
	ReasonUnfencing        = "Unfencing"
	ReasonUnfenceError     = "UnfenceError"
)

// Reasons of a DRPolicy's conditions.
const (
	ReasonDRClusterNotFound     = "DRClusterNotFound"
	ReasonDRClustersUnavailable = "DRClustersUnavailable"
	ReasonPolicyConflict        = "DRPolicyConflictFound"
	ReasonNoPeerClasses         = "NoPeerClasses"
	ReasonLastKnown             = "LastKnown"
	ReasonReplicationIDMissing  = "ReplicationIDMissing"
	ReasonWaitingForClasses     = "WaitingForClasses"
)

// ConditionOperatorDiscovered is True on a DRCluster once the hub knows what its dr-cluster operator can do. Its reason is
// ReasonAllFeatures, or a list with commas: PrefixLacks before each feature that the operator lacks.
const (
	ConditionOperatorDiscovered = "OperatorDiscovered"
	ReasonAllFeatures           = "AllFeatures"
	PrefixLacks                 = "Lacks"
)

// ConditionPeerClassesSupported is False on a DRPolicy while it withholds a peerClass that one of its operators cannot
// follow. Otherwise it is absent. ReasonOperatorTooOld is also a reason of a DRPC's ConditionSpecImplemented.
const (
	ConditionPeerClassesSupported = "PeerClassesSupported"
	ReasonOperatorTooOld          = "OperatorTooOld"
)
