package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

const harmOfDeletingAVRG = "Deleting a VRG ends replication, drops the peer's copy or the objects in S3 and, on older Ramen, " +
	"deletes the PVCs."

var (
	vrgDeleted  = define("vrg-deleted", Refused, harmOfDeletingAVRG)
	workDeleted = defineContextual("work-deleted", Refused, harmOfDeletingAVRG)
	drpcDeleted = define("drpc-deleted", Warned, "The workload is no longer protected, and cannot be failed over.")
)

// routineDeletion reports whether a deletion only follows from another: of the object's owner or namespace, or an
// earlier one of the object itself.
func (val validator) routineDeletion(object metadata) bool {
	return val.UserInfo.Collector || object.DeletionTimestamp != "" ||
		val.inventory.terminating(Key{Kind: KindNamespace, Name: object.Namespace})
}

func (val validator) vrgDeletion(v *vrg) []Finding {
	switch {
	case val.UserInfo.actsForHub() || val.routineDeletion(v.Metadata):
		return nil
	case !v.managedByHub():
		return []Finding{vrgDeleted.at("", "this ends the protection of its PVCs, and a primary's objects in S3 are deleted").asWarning()}
	default:
		return []Finding{vrgDeleted.at("", "%s is managed by a hub, and is what protects its workload", v.key()).
			withRemedy(val.remedyFor(v, metadata{}).disable())}
	}
}

func (val validator) workDeletion(w *work) []Finding {
	cluster := w.Metadata.Namespace

	// OCM deletes the works of a cluster that is being detached.
	if val.UserInfo.Orchestrator || val.routineDeletion(w.Metadata) ||
		val.inventory.terminating(Key{Kind: KindManagedCluster, Name: cluster}) {
		return nil
	}

	var findings []Finding

	for _, m := range w.vrgs() {
		remedy := val.remedyFor(m.vrg, w.Metadata)
		deletion := []Finding{workDeleted.at("", "OCM would delete %s on cluster %s", m.key(), Quote(cluster))}

		switch {
		case val.inventory.terminating(remedy.drpc):
			downgradeToWarning(deletion, "its DRPC is being deleted")
		case val.inventory.terminating(Key{Kind: KindDRCluster, Name: cluster}):
			downgradeToWarning(deletion, "the cluster is retired")
		default:
			deletion[0].Remedy = remedy.disable()
		}

		findings = append(findings, deletion...)
	}

	return findings
}

func (val validator) drpcDeletion(drpc *ramen.DRPlacementControl) []Finding {
	if val.routineDeletion(metadataOf(val.Old)) {
		return nil
	}

	return []Finding{drpcDeleted.at("", "this disables DR: %s", disablingDR(drpc.Annotations[wire.AnnotationDoNotDeletePVC] == wire.True))}
}

// disablingDR says what goes and what stays when a DRPC is deleted.
func disablingDR(keepsPVCs bool) string {
	const goes = "the peer's copy and the objects in S3 go; the workload and its PVCs stay"
	if keepsPVCs {
		return goes
	}

	return goes + ", but older Ramen deletes the PVCs, as do-not-delete-pvc is not set"
}

// managedByHub reports whether OCM delivered the VRG, or a hub has marked it as its own.
func (v *vrg) managedByHub() bool {
	return v.Metadata.ownedBy("AppliedManifestWork") || slices.ContainsFunc(
		[]string{wire.AnnotationDRPCUID, wire.AnnotationDestinationCluster}, func(key string) bool { return v.Metadata.Annotations[key] != "" })
}
