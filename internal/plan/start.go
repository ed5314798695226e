package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

// startObstacle says what the workload waits for before it is placed on a primary, or returns "" if it can start there.
// It asks for a view of a PVC that is missing from the report.
//
// A deployer creates every PVC that it does not find, empty, and replication then copies that over the good volume.
func (p *planner) startObstacle(cluster *ClusterState) string {
	lacking := p.lackingVolumes(cluster)

	switch {
	case len(lacking) == 0 || p.lossAccepted(cluster, lacking):
	case !p.confirmLacking(cluster, lacking):
		// The first report after a restore lists no native PVC, and is no reason to speak of a loss.
		return cluster.waitingFor("the VRG to list " + joinFirstTen(lacking))
	default:
		return fmt.Sprintf("Waiting for these volumes on %s, which does not have them: %s. %s",
			cluster.Name, joinFirstTen(lacking), p.howToAcceptLoss(cluster, lacking))
	}

	switch {
	case !cluster.ready():
		return cluster.waitingFor("the volumes to be restored") + cluster.howToBind()
	case p.unreportedLoss:
		return cluster.waitingFor("the loss of volumes to be reported before the workload starts")
	default:
		return ""
	}
}

// howToBind names a restored PVC that is not bound. It never will be if an interrupted promotion has left its PV Released.
func (s *ClusterState) howToBind() string {
	if !s.restored() {
		return ""
	}

	for i := range s.ObservedVRG.Status.ProtectedPVCs {
		pvc := &s.ObservedVRG.Status.ProtectedPVCs[i]
		if conditions.Find(pvc.Conditions, wire.ConditionDataReady).Message == wire.MessageNotBound {
			return ". PVC " + keyOf(s.ObservedVRG, pvc) + " is not bound. If that lasts: drlatch explain when-a-restored-pvc-stays-pending"
		}
	}

	return ""
}

// finishRestore is startObstacle, after the writes without which the promoted cluster would never be ready.
func (p *planner) finishRestore(cluster *ClusterState) string {
	p.giveUpVolumes(cluster)

	// A new source deletes its PVC's destination, so it waits until no volume is missing.
	if !p.unreportedLoss && len(p.lackingVolumes(cluster)) == 0 {
		p.addPendingSources(cluster)
	}

	return p.startObstacle(cluster)
}

// forgetEarlierLoss keeps the report of a loss for as long as the order under which it happened.
func (p *planner) forgetEarlierLoss() {
	if conditions.Find(p.status.Conditions, wire.ConditionVolumesRecovered).ObservedGeneration != p.DRPC.Generation {
		meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionVolumesRecovered)
	}
}

// confirmAbsent asks for a view of the PVC, and reports whether that has found none.
func (p *planner) confirmAbsent(cluster *ClusterState, key string) bool {
	pvc, known := p.viewPVC(cluster, key)

	return known && pvc == nil
}

// lackingVolumes returns the volumes that have synced before, and that a primary has been unable to restore.
func (p *planner) lackingVolumes(cluster *ClusterState) []string {
	if !cluster.restored() {
		return slices.DeleteFunc(cluster.unreceived(), func(key string) bool { return p.neverSynced(cluster, key) })
	}

	if p.Placement.Current == cluster.Name || p.Placement.Gone {
		return nil
	}

	return p.unlistedVolumes(cluster)
}

// confirmLacking reports whether a primary's lacking volumes are missing, and not merely still to be listed.
func (p *planner) confirmLacking(cluster *ClusterState, lacking []string) bool {
	return len(lacking) > 0 && (!cluster.restored() || p.confirmAbsent(cluster, lacking[0]))
}

// unlistedVolumes returns the recorded volumes that are not in the report of a cluster whose view is Present.
func (p *planner) unlistedVolumes(cluster *ClusterState) []string {
	listed := listedPVCs(cluster.ObservedVRG)

	return p.volumes.keys(func(key string) bool { return !listed.Has(key) })
}

// unreceived returns the PVCs that a promoted VRG cannot restore, because VolSync never brought them. The operator
// waits for them for ever.
func (s *ClusterState) unreceived() []string {
	vrg := s.reconciledVRG()
	if vrg == nil {
		return nil
	}

	var keys []string

	wanted := sets.New(destinationKeys(vrg)...)

	for i := range vrg.Status.ProtectedPVCs {
		pvc := &vrg.Status.ProtectedPVCs[i]

		restored := conditions.Find(pvc.Conditions, wire.ConditionPVsRestored)
		if restored.Status == metav1.ConditionFalse && strings.Contains(restored.Message, wire.MessageNoImage) &&
			wanted.Has(keyOf(vrg, pvc)) {
			keys = append(keys, keyOf(vrg, pvc))
		}
	}

	return keys
}

// neverSynced needs evidence: a hub that has neither a record nor the last primary's report knows of no sync at all.
func (p *planner) neverSynced(target *ClusterState, key string) bool {
	return p.volumes[key] == "" && (len(p.volumes) > 0 || p.lastReport(p.peer(target)) != nil)
}

