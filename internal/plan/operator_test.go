package plan_test

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// operate does what Ramen's dr-cluster operator does in one reconcile, the harm included.
func (f *fleet) operate(s *site) {
	live := s.live

	switch {
	case !s.up || live == nil:
		return
	case live.DeletionTimestamp != nil:
		f.finalize(s)

		return
	}

	live.Status = ramen.VolumeReplicationGroupStatus{
		State: ramen.SecondaryState, ObservedGeneration: live.Generation,
		Conditions: met(live.Generation, wire.ConditionDataReady, wire.ConditionDataProtected, wire.ConditionClusterDataReady,
			wire.ConditionClusterDataProtected, wire.ConditionNoClusterDataConflict),
	}

	if primary(live) {
		live.Status.State = ramen.PrimaryState

		f.operatePrimary(s)
	} else {
		f.operateSecondary(s)
	}

	if !meta.IsStatusConditionTrue(live.Status.Conditions, wire.ConditionDataReady) {
		live.Status.State = ramen.UnknownState
	}
}

func deny(v *vrg, conditionType, message string) {
	condition := meta.FindStatusCondition(v.Status.Conditions, conditionType)
	condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, ramen.ReasonProgressing, message
}

func (f *fleet) byVolSync(s *site, claim string) bool {
	classes := peerclass.OfVRG(&s.live.Spec)
	entry, _ := classes.Find(f.classOf(claim))

	return classes.Scheme(entry).Mechanism(peerclass.ForcesVolSync(s.live.Annotations)) == peerclass.VolSync
}

// finalize deletes a VRG. A secondary takes its copies with it, and a primary the objects in S3.
func (f *fleet) finalize(s *site) {
	for _, claim := range sorted(s.pvcs) {
		if _, received := s.images[claim]; received && !primary(s.live) {
			delete(s.pvcs, claim)
		} else {
			s.unprotect(claim)
		}
	}

	if primary(s.live) {
		clear(f.storedPVs)
		f.stored = nil
	}

	clear(s.images)
	clear(s.sources)
	clear(s.uploaded)
	clear(s.restoredPVCs)
	s.live, s.restored = nil, false
}

func (s *site) unprotect(claim string) {
	volume := s.pvcs[claim]
	volume.protected, volume.ownedByDestination, volume.lastSync = false, false, nil

	if volume.terminating {
		delete(s.pvcs, claim)
	}

	delete(s.sources, claim)
}

func (f *fleet) operatePrimary(s *site) {
	spec, status := &s.live.Spec, &s.live.Status
	finalSync := spec.PrepareForFinalSync || spec.RunFinalSync

	if f.stalls(s) || !s.restored && !finalSync && !f.restoreVolumes(s) {
		return
	}

	status.PrepareForFinalSyncComplete, status.FinalSyncComplete = finalSync, spec.RunFinalSync

	for _, claim := range sorted(s.pvcs) {
		switch volume := s.pvcs[claim]; {
		case volume.ownedByDestination && !slices.Contains(received(s.live), claim):
			f.checkCollected(s, claim)
			delete(s.pvcs, claim)
			delete(s.images, claim)
			delete(s.restoredPVCs, claim)
		case volume.terminating && !finalSync:
			// A primary takes a deleted PVC for the end of its protection.
			if !f.byVolSync(s, claim) {
				f.purge(s, claim)
			}

			s.unprotect(claim)
		case spec.RunFinalSync && s.sources[claim] != nil && s.sources[claim].finalSyncDone:
			delete(s.pvcs, claim)
		default:
			f.protect(s, claim)
		}
	}

	status.LastGroupSyncTime = oldestSync(status.ProtectedPVCs)

	if !everyVolSyncPVCHas(s.live, wire.ConditionPVsRestored) && !everyVolSyncPVCHas(s.live, wire.ConditionSourceSetUp) {
		deny(s.live, wire.ConditionDataReady, "Not all VolSync PVCs are ready")
	}

	if !spec.DryRun && !f.s3Down && meta.IsStatusConditionTrue(status.Conditions, wire.ConditionDataReady) {
		f.stored = s.live.DeepCopy()
	}
}

func everyVolSyncPVCHas(v *vrg, conditionType string) bool {
	return !slices.ContainsFunc(v.Status.ProtectedPVCs, func(pvc ramen.ProtectedPVC) bool {
		return pvc.ProtectedByVolSync && !meta.IsStatusConditionTrue(pvc.Conditions, conditionType)
	})
}

