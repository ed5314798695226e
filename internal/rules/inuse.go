package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

var editIrreversible = define("edit-irreversible", Refused,
	"The work agent puts the hub's VRG back within minutes. The latch would refuse that, and the hub's later updates with it.")

// liveLatch is the latch for a VRG on its cluster, where its status says which StorageClasses have PVCs. A class with
// none has nothing to lose, and latching it would refuse the work agent for ever after somebody added its entry by hand.
func liveLatch(before, after *vrg, user UserInfo) []Finding {
	findings := latch(before, after, user)
	if !slices.ContainsFunc(findings, Finding.refused) {
		return findings
	}

	status := before.status()

	inUse := make(map[string]bool, len(status.ProtectedPVCs))
	for _, pvc := range status.ProtectedPVCs {
		inUse[pvc.Class] = true
	}

	for i, finding := range findings {
		var harmless bool

		switch dropped := finding.Rule == entryDropped; {
		case !user.actsForHub():
			// Only a primary lists all its PVCs, and around a final sync it may list none.
			harmless = dropped && finding.class != "" && !inUse[finding.class] && len(inUse) > 0 &&
				before.Spec.ReplicationState == ramen.Primary
		case finding.class != "":
			harmless = !inUse[finding.class] && (dropped || status.reported)
		case dropped:
			// A whole block goes. The cluster ignores a sync block beside an async one.
			harmless = len(inUse) == 0 || finding.Field == before.sync.field && before.async.present
		}

		if harmless {
			downgradeToWarning(findings[i:i+1], "no PVC depends on it")
		}
	}

	return findings
}

// irreversibleEdit refuses a user's edit that the latch admits, but would not let the work agent undo.
func irreversibleEdit(before, after *vrg, remedy remedy) []Finding {
	// A write never carries a status of its own.
	edited := *after
	edited.raw = before.raw

	undoing := liveLatch(&edited, before, UserInfo{WorkAgent: true})

	index := slices.IndexFunc(undoing, Finding.refused)
	if index < 0 {
		return nil
	}

	return []Finding{editIrreversible.at(undoing[index].Field,
		"the hub does not have this edit, and in undoing it %s", undoing[index].Message).
		withRemedy(remedy.reprotect())}
}
