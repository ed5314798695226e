package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/drlatch/drlatch/api/wire"
)

// volumes is the DRPC's record of the PVCs that have synced at least once, by "namespace/name". A VRG's report cannot
// stand in for it: the report is empty or partial at moments, and a promoted VRG lists only what it has found.
type volumes map[string]volumeState

type volumeState string

const (
	// native is a volume that its storage replicates.
	native volumeState = "native"
	// copied is a VolSync volume that the secondary has received.
	copied volumeState = "volSync"
	// uncopied is a VolSync volume that has moved and has not been synced back, so that only the primary has it.
	uncopied volumeState = "volSyncUncopied"
)

const (
	// maxVolumesRecord is half of what the API server allows for all of an object's annotations.
	maxVolumesRecord = 128 << 10
	// maxNewPVCViews keeps one application from using up a cluster's few reads a second.
	maxNewPVCViews = 20
)

func volumesOf(drpc *ramen.DRPlacementControl) volumes {
	var stored map[volumeState][]string

	// A record that cannot be read is written anew from the primary's report.
	_ = json.Unmarshal([]byte(drpc.Annotations[wire.AnnotationVolumes]), &stored)

	record := volumes{}

	for state, keys := range stored {
		for _, key := range keys {
			record[key] = state
		}
	}

	return record
}

// NativePVCs returns, as "namespace/name", the DRPC's recorded PVCs that a failover restores from S3.
func NativePVCs(drpc *ramen.DRPlacementControl) []string {
	record := volumesOf(drpc)

	return record.keys(func(key string) bool { return record[key] == native })
}

func (v volumes) storeIn(annotations map[string]string) {
	stored, size := map[volumeState][]string{}, 0

	for _, key := range v.keys(func(string) bool { return true }) {
		size += len(key) + len(`"",`)
		if size <= maxVolumesRecord {
			stored[v[key]] = append(stored[v[key]], key)
		}
	}

	setJSON(annotations, wire.AnnotationVolumes, stored, len(stored) > 0)
}

// keys returns the volumes that match, in order.
func (v volumes) keys(match func(key string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(key string) bool { return !match(key) })
}

// add records each PVC that a primary's report shows to have synced.
func (v volumes) add(report *ramen.VolumeReplicationGroup) {
	all, justMoved := allSynced(report), sets.New(destinationKeys(report)...)

	for i := range report.Status.ProtectedPVCs {
		pvc := &report.Status.ProtectedPVCs[i]
		key, synced := keyOf(report, pvc), all || pvc.LastSyncTime != nil

		switch {
		case synced && pvc.ProtectedByVolSync:
			v[key] = copied
		case synced:
			v[key] = native
		case meta.IsStatusConditionTrue(pvc.Conditions, wire.ConditionPVsRestored) && (justMoved.Has(key) || v[key] == ""):
			v[key] = uncopied
		}
	}

	// A report may omit a moved volume, and a restored hub has no other word of it.
	if report.Spec.ReplicationState == ramen.Primary && wire.Met(report.Status.Conditions, wire.ConditionClusterDataReady, report.Generation) {
		v.addMoved(report)
	}
}

// addMoved records those volumes in a promoted VRG's rdSpec that the record lacks.
func (v volumes) addMoved(promoted *ramen.VolumeReplicationGroup) {
	for _, key := range destinationKeys(promoted) {
		v[key] = cmp.Or(v[key], uncopied)
	}
}

// markMoved records that a promoted VRG has restored its VolSync volumes, where no view has shown that.
func (v volumes) markMoved(promoted *ramen.VolumeReplicationGroup) {
	for _, key := range destinationKeys(promoted) {
		v[key] = uncopied
	}
}

// markAllMoved is for a test copy that becomes the primary. Its rdSpec was cleared during the test.
func (v volumes) markAllMoved() {
	for _, key := range v.keys(func(key string) bool { return v[key] == copied }) {
		v[key] = uncopied
	}
}

// trimTo drops what a record from a backup still lists, and the application no longer has.
func (v volumes) trimTo(report *ramen.VolumeReplicationGroup) {
	if listed := listedPVCs(report); report.Status.State == ramen.PrimaryState && len(listed) > 0 && !inFinalSync(report) {
		maps.DeleteFunc(v, func(key string, _ volumeState) bool { return !listed.Has(key) })
	}
}

