package rules

import (
	"slices"
	"strings"

	"github.com/drlatch/drlatch/api/wire"
)

// offerOverride marks refusals with the reason in the annotation. One left over from an earlier write does not count.
func offerOverride(findings []Finding, before, after map[string]string) []Finding {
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

// passOverrideOn copies an override that was given on the hub into a work's VRGs, since only they reach the cluster.
func (d *defaulter) passOverrideOn(before, after *work) {
	news := after.vrgs()
	latched, kept := byKey(before.vrgs()), byKey(news)

	for _, m := range news {
		previous, found := m.predecessor(latched, kept)
		if !found || m.err != nil || m.Metadata.Name == "" {
			continue
		}

		// A new reason on the VRG itself stands.
		own := m.Metadata.Annotations[wire.AnnotationOverride]
		if own != "" && own != previous.Metadata.Annotations[wire.AnnotationOverride] {
			continue
		}

		refusals := slices.DeleteFunc(latch(previous.vrg, m.vrg, d.UserInfo), func(f Finding) bool { return !f.refused() })

		reason := d.overrideOfDRPC(previous, m, refusals, after.Metadata)
		if offerOverride(refusals, before.Metadata.Annotations, after.Metadata.Annotations); len(refusals) > 0 && refusals[0].Override != "" {
			reason = refusals[0].Override
		}

		if reason != "" && reason != own {
			d.add(m.pointer()+"/metadata/annotations", with(m.Metadata.Annotations, wire.AnnotationOverride, reason))
		}
	}
}

// overrideOfDRPC is for Ramen's own hub, which copies a DRPC's use-volsync annotation but not the override that let it
// change. It also rebuilds the annotations on every pass, which could drop the override before the agent has seen it.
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
