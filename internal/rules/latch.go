package rules

import (
	"bytes"
	"encoding/json"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// The matchConditions in webhooks/registration must send the webhook every write that this file refuses.

const harmOfAChange = "Ramen does not move volumes between schemes: replication stops, and a failover may find no usable copy."

var (
	schemeChanged = define("scheme-changed", Refused, harmOfAChange)
	entryDropped  = define("entry-dropped", Refused,
		"Without its entry a class's PVCs stall the whole VRG, or are protected by whatever scheme Ramen finds next.")
	schemeAmbiguous = define("scheme-ambiguous", Warned,
		"The last entry wins, so the order of the list decides how the class is protected.")
)

// latch returns the ways in which a write changes how existing volumes are protected.
func latch(before, after *vrg, writer UserInfo) []Finding {
	mayGroup := writer.Orchestrator && after.Metadata.Annotations[wire.AnnotationConsistencyGroups] == wire.True

	findings := slices.Concat(
		before.sync.changes(after.sync, mayGroup),
		before.async.changes(after.async, mayGroup),
		otherModeAdded(before, after, writer),
		mechanismChanges(before, after),
	)

	if writer.Orchestrator && isRewrite(before, after) {
		return downgradeToWarning(findings, "the hub rewrites secondaries, and VRGs during an action")
	}

	return findings
}

// isRewrite reports whether a write is one in which Ramen's hub replaces the peerClasses without comparing them: any write
// to a secondary, and each step of an action. Refusing one would block a failover.
func isRewrite(before, after *vrg) bool {
	return after.Spec.ReplicationState == ramen.Secondary || before.Spec.step != after.Spec.step ||
		!slices.EqualFunc(before.Spec.VolSync.RDSpec, after.Spec.VolSync.RDSpec,
			func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}

type classScheme struct {
	class  string
	scheme peerclass.Scheme
}

func (b block) changes(after block, mayGroup bool) []Finding {
	if b.present && !after.present {
		return []Finding{entryDropped.at(b.field, "the block would be dropped%s", b.contents())}
	}

	var findings []Finding

	for _, class := range b.classes() {
		if _, kept := after.last[class]; !kept {
			was, _ := b.scheme(class)
			findings = append(findings, entryDropped.at(b.field+".peerClasses",
				"StorageClass %s would lose its entry (%s)", Quote(class), was).ofClass(class))
		}
	}

	listed := make(map[classScheme]bool, len(b.Entries))
	for _, entry := range b.Entries {
		listed[classScheme{entry.StorageClassName, b.Scheme(entry)}] = true
	}

	for index, entry := range after.Entries {
		class, scheme := entry.StorageClassName, after.Scheme(entry)
		was, latched := b.scheme(class)

		ungrouped := scheme
		ungrouped.Grouping = false

		switch {
		case !latched, scheme == was, mayGroup && ungrouped == was:
		case after.last[class] == index:
			findings = append(findings, schemeChanged.at(after.entryField(index),
				"StorageClass %s would change from %s to %s", Quote(class), was, scheme).ofClass(class))
		case !listed[classScheme{class, scheme}]:
			findings = append(findings, secondEntry(after, index, was))
		}
	}

	return findings
}

func secondEntry(b block, index int, was peerclass.Scheme) Finding {
	entry := b.Entries[index]

	return schemeChanged.at(b.entryField(index), "StorageClass %s has %s, and would get a second entry with %s",
		Quote(entry.StorageClassName), was, b.Scheme(entry)).ofClass(entry.StorageClassName)
}

func (b block) contents() string {
	if len(b.last) == 0 {
		return ""
	}

	return ", and with it " + listOf(b.classes(), func(class string) string {
		scheme, _ := b.scheme(class)

		return "StorageClass " + Quote(class) + " (" + scheme.String() + ")"
	})
}

// otherModeAdded judges a sync VRG that gains an async block, and the reverse. With both, the cluster follows async.
func otherModeAdded(before, after *vrg, writer UserInfo) []Finding {
	if before.sync.present && !before.async.present && after.async.present {
		return syncToAsync(before.sync, after.async)
	}

	if !after.async.present {
		return nil
	}

	var findings []Finding

	for index, entry := range after.sync.Entries {
		_, known := before.sync.last[entry.StorageClassName]
		if was, latched := before.async.scheme(entry.StorageClassName); latched && !known {
			findings = append(findings, secondEntry(after.sync, index, was))
		}
	}

	if writer.Orchestrator {
		return downgradeToWarning(findings, "the async block still decides")
	}

	return findings
}

func syncToAsync(sync, async block) []Finding {
	var findings []Finding

	for _, class := range sync.classes() {
		was, _ := sync.scheme(class)
		if scheme, found := async.scheme(class); found {
			findings = append(findings, schemeChanged.at(async.entryField(async.last[class]),
				"StorageClass %s would change from %s to %s", Quote(class), was, scheme))
		}
	}

	if len(findings) == 0 || len(findings) < len(sync.last) {
		findings = append(findings, schemeChanged.at(async.field,
			"the block takes precedence over spec.sync, so every PVC would change from %s to async", peerclass.Synchronous))
	}

	return findings
}

// combine puts the latch's findings before the other faults. It then leaves out scheme-ambiguous, which would repeat them.
func combine(changes, faults []Finding) []Finding {
	return append(changes, slices.DeleteFunc(faults, func(f Finding) bool { return len(changes) > 0 && f.Rule == schemeAmbiguous })...)
}

// ambiguities finds the classes that are listed with more than one scheme.
func (b block) ambiguities() []Finding {
	var findings []Finding

	seen := map[string]bool{}

	for index, entry := range b.Entries {
		class := entry.StorageClassName
		if winner, found := b.scheme(class); found && winner != b.Scheme(entry) && !seen[class] {
			seen[class] = true
			findings = append(findings, schemeAmbiguous.at(b.entryField(index),
				"StorageClass %s is listed with %s, but a later entry with %s wins", Quote(class), b.Scheme(entry), winner).
				about(b.field, class))
		}
	}

	return findings
}
