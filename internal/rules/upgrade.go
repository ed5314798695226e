package rules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

var profilesCarriedOver = define("profiles-carried-over", Defaulted,
	"Ramen's OLM bundles hold a config with no S3 profiles, and an upgrade writes it over the live one.")

// isUpgrade reports whether OLM is writing the ConfigMap of a bundle. It may do so under an OperatorGroup's own service
// account, but always makes the new ClusterServiceVersion the owner.
func (val validator) isUpgrade(before, after *corev1.ConfigMap) bool {
	if before == nil || after == nil {
		return false
	}

	return val.UserInfo.OLM || slices.ContainsFunc(after.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "ClusterServiceVersion" &&
			!slices.ContainsFunc(before.OwnerReferences, func(old metav1.OwnerReference) bool { return old.Name == owner.Name })
	})
}

// carryProfilesOver keeps every profile through an upgrade. One that nothing uses yet may be what a failover will need.
func (d *defaulter) carryProfilesOver() []Finding {
	oldMap, newMap, faults := decodeBoth[corev1.ConfigMap](d.Request)
	if faults != nil || !d.isUpgrade(oldMap, newMap) || !Judges(Key{KindConfigMap, newMap.Namespace, newMap.Name}) {
		return nil
	}

	before, after := readConfig(oldMap), readConfig(newMap)
	if after.err != nil || len(after.profiles) > 0 || len(before.profiles) == 0 {
		return nil
	}

	text, err := after.parsed.WithProfilesOf(before.parsed)
	if err != nil {
		return []Finding{profilesCarriedOver.at(configField, "the S3 profiles could not be kept: %s", Plain(err.Error())).asWarning()}
	}

	d.add("/data", with(newMap.Data, wire.ConfigKey, text))

	if before.defaultProfile != "" && after.defaultProfile == "" {
		d.add("/metadata/annotations", with(newMap.Annotations, wire.AnnotationDefaultProfile, before.defaultProfile))
	}

	return []Finding{profilesCarriedOver.at(configField, "OLM's config has no S3 profiles, so %s were kept; every other setting is OLM's",
		listOf(before.profiles, Quote))}
}

// with returns a copy of a map, which may be nil, with one more entry.
func with(entries map[string]string, key, value string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, entries)
	all[key] = value

	return all
}
