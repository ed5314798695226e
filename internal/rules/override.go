package rules

import (
	"slices"
	"strings"

	"github.com/drlatch/drlatch/api/wire"
)

// markOverridable gives refusals the reason in the override annotation. A reason left from an earlier write does not count.
func markOverridable(findings []Finding, before, after map[string]string) []Finding {
	reason := after[wire.AnnotationOverride]
	if reason == before[wire.AnnotationOverride] || strings.TrimSpace(reason) == "" {
		return findings
	}

	for i := range findings {
		if findings[i].Outcome == Refused && findings[i].Override == "" {
			findings[i].Override = reason
		}
	}

	return findings
}

// GrantOverride overrules the refusals that the write gives a reason for.
func GrantOverride(findings []Finding) {
	for i := range findings {
		if findings[i].Override != "" {
			findings[i].Outcome = Overridden
		}
	}
}

// copyOverrideToVRGs copies an override that was given on the hub into a work's VRGs. The managed cluster's guard sees
// only the VRG, and would otherwise refuse the work agent.
func (d *defaulter) copyOverrideToVRGs(before, after *work) {
	news := after.vrgs()
	latched, kept := byKey(before.vrgs()), byKey(news)

	for _, m := range news {
		previous, found := m.predecessor(latched, kept)
		if !found || m.err != nil || m.Metadata.Name == "" {
			continue
		}

		// A new reason on the VRG itself is not replaced.
		own := m.Metadata.Annotations[wire.AnnotationOverride]
		if own != "" && own != previous.Metadata.Annotations[wire.AnnotationOverride] {
			continue
		}

		refusals := slices.DeleteFunc(latch(previous.vrg, m.vrg, d.UserInfo), func(f Finding) bool { return !f.refused() })

		reason := d.overrideOfDRPC(previous, m, refusals, after.Metadata)

		markOverridable(refusals, before.Metadata.Annotations, after.Metadata.Annotations)

		if len(refusals) > 0 && refusals[0].Override != "" {
			reason = refusals[0].Override
		}

		if reason != "" && reason != own {
			d.add(m.pointer()+"/metadata/annotations", with(m.Metadata.Annotations, wire.AnnotationOverride, reason))
		}
	}
}

// overrideOfDRPC returns the DRPC's override, if the VRG needs it. Ramen's own hub copies a DRPC's use-volsync annotation
// to the VRG, but not the override that allowed the change. That hub also rebuilds the VRG's annotations on every
// reconcile, which could drop the override before the work agent has delivered it.
func (d *defaulter) overrideOfDRPC(previous, m manifest, refusals []Finding, work metadata) string {
	owner, _ := ownerOf(m.vrg, work)

	found := d.inventory.entries[owner]
	if !d.UserInfo.Orchestrator || found == nil || found.drpc.forcesVolSync != m.forcesVolSync() {
		return ""
	}

	other := slices.ContainsFunc(refusals, func(f Finding) bool { return f.Field != useVolSyncField })
	if len(refusals) > 0 && !other || previous.Metadata.Annotations[wire.AnnotationOverride] == found.drpc.override {
		return found.drpc.override
	}

	return ""
}
