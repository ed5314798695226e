package rules

import (
	"slices"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

var (
	mechanismSwitched    = define("mechanism-switched", Refused, harmOfAChange)
	firstListContradicts = define("first-list-contradicts", Refused, harmOfAChange)
	firstListIncomplete  = define("first-list-incomplete", Warned,
		"Ramen processes no PVC of a VRG whose list lacks the class of one.")
)

const volSyncDisabledField = "spec.volSync.disabled"

var useVolSyncField = annotationField(wire.AnnotationUseVolSync)

// mechanismChanges finds what moves a class between VolSync and native replication without a change to its entry.
func mechanismChanges(before, after *vrg) []Finding {
	if !before.async.present {
		return nil
	}

	annotationChanged := before.forcesVolSync() != after.forcesVolSync()
	disabling := after.Spec.VolSync.Disabled && !before.Spec.VolSync.Disabled

	switch {
	case len(before.async.last) > 0:
		return switchedClasses(before, after, disabling)
	case annotationChanged || disabling || len(after.async.last) > 0:
		return switchedPVCs(before, after, annotationChanged, disabling)
	default:
		return nil
	}
}

func switchedClasses(before, after *vrg, disabling bool) []Finding {
	var findings []Finding

	wasForced, forced := before.forcesVolSync(), after.forcesVolSync()

	for _, class := range before.async.SwitchedClasses(wasForced, forced) {
		scheme, _ := before.async.scheme(class)
		findings = append(findings, mechanismSwitched.at(useVolSyncField,
			"StorageClass %s would change from %s to %s", Quote(class), scheme.Mechanism(wasForced), scheme.Mechanism(forced)).ofClass(class))
	}

	for _, class := range before.async.classes() {
		scheme, _ := before.async.scheme(class)
		if disabling && scheme.Mechanism(wasForced) == peerclass.VolSync && scheme.Mechanism(forced) == peerclass.VolSync {
			findings = append(findings, mechanismSwitched.at(volSyncDisabledField,
				"StorageClass %s would change from %s to no replication", Quote(class), peerclass.VolSync).ofClass(class))
		}
	}

	return findings
}

// switchedPVCs judges a VRG that has no peerClasses yet. Only its status tells how each class is protected.
func switchedPVCs(before, after *vrg, annotationChanged, disabling bool) []Finding {
	pvcs := onePerClass(before.status().ProtectedPVCs)
	if len(pvcs) == 0 && annotationChanged {
		return []Finding{mechanismSwitched.at(useVolSyncField,
			"nothing here says how the PVCs are protected, so this may change their mechanism").asWarning()}
	}

	var findings []Finding

	for _, pvc := range pvcs {
		was, other := peerclass.VolumeReplication, peerclass.VolSync
		if pvc.ByVolSync {
			was, other = other, was
		}

		subject := "StorageClass " + Quote(pvc.Class) + " (PVC " + Quote(pvc.Name) + ")"
		scheme, listed := after.async.scheme(pvc.Class)

		switch next := scheme.Mechanism(after.forcesVolSync()); {
		case listed && pvc.ByVolSync != (next == peerclass.VolSync):
			findings = append(findings, firstListContradicts.at(after.async.entryField(after.async.last[pvc.Class]),
				"%s would change from %s, as status.protectedPVCs has it, to %s", subject, was, next))
		case disabling && pvc.ByVolSync:
			findings = append(findings, mechanismSwitched.at(volSyncDisabledField,
				"%s would change from %s to no replication", subject, was))
		case !listed && annotationChanged && pvc.ByVolSync != after.forcesVolSync():
			findings = append(findings, mechanismSwitched.at(useVolSyncField, "%s could change from %s to %s", subject, was, other))
		case !listed && len(after.async.last) > 0 && pvc.Class != "":
			findings = append(findings, firstListIncomplete.at("spec.async.peerClasses", "%s has no entry", subject))
		}
	}

	return findings
}

func onePerClass(pvcs []protectedPVC) []protectedPVC {
	type protection struct {
		class     string
		byVolSync bool
	}

	seen := map[protection]bool{}

	return slices.DeleteFunc(pvcs, func(pvc protectedPVC) bool {
		key := protection{pvc.Class, pvc.ByVolSync}
		defer func() { seen[key] = true }()

		return seen[key]
	})
}

// usesVolSync reports whether turning VolSync off would leave a class of the VRG with no replication.
func (v *vrg) usesVolSync() bool {
	if !v.async.present || v.Spec.VolSync.Disabled {
		return false
	}

	if len(v.async.last) == 0 {
		return len(v.Spec.VolSync.RDSpec) > 0 ||
			slices.ContainsFunc(v.status().ProtectedPVCs, func(pvc protectedPVC) bool { return pvc.ByVolSync })
	}

	return slices.ContainsFunc(v.async.classes(), func(class string) bool {
		scheme, _ := v.async.scheme(class)

		return scheme.Mechanism(v.forcesVolSync()) == peerclass.VolSync
	})
}
