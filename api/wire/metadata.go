// Package wire names, once each, the labels, annotations, finalizers, conditions and derived object names that other
// programs read. Those that do not start with "drlatch.io/" are Ramen's or OCM's, and are not ours to change.
package wire

// True is how a label or an annotation says yes.
const True = "true"

// LabelConsistencyGroup is the dr-cluster operator's label on a PVC that is synced together with others.
const LabelConsistencyGroup = "ramendr.openshift.io/consistency-group"

// Labels on the objects that a hub manages.
const (
	LabelCreatedByRamen = "ramendr.openshift.io/created-by-ramen"
	LabelGlobalGroup    = "ramendr.openshift.io/global-vgr"
	LabelBackup         = "cluster.open-cluster-management.io/backup"
	LabelBackupValue    = "ramen"
	LabelPlacement      = "cluster.open-cluster-management.io/placement"
	LabelNoBackup       = "velero.io/exclude-from-backup"
	LabelRecipe         = "recipe"
)

// Labels by which the dr-cluster operator finds a VRG's Velero requests.
const (
	LabelOwnerNamespace = "ramendr.openshift.io/owner-namespace-name"
	LabelOwnerName      = "ramendr.openshift.io/owner-name"
)

// Annotations that say whose a work or a view is. They route its events.
const (
	AnnotationDRPCName      = drpcPrefix + "drpc-name"
	AnnotationDRPCNamespace = drpcPrefix + "drpc-namespace"
	AnnotationDRClusterName = "drcluster.ramendr.openshift.io/drcluster-name"
)

// Annotations that a user sets on a DRPC and the hub copies to its VRGs.
const (
	AnnotationConsistencyGroups = drpcPrefix + "is-cg-enabled"
	AnnotationSubmariner        = drpcPrefix + "is-submariner-enabled"
	AnnotationUseVolSync        = drpcPrefix + "use-volsync-for-pvc-protection"
	AnnotationEnableDiff        = drpcPrefix + "enable-diff"
	AnnotationDoNotDeletePVC    = drpcPrefix + "do-not-delete-pvc"
	AnnotationOverride          = "drlatch.io/override"
)

// Annotations that the hub keeps on a DRPC or its VRGs.
const (
	AnnotationDestinationCluster = drpcPrefix + "destination-cluster"
	AnnotationDRPCUID            = drpcPrefix + "drpc-uid"
	AnnotationDryRun             = drpcPrefix + "test-failover-dryrun"
	AnnotationAppNamespace       = drpcPrefix + "app-namespace"
	AnnotationLastCluster        = drpcPrefix + "last-app-deployment-cluster"
	AnnotationLastAction         = drpcPrefix + "last-action"
	AnnotationActionCount        = drpcPrefix + "dr-action-count"

	// AnnotationMaintenanceModes holds a JSON list of MaintenanceModeRequest while a failover needs them.
	AnnotationMaintenanceModes = "drlatch.io/maintenance-modes"
)

// AnnotationSchedulingDisabled on a Placement stops OCM's scheduler from overwriting the hub's decisions.
const AnnotationSchedulingDisabled = "cluster.open-cluster-management.io/experimental-scheduling-disable"

// Finalizers.
const (
	FinalizerDRPC      = "drpc.ramendr.openshift.io/finalizer"
	FinalizerDRPolicy  = "drpolicies.ramendr.openshift.io/ramen"
	FinalizerDRCluster = "drclusters.ramendr.openshift.io/ramen"
	FinalizerVRG       = "volumereplicationgroups.ramendr.openshift.io/vrg-protection"
	FinalizerVolSync   = "volumereplicationgroups.ramendr.openshift.io/pvc-volsync-protection"
	FinalizerVolRep    = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"
	FinalizerWork      = "cluster.open-cluster-management.io/manifest-work-cleanup"
)

const drpcPrefix = "drplacementcontrol.ramendr.openshift.io/"

// MaintenanceModeRequest asks for a cluster's storage to be made ready for a failover.
type MaintenanceModeRequest struct {
	Cluster     string `json:"cluster"`
	Provisioner string `json:"provisioner"`
	TargetID    string `json:"targetID"`
}

// ActionCount is the value of AnnotationActionCount.
type ActionCount struct {
	Failover  int    `json:"failover"`
	Relocate  int    `json:"relocate"`
	LastPhase string `json:"lastPhase"`
}