func oldestSync(pvcs []ramen.ProtectedPVC) *metav1.Time {
	var oldest *metav1.Time

	for _, pvc := range pvcs {
		if pvc.LastSyncTime == nil {
			return nil
		}

		if oldest == nil || pvc.LastSyncTime.Before(oldest) {
			oldest = pvc.LastSyncTime
		}
	}

	return oldest
}

// stalls reports whether a PVC has no peerClass or a stale one, either of which stops the whole VRG.
func (f *fleet) stalls(s *site) bool {
	classes, stalled := peerclass.OfVRG(&s.live.Spec), false

	for _, claim := range sorted(s.pvcs) {
		entry, listed := classes.Find(f.classOf(claim))
		if !listed && len(classes.Entries) > 0 {
			s.live.Status.ProtectedPVCs = append(s.live.Status.ProtectedPVCs, ramen.ProtectedPVC{Namespace: "shop", Name: claim})
			stalled = true
		}

		stalled = stalled || s.storageID != "" && !slices.Contains(entry.StorageID, s.storageID)
	}

	if stalled {
		deny(s.live, wire.ConditionDataReady, "Failed to process list of PVCs to protect")
	}

	return stalled
}

// restoreVolumes brings back the PVCs, and reports whether the reconcile goes on.
func (f *fleet) restoreVolumes(s *site) bool {
	status, failed := &s.live.Status, false

	for _, spec := range s.live.Spec.VolSync.RDSpec {
		claim, report := spec.ProtectedPVC.Name, spec.ProtectedPVC

		if image := s.images[claim]; image == nil {
			report.Conditions = []metav1.Condition{{
				Type: wire.ConditionPVsRestored, Status: metav1.ConditionFalse, ObservedGeneration: s.live.Generation,
				Message: "unable to find LatestImage from ReplicationDestination " + claim,
			}}
			failed = true
		} else {
			s.pvcs[claim], s.restoredPVCs[claim] = &pvc{data: image, ownedByDestination: true}, true
			report.Conditions = met(s.live.Generation, wire.ConditionPVsRestored)
		}

		status.ProtectedPVCs = append(status.ProtectedPVCs, report)
	}

	// A VRG that has never moved is spared S3, so that a game can begin while S3 is down.
	failed = failed || f.s3Down && s.live.Spec.Action != "" || slices.ContainsFunc(sorted(f.storedPVs), s.blocksRestore)
	if failed {
		deny(s.live, wire.ConditionClusterDataReady, "Failed to restore PVs/PVCs")

		return false
	}

	for _, claim := range sorted(f.storedPVs) {
		if volume := s.pvcs[claim]; (volume == nil || volume.demoted) && s.mirrors[claim] != nil {
			s.pvcs[claim], s.uploaded[claim] = &pvc{data: s.mirrors[claim]}, true
		}
	}

	// The first report after a restore lists no native PVC, and is ready all the same.
	s.restored = true

	return s.live.Spec.Action == ""
}

// blocksRestore reports whether the cluster has a PVC of that name which is being deleted, or is bound to another volume.
func (s *site) blocksRestore(claim string) bool {
	volume := s.pvcs[claim]

	return volume != nil && (volume.terminating || s.mirrors[claim] != nil && !volume.data.sameVolume(s.mirrors[claim]))
}

// purge removes a native volume from S3, where the other cluster's objects have the same keys.
func (f *fleet) purge(s *site, claim string) {
	if _, wanted := f.claims[claim]; wanted && f.storedPVs[claim] {
		f.checkPurge(s, claim)
	}

	delete(f.storedPVs, claim)
	delete(s.uploaded, claim)
}

func (f *fleet) protect(s *site, claim string) {
	spec, status, volume := &s.live.Spec, &s.live.Status, s.pvcs[claim]

	if volume.demoted && s.mirrors[claim] != nil {
		volume.data = s.mirrors[claim]
	}

	volume.protected, volume.demoted = true, false
	f.history.protected[claim] = true

	report := ramen.ProtectedPVC{
		Namespace: "shop", Name: claim, StorageClassName: new(f.classOf(claim)), ProtectedByVolSync: f.byVolSync(s, claim),
	}
	if spec.Async != nil {
		report.LastSyncTime = volume.lastSync
	}

	if s.modes {
		report.StorageProvisioner = "array"
		report.ReplicationID = ramen.Identifier{ID: "mirror", Modes: []ramen.MMode{ramen.MModeFailover}}
	}

	if s.restoredPVCs[claim] {
		report.Conditions = met(s.live.Generation, wire.ConditionPVsRestored)
	}

	if report.ProtectedByVolSync {
		f.protectByVolSync(s, claim)
	}

	if s.sources[claim] != nil {
		report.Conditions = append(report.Conditions, met(s.live.Generation, wire.ConditionSourceSetUp)...)
	}

	if volume.lastSync == nil && (report.ProtectedByVolSync || !s.uploaded[claim]) {
		deny(s.live, wire.ConditionClusterDataProtected, "Not all PVCs are protected")
	}

	status.ProtectedPVCs = append(status.ProtectedPVCs, report)
}

