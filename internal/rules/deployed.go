package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

var (
	useVolSyncChanged   = define("use-volsync-changed", Refused, harmOfAChange)
	appNamespaceChanged = define("app-namespace-changed", Refused,
		"The VRGs and the data stay in the old namespace, and Ramen's hub would fail over to new, empty PVCs.")
)

// latchedAnnotations finds changes to the annotations that a DRPC keeps from its deployment on.
func (val validator) latchedAnnotations(before, after *ramen.DRPlacementControl) []Finding {
	works := val.inventory.find(belongsTo, keyOfDRPC(before).path())
	remedy := remedy{drpc: keyOfDRPC(before), cluster: before.Annotations[wire.AnnotationLastCluster]}
	findings := slices.Concat(val.useVolSyncChange(before, after, works, remedy), val.appNamespaceChange(before, after, works, remedy))

	// A file in a repository has no status, so there a warning is all that can be given.
	if phase := before.Status.Phase; remedy.cluster == "" && len(works) == 0 && (phase == "" || phase == ramen.Initiating) {
		return downgradeToWarning(findings, "nothing shows that it is deployed")
	}

	return findings
}

func (val validator) useVolSyncChange(before, after *ramen.DRPlacementControl, works []*entry, remedy remedy) []Finding {
	forced := peerclass.ForcesVolSync(after.Annotations)
	if forced == peerclass.ForcesVolSync(before.Annotations) || !val.switchesMechanism(after, works) {
		return nil
	}

	edit := drpcEdit{annotations: map[string]*string{wire.AnnotationUseVolSync: nil}}
	if forced {
		edit.annotations[wire.AnnotationUseVolSync] = new(wire.True)
	}

	return []Finding{useVolSyncChanged.at(useVolSyncField, "going from %s to %s moves a deployed workload between %s and %s",
		Quote(before.Annotations[wire.AnnotationUseVolSync]), Quote(after.Annotations[wire.AnnotationUseVolSync]),
		peerclass.VolumeReplication, peerclass.VolSync).withRemedy(remedy.reprotectWith(edit))}
}

// switchesMechanism asks of the DRPC's VRGs what the hub asks before it passes the annotation on to them.
func (val validator) switchesMechanism(drpc *ramen.DRPlacementControl, works []*entry) bool {
	if len(works) == 0 {
		policy := val.inventory.policy(drpc.Spec.DRPolicyRef.Name)

		return policy == nil || !peerclass.Metro(policy)
	}

	return slices.ContainsFunc(works, func(work *entry) bool {
		return work.vrg.classes.SwitchesMechanism(work.vrg.forcesVolSync, peerclass.ForcesVolSync(drpc.Annotations))
	})
}

func (val validator) appNamespaceChange(before, after *ramen.DRPlacementControl, works []*entry, remedy remedy) []Finding {
	old, next := before.Annotations[wire.AnnotationAppNamespace], after.Annotations[wire.AnnotationAppNamespace]
	if old == next || val.UserInfo.Orchestrator {
		return nil
	}

	// The works say where the VRGs really are, so an edit that got past the guard can be taken back.
	if len(works) > 0 {
		old = works[0].vrg.namespace
	}

	backToVRGs := slices.ContainsFunc(works, func(work *entry) bool { return work.vrg.namespace == appNamespace(after) })

	switch {
	case old == "" || old == appNamespace(after) || backToVRGs:
		return nil
	case next == "":
		// `kubectl replace` drops every annotation that the hub keeps, and may be how a failover is ordered.
		return []Finding{appNamespaceChanged.at(appNamespaceField,
			"the VRGs are in %s, and without this annotation the hub may look for them elsewhere", Quote(old)).asWarning()}
	}

	change := appNamespaceChanged.at(appNamespaceField, "the VRGs are in %s, and would not follow it to %s", Quote(old), Quote(next))
	if CheckAppNamespace(next) == nil {
		change.Remedy = remedy.reprotectWith(drpcEdit{annotations: map[string]*string{wire.AnnotationAppNamespace: &next}})
	}

	return []Finding{change}
}
