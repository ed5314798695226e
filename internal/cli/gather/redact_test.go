package gather

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestNoPlaceKeepsASecret(t *testing.T) {
	// aHVudGVyMg== is hunter2.
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: kept}, data: {key: aHVudGVyMg==}}"

	for name, text := range map[string]string{
		"a work":        "spec: {workload: {manifests: [" + secret + "]}}",
		"a view":        "status: {result: {kind: Secret, metadata: {name: kept}, stringData: {key: hunter2}}}",
		"a quotation":   "{spec: {manifests: [" + secret + "]}, status: {message: 'hunter2 or aHVudGVyMg== is refused'}}",
		"a Policy":      "objectDefinition: {kind: ConfigurationPolicy, metadata: {name: kept}, spec: {object-templates-raw: hunter2}}",
		"a recipe":      "manifests: [{kind: Recipe, metadata: {name: kept}, spec: {hooks: [{command: mysql -phunter2}]}}]",
		"its arguments": "spec: {recipeParameters: {kept: [hunter2]}}",
		"a class":       "result: {kind: StorageClass, metadata: {name: kept}, parameters: {restuserkey: hunter2}}",
		"annotations":   "metadata: {annotations: {drlatch.io/volumes: kept, note: hunter2, notdrlatch.io/note: hunter2}}",
		"a PVC's":       "rdSpec: [{protectedPVC: {name: kept, annotations: {note: hunter2}}}]",
		"a pod":         "containers: [{name: kept, env: [{name: PASSWORD, value: hunter2}]}]",
		"feedback":      "manifests: [{resourceMeta: {name: kept}, statusFeedback: {values: [{fieldValue: {string: hunter2}}]}}]",
		"a URL":         "message: https://me:hunter2@kept.example/bucket",
		"a config":      `data: {old: hunter2, ramen_manager_config.yaml: "# hunter2\nsecretKey: hunter2\nramenOpsNamespace: kept"}`,
		"a broken one":  `{metadata: {name: kept}, data: {ramen_manager_config.yaml: "[hunter2"}}`,
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(text), &object); err != nil {
			t.Fatalf("%s: %v", name, err)
		}

		r := &redactor{}

		encoded, err := yaml.Marshal(r.redact(object))
		if err != nil {
			t.Fatal(err)
		}

		if got := r.scrubber()(string(encoded)); strings.Contains(got, "hunter2") || strings.Contains(got, "aHVudGVyMg") ||
			!strings.Contains(got, "kept") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