func (f *fleet) protectByVolSync(s *site, claim string) {
	spec, status := &s.live.Spec, &s.live.Status

	f.deleteDestination(s, claim)

	if s.sources[claim] == nil && f.canSync(s, claim) && !spec.PrepareForFinalSync {
		s.sources[claim] = &source{}
	}

	sender := s.sources[claim]

	if sender != nil && spec.PrepareForFinalSync {
		sender.stopped = true
	}

	status.PrepareForFinalSyncComplete = status.PrepareForFinalSyncComplete && sender != nil
	status.FinalSyncComplete = false
}

// deleteDestination disowns the PVC only on the way to setting up its source. One that has left rdSpec by then is collected.
func (f *fleet) deleteDestination(s *site, claim string) {
	volume := s.pvcs[claim]
	listed := slices.ContainsFunc(s.live.Spec.VolSync.RSSpec, func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return spec.ProtectedPVC.Name == claim
	})

	if f.hasKey && (listed || !f.withoutSubmariner()) {
		volume.ownedByDestination = false
	}

	delete(s.images, claim)
}

func (f *fleet) operateSecondary(s *site) {
	spec, status := &s.live.Spec, &s.live.Status
	s.restored = false
	clear(s.restoredPVCs)

	for _, claim := range sorted(s.pvcs) {
		volume := s.pvcs[claim]
		volume.lastSync = nil

		switch {
		case !f.byVolSync(s, claim):
			f.demote(s, claim)
		case volume.terminating && !s.running:
			delete(s.pvcs, claim)
		case s.running && len(spec.VolSync.RDSpec) == 0:
			deny(s.live, wire.ConditionDataReady, "Some of the VolSync PVCs are active")
		}
	}

	for _, claim := range sorted(s.images) {
		if !slices.Contains(received(s.live), claim) {
			f.checkCopyDeleted(s, claim)
			delete(s.images, claim)
			delete(s.pvcs, claim)
		}
	}

	for _, claim := range received(s.live) {
		if !f.hasKey {
			continue
		}

		delete(s.sources, claim)

		if _, listening := s.images[claim]; !listening {
			s.images[claim] = nil
		}

		status.RDInfo = append(status.RDInfo, ramen.VolSyncReplicationDestinationInfo{
			ProtectedPVC: ramen.ProtectedPVC{Namespace: "shop", Name: claim}, RsyncTLS: &ramen.RsyncTLSConfig{Address: claim + "." + s.name},
		})
	}
}

// demote makes a native volume secondary. For a relocation that takes a deleted PVC, and is its last sync.
func (f *fleet) demote(s *site, claim string) {
	volume := s.pvcs[claim]

	switch {
	case s.running:
	case !volume.protected:
		volume.demoted = true
	case s.live.Spec.Action == ramen.VRGActionFailover:
		volume.demoted = true
	case volume.terminating && !volume.demoted:
		volume.demoted = f.mirror(s, claim)
	}

	if volume.demoted && s.mirrors[claim] == nil || volume.demoted && volume.data.includes(s.mirrors[claim]) {
		s.mirrors[claim] = volume.data
	}

	switch {
	case !volume.demoted:
		deny(s.live, wire.ConditionDataReady, "Some PVCs cannot become secondary yet")
		s.live.Status.ProtectedPVCs = append(s.live.Status.ProtectedPVCs,
			ramen.ProtectedPVC{Namespace: "shop", Name: claim, StorageClassName: new(f.classOf(claim))})
	case volume.terminating:
		delete(s.pvcs, claim)
	}
}

func received(v *vrg) []string {
	var claims []string

	for _, spec := range v.Spec.VolSync.RDSpec {
		claims = append(claims, spec.ProtectedPVC.Name)
	}

	return claims
}