// recordVolumes keeps the record true to the primary, and returns the PVCs whose protection has ended.
func (p *planner) recordVolumes(primary *ClusterState) (ended sets.Set[string]) {
	// A relocation promotes only after the final sync, so its work alone shows that these volumes hold data.
	if primary.DesiredVRG.Spec.Action == ramen.VRGActionRelocate {
		p.volumes.addMoved(primary.DesiredVRG)
	}

	report := primary.reconciledVRG()
	if report == nil {
		return nil
	}

	p.volumes.add(report)

	if p.Placement.Current != primary.Name || !primary.restored() || primary.finalSyncing() {
		return nil
	}

	listed := listedPVCs(report)
	ended = sets.New[string]()

	// A report may leave a PVC out for a moment, so the PVC itself must show that it is gone or was let go.
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(p.volumes)), destinationKeys(p.peer(primary).DesiredVRG)) {
		if listed.Has(key) {
			continue
		}

		if pvc, known := p.viewPVC(primary, key); known && (pvc == nil || deselected(pvc, report)) {
			ended.Insert(key)
			delete(p.volumes, key)
		}
	}

	return ended
}

// recordNewVolumes is for a DRPC that cannot be acted on. Its application still gains volumes, which a failover will need.
func (p *planner) recordNewVolumes() {
	if primary := p.primaryCluster(); p.latched != nil && primary != nil && primary.reconciledVRG() != nil {
		p.volumes.add(primary.ObservedVRG)
		p.volumes.storeIn(p.plan.Annotations)
	}
}

// deselected reports whether the operator has let go of a PVC that still exists, rather than not reached it yet.
func deselected(pvc *corev1.PersistentVolumeClaim, report *ramen.VolumeReplicationGroup) bool {
	if slices.Contains(pvc.Finalizers, wire.FinalizerVolSync) || slices.Contains(pvc.Finalizers, wire.FinalizerVolRep) {
		return false
	}

	// A recipe selects PVCs by rules that the hub does not have, so a report on others that have all synced will do too.
	selector, err := metav1.LabelSelectorAsSelector(&report.Spec.PVCSelector)

	return err == nil && !selector.Matches(labels.Set(pvc.Labels)) || len(report.Status.ProtectedPVCs) > 0 && allSynced(report)
}

func allSynced(report *ramen.VolumeReplicationGroup) bool {
	// Metro storage and global groups report no sync times.
	untimed := report.Spec.Async == nil || report.Labels[wire.LabelGlobalGroup] != ""

	return report.Status.LastGroupSyncTime != nil ||
		untimed && wire.Met(report.Status.Conditions, wire.ConditionClusterDataProtected, report.Generation)
}

// viewPVC asks for a view of a PVC, and returns its answer so far. The PVC is nil if it is known to be absent.
func (p *planner) viewPVC(cluster *ClusterState, key string) (pvc *corev1.PersistentVolumeClaim, known bool) {
	object := splitKey(key)

	pvc, known = cluster.PVCs[object]

	// An answered view stays open, so that a long list is worked through a few at a time.
	if known || len(p.plan.Views[cluster.Name]) < len(cluster.PVCs)+maxNewPVCViews {
		p.view(cluster, Ref{PVCKind, object})
	}

	return pvc, known
}

func keyOf(vrg *ramen.VolumeReplicationGroup, pvc *ramen.ProtectedPVC) string {
	return cmp.Or(pvc.Namespace, vrg.Namespace) + "/" + pvc.Name
}

// splitKey undoes keyOf.
func splitKey(key string) types.NamespacedName {
	namespace, name, _ := strings.Cut(key, "/")

	return types.NamespacedName{Namespace: namespace, Name: name}
}

func listedPVCs(report *ramen.VolumeReplicationGroup) sets.Set[string] {
	listed := make(sets.Set[string], len(report.Status.ProtectedPVCs))
	for i := range report.Status.ProtectedPVCs {
		listed.Insert(keyOf(report, &report.Status.ProtectedPVCs[i]))
	}

	return listed
}

// destinationKeys returns the PVCs in the rdSpec of a VRG, which may be nil.
func destinationKeys(vrg *ramen.VolumeReplicationGroup) []string {
	if vrg == nil {
		return nil
	}

	keys := make([]string, len(vrg.Spec.VolSync.RDSpec))
	for i := range vrg.Spec.VolSync.RDSpec {
		keys[i] = keyOf(vrg, &vrg.Spec.VolSync.RDSpec[i].ProtectedPVC)
	}

	return keys
}

// setJSON stores a value in an annotation, or removes the annotation if it is not wanted.
func setJSON[T any](annotations map[string]string, key string, value T, wanted bool) {
	// The values are plain structs, lists and maps of strings, which always encode.
	if encoded, err := json.Marshal(value); wanted && err == nil {
		annotations[key] = string(encoded)
	} else {
		delete(annotations, key)
	}
}