// giveUpVolumes lets a promotion go on without the volumes that never synced, or whose loss the user accepted, and says so.
func (p *planner) giveUpVolumes(cluster *ClusterState) {
	lacking, unreceived := p.lackingVolumes(cluster), cluster.unreceived()
	if len(lacking) > 0 && !p.lossAccepted(cluster, lacking) || !cluster.restored() && len(unreceived) == 0 {
		return
	}

	lost := sets.New(lacking...).Insert(unreceived...)

	if cluster.DesiredVRG.Spec.Action == ramen.VRGActionFailover {
		lost.Insert(p.unrecovered(cluster)...)
	}

	if len(lost) == 0 {
		return
	}

	reason, why := wire.ReasonNeverSynced, "they had never synced"
	if p.DRPC.Annotations[wire.AnnotationAcceptLoss] != "" {
		reason, why = wire.ReasonLossAccepted, "their loss was accepted"
	}

	message := fmt.Sprintf("The workload starts on %s without the data of these volumes, since %s: %s",
		cluster.Name, why, joinFirstTen(sets.List(lost)))
	p.condition(wire.ConditionVolumesRecovered, false, reason, message)

	// The status is stored before anything is given up, or a crash could leave the loss untold.
	if told := conditions.Find(p.was.Conditions, wire.ConditionVolumesRecovered); told.Message != message {
		p.unreportedLoss, p.plan.Requeue = true, true

		return
	}

	if !cluster.isDryRunPrimary() {
		maps.DeleteFunc(p.volumes, func(key string, _ volumeState) bool { return lost.Has(key) })
	}

	vrg := cluster.DesiredVRG.DeepCopy()
	vrg.Spec.VolSync.RDSpec = slices.DeleteFunc(vrg.Spec.VolSync.RDSpec, func(spec ramen.VolSyncReplicationDestinationSpec) bool {
		return slices.Contains(unreceived, keyOf(vrg, &spec.ProtectedPVC))
	})
	p.ensure(cluster, vrg)
}

// unrecovered returns the last primary's PVCs that had not synced, and that the failover has not brought along.
func (p *planner) unrecovered(cluster *ClusterState) []string {
	last := p.lastReport(p.peer(cluster))
	if last == nil {
		return nil
	}

	var keys []string

	listed, received := listedPVCs(cluster.ObservedVRG), sets.New(destinationKeys(cluster.DesiredVRG)...)

	for i := range last.Status.ProtectedPVCs {
		pvc := &last.Status.ProtectedPVCs[i]
		key := keyOf(last, pvc)

		// A destination's PVC is listed even if nothing was ever synced into it.
		if p.volumes[key] == "" && !received.Has(key) && (pvc.ProtectedByVolSync || !listed.Has(key)) {
			keys = append(keys, key)
		}
	}

	return keys
}

func (p *planner) lossAccepted(cluster *ClusterState, keys []string) bool {
	return p.DRPC.Annotations[wire.AnnotationAcceptLoss] == p.acceptance(cluster, keys)
}

// acceptance is good for just the volumes that the user was shown, and means nothing once it has come out of a backup.
func (p *planner) acceptance(cluster *ClusterState, keys []string) string {
	sum := sha256.Sum256([]byte(string(p.DRPC.UID) + " " + strings.Join(slices.Sorted(slices.Values(keys)), " ")))

	return cluster.Name + "/" + hex.EncodeToString(sum[:6])
}

func (p *planner) howToAcceptLoss(cluster *ClusterState, keys []string) string {
	return fmt.Sprintf("If their data is lost for good, this starts the workload on %s without it, and overwrites any other copy: %s",
		cluster.Name, p.annotateCommand(wire.AnnotationAcceptLoss, p.acceptance(cluster, keys)))
}

// resuming reports whether the user has asked to start from the PVCs that a cluster has itself.
func (p *planner) resuming(cluster *ClusterState) bool {
	return p.DRPC.Annotations[wire.AnnotationResumeOn] == cluster.Name && cluster.DesiredVRG != nil &&
		len(cluster.DesiredVRG.Spec.VolSync.RDSpec) == 0
}

// unboundVolumes returns the volumes that a cluster is not seen to hold in a bound PVC that nobody has deleted.
func (p *planner) unboundVolumes(cluster *ClusterState) []string {
	return p.volumes.keys(func(key string) bool {
		pvc, _ := p.viewPVC(cluster, key)

		return pvc == nil || pvc.DeletionTimestamp != nil || pvc.Status.Phase != corev1.ClaimBound
	})
}

func (p *planner) waitingForPVCs(cluster *ClusterState) string {
	return fmt.Sprintf("Waiting for these PVCs to be bound on %s again (%s): %s",
		cluster.Name, explainResuming, joinFirstTen(p.unboundVolumes(cluster)))
}
