package plan_test

import (
	"maps"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/peerclass"
)

// data is what a volume holds: numbered writes, in order. The first formats the volume, and so tells it from any other.
type data []int

func (d data) sameVolume(other data) bool { return len(d) > 0 && len(other) > 0 && d[0] == other[0] }

func (d data) includes(other data) bool {
	return len(d) >= len(other) && slices.Equal(d[:len(other)], other)
}

// pvc is a claim on one cluster.
type pvc struct {
	data data
	// protected is the dr-cluster operator's finalizer.
	protected, terminating bool
	// demoted is a native volume that receives from its peer.
	demoted bool
	// ownedByDestination is the ownerReference that Ramen 4.21 leaves on a PVC that VolSync has restored.
	ownedByDestination bool
	lastSync           *metav1.Time
}

// source is a VolSync ReplicationSource. Nothing but deleting it undoes stopped.
type source struct {
	stopped, finalSyncDone bool
}

// storage is what one cluster holds of the application.
type storage struct {
	pvcs    map[string]*pvc
	sources map[string]*source
	// images has a key for each ReplicationDestination, and a value once it has received a sync.
	images map[string]data
	// mirrors are the copies that native replication keeps, with or without a PVC.
	mirrors map[string]data
}

func newStorage() storage {
	return storage{pvcs: map[string]*pvc{}, sources: map[string]*source{}, images: map[string]data{}, mirrors: map[string]data{}}
}

func sorted[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }

// deploy does what Argo CD does: it creates each PVC that is missing, empty, and deletes them all with the workload.
func (f *fleet) deploy(s *site) {
	// A workload may outlive its placement, but not one that a relocation has taken out of the decision.
	outlives := f.placement.Gone && (s.live == nil || primary(s.live) && !s.live.Spec.RunFinalSync)
	if !s.up || s.deployerDown || f.placement.Undecided || outlives {
		return
	}

	wasRunning := s.running
	s.running = f.placement.Current == s.name || f.placement.Retained == s.name

	for _, claim := range sorted(s.pvcs) {
		_, wanted := f.claims[claim]
		if s.running && !wanted || wasRunning && !s.running {
			s.deletePVC(claim)
		}
	}

	for _, claim := range sorted(f.claims) {
		// A new PVC comes with a release, which reaches the current cluster alone.
		isNew := f.history.latest[claim] == nil
		if s.running && s.pvcs[claim] == nil && (!isNew || s == f.owner()) {
			s.pvcs[claim] = &pvc{}
			f.writeTo(s, claim)
		}
	}
}

func (s *site) deletePVC(claim string) {
	if s.pvcs[claim].protected {
		s.pvcs[claim].terminating = true
	} else {
		delete(s.pvcs, claim)
	}
}

// work makes the workload write to each of its volumes.
func (f *fleet) work(s *site) {
	for _, claim := range sorted(s.pvcs) {
		if s.up && s.running && !s.pvcs[claim].terminating && len(s.pvcs[claim].data) > 0 {
			f.writeTo(s, claim)
		}
	}
}

func (f *fleet) writeTo(s *site, claim string) {
	f.history.lastWrite++

	volume := s.pvcs[claim]
	volume.data = append(slices.Clip(volume.data), f.history.lastWrite)

	if s.name == f.history.owner || f.history.latest[claim] == nil {
		f.history.latest[claim] = volume.data
	}
}

// replicate does what VolSync and the storage do in one scheduling interval.
func (f *fleet) replicate(s *site) {
	peer := f.other(s)
	if !s.up || !primary(s.live) || f.replicationPaused {
		return
	}

	for _, claim := range sorted(s.pvcs) {
		volume, sender := s.pvcs[claim], s.sources[claim]
		_, listening := peer.images[claim]
		// A promoted VRG pauses each destination that it has restored from.
		listening = listening && !peer.restoredPVCs[claim]
		finalSync := s.live.Spec.RunFinalSync && volume.terminating && !s.running

		switch {
		case !volume.protected:
		case !f.byVolSync(s, claim):
			f.mirror(s, claim)
		case sender != nil && listening && peer.up && f.canSync(s, claim) && f.reaches(s, claim) && (!sender.stopped || finalSync):
			f.checkSync(s, claim, peer.images[claim])
			peer.images[claim], sender.finalSyncDone = volume.data, finalSync
			f.synced(volume)

			if copied := peer.pvcs[claim]; copied != nil && !peer.running {
				copied.data = volume.data
			}
		}
	}
}

// mirror copies a native volume, and reports whether it could. Storage sends nothing to a volume that is primary too.
func (f *fleet) mirror(s *site, claim string) bool {
	peer, volume := f.other(s), s.pvcs[claim]

	theirs := peer.pvcs[claim]
	if !peer.up && !peerclass.Metro(f.policy) || theirs != nil && !theirs.demoted {
		return false
	}

	f.checkSync(s, claim, peer.mirrors[claim])
	peer.mirrors[claim] = volume.data

	// A cluster uploads a PV once. It does not notice that the other cluster has purged it.
	if !s.uploaded[claim] && !s.live.Spec.DryRun {
		s.uploaded[claim], f.storedPVs[claim] = true, true
	}

	f.synced(volume)

	return true
}

// synced reports a sync once an interval, so that a fleet that is left alone falls silent.
func (f *fleet) synced(volume *pvc) {
	if volume.lastSync == nil || f.now.Sub(volume.lastSync.Time) > 5*time.Minute {
		volume.lastSync = &metav1.Time{Time: f.now}
	}
}

func (f *fleet) canSync(s *site, claim string) bool {
	addressed := slices.ContainsFunc(s.live.Spec.VolSync.RSSpec, func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return spec.ProtectedPVC.Name == claim && spec.RsyncTLS != nil
	})

	return f.hasKey && (addressed || !f.withoutSubmariner())
}

// reaches reports whether a source has its destination's own address.
func (f *fleet) reaches(s *site, claim string) bool {
	return !f.withoutSubmariner() || slices.ContainsFunc(s.live.Spec.VolSync.RSSpec, func(spec ramen.VolSyncReplicationSourceSpec) bool {
		return spec.RsyncTLS != nil && spec.RsyncTLS.Address == claim+"."+f.other(s).name
	})
}
