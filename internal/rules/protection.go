package rules

import (
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

var (
	selectorChanged = define("selector-changed", Refused,
		"A PVC that leaves the selector stops replicating, and its objects are deleted from S3.")
	profilesEmptied = define("profiles-emptied", Refused,
		"A VRG with no S3 store saves nothing, so a failover could not restore the PVs and PVCs that come later.")
)

// protectionChanges finds a user's edits that change what a VRG protects, or stop it from storing what a recovery needs.
// They are refused where a hub manages the VRG, since the hub would go on reporting the workload as protected.
func (val validator) protectionChanges(before, after *vrg, work metadata) []Finding {
	if val.UserInfo.actsForHub() {
		return nil
	}

	var findings []Finding

	remedy := val.remedyFor(before, work)

	if old, next := before.selector(), after.selector(); selectorText(old) != selectorText(next) {
		findings = append(findings, selectorChanged.at("spec.pvcSelector", "it would change from %s to %s",
			Quote(selectorText(old)), Quote(selectorText(next))).withRemedy(remedy.newSelector(old, next)))
	}

	if before.hasStore() && !after.hasStore() {
		findings = append(findings, profilesEmptied.at("spec.s3Profiles", "%s would go, and leave no S3 store",
			listOf(before.Spec.S3Profiles, Quote)).withRemedy("To use another store, change the DRCluster's s3ProfileName on the hub.\n"+
			remedy.disable()))
	}

	if !before.managedByHub() && work.Annotations[wire.AnnotationDRPCName] == "" {
		for i := range findings {
			findings[i].Outcome, findings[i].Remedy = Warned, ""
		}
	}

	return findings
}

func (v *vrg) hasStore() bool {
	return slices.ContainsFunc(v.Spec.S3Profiles, func(profile string) bool { return profile != wire.NoS3 && profile != "" })
}

func (v *vrg) selector() *metav1.LabelSelector {
	return decodeLenient[metav1.LabelSelector](v.Spec.PVCSelector)
}

// selectorText is the same for two spellings of one selector.
func selectorText(selector *metav1.LabelSelector) string {
	return metav1.FormatLabelSelector(selector)
}

// newSelector takes a new DRPC, because a DRPC's pvcSelector is immutable.
func (r remedy) newSelector(old, next *metav1.LabelSelector) string {
	var encoded [2][]byte

	// A valid selector holds nothing that a shell would interpret.
	for i, selector := range []*metav1.LabelSelector{old, next} {
		if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
			return r.disable()
		}

		encoded[i], _ = json.Marshal(selector)
	}

	patch, err := jsonpatch.CreateMergePatch(encoded[0], encoded[1])
	if err != nil {
		return r.disable()
	}

	return r.reprotectWith(drpcEdit{pvcSelector: patch})
}
