package feature_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/config/crd"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/test/standin/release"
)

func TestEachReleaseIsRecognizedAndSurvivesItsCondition(t *testing.T) {
	text, err := crd.Files.ReadFile("managed/ramendr.openshift.io_volumereplicationgroups.yaml")
	if err != nil {
		t.Fatal(err)
	}

	var current apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &current); err != nil {
		t.Fatal(err)
	}

	latestFirst := []feature.Feature{feature.DryRun, feature.GlobalGroups, feature.NoSubmariner, feature.Groups, feature.PeerClasses}

	for version, missing := range map[string]int{"4.22": 0, "4.21": 2, "4.20": 3, "4.19": 4, "4.18": 4, "4.17": 5} {
		want, found := feature.Support{Known: true, Missing: latestFirst[:missing]}, feature.InCRD(release.VRG(&current, version))
		condition := found.Condition()
		condition.LastTransitionTime = metav1.Now()
		stored := feature.Of(&ramen.DRCluster{Status: ramen.DRClusterStatus{Conditions: []metav1.Condition{condition}}})

		if diff := cmp.Diff([]feature.Support{want, want}, []feature.Support{found, stored}, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s, as found and as stored (-want +got):\n%s", version, diff)
		}

		if errs := validation.ValidateCondition(condition, nil); len(errs) > 0 {
			t.Errorf("%s: %v", version, errs)
		}
	}
}

func TestACRDWithoutASchemaProvesNoFeature(t *testing.T) {
	unchecked := &apiextensionsv1.CustomResourceDefinition{}
	unchecked.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1alpha1"}}

	for _, definition := range []*apiextensionsv1.CustomResourceDefinition{{}, unchecked} {
		if !feature.InCRD(definition).Lacks(feature.DryRun) {
			t.Errorf("%+v supports test failovers", definition.Spec)
		}
	}
}
