package standin

import (
	"context"
	"errors"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// progress is how far a primary has got with one PVC.
type progress struct {
	unbound, ready, sending, prepared, finalSynced bool
	lastSync                                       *metav1.Time
}

func inFinalSync(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg.Spec.PrepareForFinalSync || vrg.Spec.RunFinalSync
}

// isMet reports whether a condition has become True since the VRG was last a secondary.
func isMet(vrg *ramen.VolumeReplicationGroup, kind string) bool {
	c := meta.FindStatusCondition(vrg.Status.Conditions, kind)

	return c != nil && c.Status == metav1.ConditionTrue && c.Reason != "Unused"
}

func (o *operator) asPrimary(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	vrg.Status.RDInfo = nil
	if !isMet(vrg, clusterDataReady) {
		if err := o.restore(ctx, vrg); err != nil {
			report(vrg, condition(clusterDataReady, false, "Error", "Failed to restore PVs/PVCs: "+err.Error()),
				condition(dataReady, false, "Progressing", "PVCs are not restored yet"))

			return err
		}

		report(vrg, condition(clusterDataReady, true, "Restored", "Restored PVs and PVCs"),
			condition(dataReady, false, "Progressing", "PVCs are not promoted yet"))
		// Ramen saves this status before it goes on: once the destinations
		// are gone, a second restore would find no image.
		o.vrgs.Add(client.ObjectKeyFromObject(vrg))

		return nil
	}

	claims, err := o.claims(ctx, vrg)
	if err != nil {
		return err
	}

	if reportUnprotectable(vrg, claims) {
		return nil
	}

	claims, err = o.hold(ctx, vrg, claims)
	if err != nil {
		return err
	}

	if o.site.data != nil && slices.ContainsFunc(claims, func(c claim) bool { return c.entry.ProtectedByVolSync }) {
		if err := o.dropDestinations(ctx, vrg, vrg.Spec.VolSync.RDSpec); err != nil {
			return err
		}
	}

	ready, err := o.promoteAll(ctx, vrg, claims)
	if err != nil {
		return err
	}

	if ready {
		if err := o.restoreWorkload(ctx, vrg); err != nil {
			return err
		}
	}

	return o.upload(ctx, vrg, claims)
}

// reportUnprotectable stalls the whole VRG if any PVC has no mechanism. A new PVC whose class has no peerClass is
// listed without its storageClassName, as the real operator lists it.
func reportUnprotectable(vrg *ramen.VolumeReplicationGroup, claims []claim) (stalled bool) {
	var errs []error
	for _, c := range claims {
		errs = append(errs, c.err)
		if !errors.Is(c.err, errNoPeerClass) {
			continue
		}

		list := &vrg.Status.ProtectedPVCs

		i := slices.IndexFunc(*list, c.is)
		if i < 0 {
			i, *list = len(*list), append(*list, ramen.ProtectedPVC{Namespace: c.Namespace, Name: c.Name})
		}

		setConditions(&(*list)[i].Conditions, vrg.Generation, metav1.Condition{
			Type: dataReady, Status: metav1.ConditionUnknown, Reason: "PeerClassNotFound", Message: c.err.Error(),
		})
	}

	err := errors.Join(errs...)
	if err != nil {
		report(vrg, condition(dataReady, false, "Error", "Failed to process list of PVCs to protect: "+err.Error()))
	}

	return err != nil
}

func (c claim) is(entry ramen.ProtectedPVC) bool {
	return entry.Namespace == c.Namespace && entry.Name == c.Name
}

func (c claim) finalizer() string {
	if c.entry.ProtectedByVolSync {
		return volSyncClaimFinalizer
	}

	return claimFinalizer
}

// hold puts the finalizer on each PVC and returns those still protected. Outside a final sync, deleting a PVC ends
// its protection and takes it out of every store, the peer's included. If the config does not allow that, it stays.
func (o *operator) hold(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) ([]claim, error) {
	var held []claim

	for _, c := range claims {
		var err error

		switch {
		case !deleting(c):
			held, err = append(held, c), addFinalizer(ctx, o, c.PersistentVolumeClaim, c.finalizer())
		case inFinalSync(vrg) || !o.config(ctx).VolumeUnprotectionEnabled:
			held = append(held, c)
		case c.entry.ProtectedByVolSync:
			err = o.unprotect(ctx, c)
		default:
			err = o.inEveryStore(ctx, vrg, func(s *store, ctx context.Context) error { return s.removeClaim(ctx, c) })
			if err == nil {
				err = o.unprotect(ctx, c)
			}
		}

		if err != nil {
			return nil, err
		}
	}

	return held, nil
}

// promoteAll replicates each PVC and reports on all of them.
func (o *operator) promoteAll(ctx context.Context, vrg *ramen.VolumeReplicationGroup, claims []claim) (ready bool, err error) {
	var entries []ramen.ProtectedPVC

	all := progress{ready: true, prepared: true, finalSynced: true}

	for _, c := range claims {
		p, err := o.promote(ctx, vrg, c)
		if err != nil {
			return false, err
		}

		entries = append(entries, c.entryWith(vrg, p))
		all.ready, all.prepared, all.finalSynced = all.ready && p.ready, all.prepared && p.prepared, all.finalSynced && p.finalSynced
	}

	// Ramen's rule: every VolSync PVC was restored, or every one has a source.
	if o.site.data != nil && !everyVolSyncPVCHas(entries, pvsRestored) && !everyVolSyncPVCHas(entries, sourceSetUp) {
		all.ready = false
	}

	status := &vrg.Status
	// A PVC that its final sync has let go of stays listed until the flags are cleared.
	for _, old := range status.ProtectedPVCs {
		if inFinalSync(vrg) && !slices.ContainsFunc(claims, func(c claim) bool { return c.is(old) }) {
			entries = append(entries, old)
		}
	}

	status.ProtectedPVCs = entries
	status.PrepareForFinalSyncComplete = inFinalSync(vrg) && all.prepared
	status.FinalSyncComplete = vrg.Spec.RunFinalSync && all.finalSynced
	reportLastSync(status)

	readiness := condition(dataReady, true, "Ready", "PVCs in the VolumeReplicationGroup are ready for use")
	if !all.ready {
		readiness = condition(dataReady, false, "Progressing", "Not all PVCs are ready")
	}

	report(vrg, readiness, o.dataProtection(ctx, vrg))

	return all.ready, nil
}

// entryWith returns the PVC's entry in a primary's status.
func (c claim) entryWith(vrg *ramen.VolumeReplicationGroup, p progress) ramen.ProtectedPVC {
	c.entry.LastSyncTime = p.lastSync
	if i := slices.IndexFunc(vrg.Status.ProtectedPVCs, c.is); i >= 0 && c.entry.ProtectedByVolSync {
		if restored := meta.FindStatusCondition(vrg.Status.ProtectedPVCs[i].Conditions, pvsRestored); restored != nil {
			c.entry.Conditions = []metav1.Condition{*restored}
		}
	}

	if c.entry.ProtectedByVolSync && p.sending {
		setConditions(&c.entry.Conditions, vrg.Generation, condition(sourceSetUp, true, "SourceInitialized", "Ready"))
	}

	if p.unbound {
		setConditions(&c.entry.Conditions, vrg.Generation, condition(dataReady, false, "Progressing", "PVC not bound yet"))
	}

	return c.entry
}

func everyVolSyncPVCHas(entries []ramen.ProtectedPVC, conditionType string) bool {
	return !slices.ContainsFunc(entries, func(entry ramen.ProtectedPVC) bool {
		return entry.ProtectedByVolSync && !meta.IsStatusConditionTrue(entry.Conditions, conditionType)
	})
}

func (o *operator) promote(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (progress, error) {
	switch {
	case vrg.Spec.Async == nil:
		return progress{ready: true, prepared: true, finalSynced: true}, nil
	case o.site.data == nil:
		return o.pretend(ctx, vrg, c)
	case c.entry.ProtectedByVolSync:
		return o.runSource(ctx, vrg, c)
	default:
		return o.promoteMirror(ctx, vrg, c)
	}
}

// pretend is replication where volumes hold no data: a sync ends once in every interval, and a final sync as soon as
// no pod can write. A primary that no action promoted is not ready until VolSync can start.
func (o *operator) pretend(ctx context.Context, vrg *ramen.VolumeReplicationGroup, c claim) (progress, error) {
	p := progress{ready: true, prepared: true, finalSynced: true}

	if c.entry.ProtectedByVolSync {
		used, err := inUse(ctx, o.site.managed.cache, c.PersistentVolumeClaim)

		p.finalSynced = !used
		if err != nil || !o.hasVolSyncKey(ctx, vrg) {
			p.ready = vrg.Spec.Action != ""

			return p, err
		}

		p.sending = true
	}

	interval, err := time.ParseDuration(vrg.Spec.Async.SchedulingInterval)
	if err != nil || interval <= 0 {
		interval = 24 * time.Hour // Days are the one unit of Ramen's that Go lacks.
	}

	p.lastSync = vrg.Status.LastGroupSyncTime
	if p.lastSync == nil || time.Since(p.lastSync.Time) >= interval {
		p.lastSync = new(metav1.Now())
	}

	o.vrgs.AddAfter(client.ObjectKeyFromObject(vrg), time.Until(p.lastSync.Add(interval)))

	return p, nil
}

// reportLastSync gives the group the oldest of its PVCs' syncs, and none if any of them has had none.
func reportLastSync(status *ramen.VolumeReplicationGroupStatus) {
	status.LastGroupSyncTime = nil
	for _, entry := range status.ProtectedPVCs {
		if entry.LastSyncTime == nil {
			status.LastGroupSyncTime = nil

			return
		}

		if status.LastGroupSyncTime == nil || entry.LastSyncTime.Before(status.LastGroupSyncTime) {
			status.LastGroupSyncTime = entry.LastSyncTime
		}

		status.LastGroupSyncDuration, status.LastGroupSyncBytes = &metav1.Duration{Duration: time.Second}, new(int64(0))
	}
}

func awaitsVolSync(entry ramen.ProtectedPVC) bool {
	return entry.ProtectedByVolSync && entry.LastSyncTime == nil
}

// dataProtection returns a primary's DataProtected condition.
func (o *operator) dataProtection(ctx context.Context, vrg *ramen.VolumeReplicationGroup) metav1.Condition {
	entries := vrg.Status.ProtectedPVCs
	switch {
	case len(entries) == 0:
		return condition(dataProtected, true, "Unused", "No PVCs are protected")
	case vrg.Spec.Async == nil:
		return condition(dataProtected, true, "DataProtected", "PVCs are replicated synchronously")
	case slices.ContainsFunc(entries, awaitsVolSync) && !o.hasVolSyncKey(ctx, vrg):
		return condition(dataProtected, false, "Progressing", "VolSync waits for its pre-shared key")
	case slices.ContainsFunc(entries, awaitsVolSync):
		return condition(dataProtected, false, "Progressing", "Not all VolSync PVCs are protected")
	case slices.ContainsFunc(entries, func(entry ramen.ProtectedPVC) bool { return !entry.ProtectedByVolSync }):
		return condition(dataProtected, false, "Replicating", "PVCs in the VolumeReplicationGroup are replicating")
	}

	return condition(dataProtected, true, "DataProtected", "All VolSync PVCs are protected")
}
