package gitops

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestTool(t *testing.T) {
	const flux = "labels: {kustomize.toolkit.fluxcd.io/name: dr}"

	for metadata, want := range map[string]string{
		"labels: {app.kubernetes.io/instance: dr}":          "",
		"managedFields: [{manager: argocd-controller}]":     "Argo CD",
		"annotations: {argocd.argoproj.io/tracking-id: dr}": "Argo CD",
		flux: "Flux",
		flux + "\nannotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}":    "",
		"annotations: {apps.open-cluster-management.io/hosting-subscription: dr/dr}": "an OCM Subscription",
	} {
		var object metav1.ObjectMeta
		if err := yaml.UnmarshalStrict([]byte(metadata), &object); err != nil {
			t.Fatal(err)
		}

		if got := Tool(&object); got != want {
			t.Errorf("%s: got %q, want %q", metadata, got, want)
		}
	}
}
