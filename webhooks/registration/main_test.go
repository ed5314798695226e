package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

func TestManifestsAreCurrent(t *testing.T) {
	want, err := render()
	if err != nil {
		t.Fatal(err)
	}

	got, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}

	if !bytes.Equal(got, want) {
		t.Errorf("%s is stale: run make generate", output)
	}
}

// hooks returns the webhooks of both configurations, which share the fields that matter here.
func hooks(t testing.TB) []registrationv1.ValidatingWebhook {
	t.Helper()

	manifests, err := render()
	if err != nil {
		t.Fatal(err)
	}

	var all []registrationv1.ValidatingWebhook

	for document := range bytes.SplitSeq(manifests, []byte("\n---\n")) {
		var configuration registrationv1.ValidatingWebhookConfiguration
		if err := yaml.UnmarshalStrict(document, &configuration); err != nil {
			t.Fatal(err)
		}

		all = append(all, configuration.Webhooks...)
	}

	return all
}

// Kubernetes 1.30, the first with stable matchConditions, takes new expressions in the CEL of 1.29.
func TestConditionsCompileOnTheOldestSupportedKubernetes(t *testing.T) {
	compiler := plugincel.NewCompiler(environment.MustBaseEnvSet(version.MajorMinor(1, 29)))

	for _, hook := range hooks(t) {
		for _, condition := range hook.MatchConditions {
			result := compiler.CompileCELExpression((*matchconditions.MatchCondition)(&condition),
				plugincel.OptionalVariableDeclarations{}, environment.NewExpressions)
			if result.Error != nil {
				t.Errorf("%s: %.1500s", hook.Name, result.Error.Detail)
			}
		}
	}
}

func TestOneListOfOrchestratorsReachesTheFlagAndEveryCondition(t *testing.T) {
	const list = "system:serviceaccount:dr:ramen-hub-operator,system:serviceaccount:agents:edge-work-sa"

	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "testdata/renamed")
	if err != nil {
		t.Fatal(err)
	}

	rendered, err := resources.AsYaml()
	if err != nil {
		t.Fatal(err)
	}

	for text, want := range map[string]int{
		"- --orchestrators=" + list + "\n": 1,
		`username in "` + list + `".split`: strings.Count(string(rendered), "userInfo"),
		"ramen-system:ramen-hub-operator":  0,
		"drlatch-orchestrators":            0,
	} {
		if got := strings.Count(string(rendered), text); got != want {
			t.Errorf("%q appears %d times, want %d", text, got, want)
		}
	}
}
