// Package release makes stand-ins for the CRDs of Ramen's older releases, by taking fields out of today's.
package release

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// added lists the VRG's fields by the release of OpenShift Data Foundation that brought them. "5" is Ramen's main branch.
var added = map[string][]string{
	"5":    {"spec.staticIPTranslationSpec", "status.staticIPDiscovery"},
	"4.22": {"spec.dryRun", "spec.async.peerClasses.global", "spec.sync.peerClasses.global"},
	"4.21": {"spec.volSync.rsSpec", "spec.volSync.rdSpec.moverConfig", "status.rdInfo"},
	"4.20": {
		"spec.async.peerClasses.grouping", "spec.async.peerClasses.groupreplicationID", "spec.async.peerClasses.offloaded",
		"spec.sync.peerClasses.grouping", "spec.sync.peerClasses.groupreplicationID", "spec.sync.peerClasses.offloaded",
	},
	"4.19": {"status.pvcgroups"},
	"4.18": {"spec.async.peerClasses", "spec.sync.peerClasses", "spec.volSync.moverConfig"},
}

// VRG returns the CRD of VolumeReplicationGroups as a release from "4.17" to "4.22" has it.
func VRG(current *apiextensionsv1.CustomResourceDefinition, release string) *apiextensionsv1.CustomResourceDefinition {
	var later []string

	for since, fields := range added {
		if since > release {
			later = append(later, fields...)
		}
	}

	return Without(current, later...)
}

// Without returns a copy of a CRD that lacks the fields. A path such as "spec.dryRun" goes through lists.
func Without(crd *apiextensionsv1.CustomResourceDefinition, fields ...string) *apiextensionsv1.CustomResourceDefinition {
	crd = crd.DeepCopy()
	for _, field := range fields {
		remove(*crd.Spec.Versions[0].Schema.OpenAPIV3Schema, field)
	}

	return crd
}

func remove(schema apiextensionsv1.JSONSchemaProps, path string) {
	if schema.Items != nil {
		schema = *schema.Items.Schema
	}

	if name, rest, nested := strings.Cut(path, "."); nested {
		remove(schema.Properties[name], rest)
	} else {
		delete(schema.Properties, name)
	}
}
