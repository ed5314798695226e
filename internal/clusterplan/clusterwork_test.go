package clusterplan

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

func must(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// merged returns the work that follows stored, under a config with these settings of drClusterOperator.
func merged(t *testing.T, stored *workv1.ManifestWork, settings string) *workv1.ManifestWork {
	t.Helper()

	text := "drClusterOperator: {" + settings + "}"
	config, err := ramenconfig.Parse(text)
	must(t, err)

	seen := &Delivery{RamenNamespace: wire.DefaultRamenNamespace, Config: config, Work: Work{ManifestWork: stored}, OLM: view.Present}

	return &workv1.ManifestWork{Spec: seen.clusterWork(text)}
}

func TestTheSubscriptionFollowsItsSourceButNotItsVersion(t *testing.T) {
	first := merged(t, nil, "clusterServiceVersionName: v1")
	for settings, want := range map[string]string{
		"clusterServiceVersionName: v2":                    `"startingCSV":"v1"`,
		"clusterServiceVersionName: v2, channelName: beta": `"startingCSV":"v2"`,
		"deploymentAutomationEnabled: false":               `"startingCSV":"v1"`,
	} {
		if !slices.ContainsFunc(merged(t, first, settings).Spec.Workload.Manifests, func(manifest workv1.Manifest) bool {
			return strings.Contains(string(manifest.Raw), want)
		}) {
			t.Errorf("with %s the Subscription lacks %s", settings, want)
		}
	}
}

func TestNothingLeavesTheWorkWhenTheOperatorMoves(t *testing.T) {
	var work *workv1.ManifestWork
	for _, namespace := range []string{"first", "second", "first"} {
		work = merged(t, work, "namespaceName: "+namespace)
		if got := ramenconfig.Shipped(work).DrClusterOperator.NamespaceName; got != namespace {
			t.Fatalf("the current config is that of %s, want %s", got, namespace)
		}

		if again := merged(t, work, "namespaceName: "+namespace); !cmp.Equal(work.Spec, again.Spec) {
			t.Fatalf("a second merge changes the work:\n%s", cmp.Diff(work.Spec, again.Spec))
		}
	}

	var orphans []string
	for _, rule := range work.Spec.DeleteOption.SelectivelyOrphan.OrphaningRules {
		orphans = append(orphans, rule.Resource+" "+rule.Namespace+"/"+rule.Name)
	}

	want := []string{"namespaces /ramen-ops", "clusterroles /" + agentRoleIdentity(olmRole).name}
	for _, namespace := range []string{"first", "second"} {
		want = append(want, "namespaces /"+namespace, "configmaps "+namespace+"/"+wire.ClusterConfigMap,
			"operatorgroups "+namespace+"/ramen-operator-group", "subscriptions "+namespace+"/ramen-dr-cluster-subscription")
	}

	const roles = 5

	diff := cmp.Diff(ramenconfig.Union(want), ramenconfig.Union(orphans))
	if diff != "" || len(work.Spec.Workload.Manifests) != len(want)+roles {
		t.Errorf("%d manifests; orphaned (-want +got):\n%s", len(work.Spec.Workload.Manifests), diff)
	}
}

func TestAWorkOfUpstreamsIsMadeToOrphanBeforeItGoes(t *testing.T) {
	work := &workv1.ManifestWork{}
	work.Spec.Workload.Manifests = encode(named("v1", "Namespace", "", "apps"), agentRole("mmode", "g", "r"))

	want := &workv1.DeleteOption{
		PropagationPolicy: workv1.DeletePropagationPolicyTypeSelectivelyOrphan,
		SelectivelyOrphan: &workv1.SelectivelyOrphan{OrphaningRules: []workv1.OrphaningRule{{Resource: "namespaces", Name: "apps"}}},
	}
	if diff := cmp.Diff(want, mergeSpec(work, nil).DeleteOption); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAWorkThatIsPartlyApplied(t *testing.T) {
	attempt := func(group, kind, name string, applied, exists metav1.ConditionStatus) workv1.ManifestCondition {
		return workv1.ManifestCondition{
			ResourceMeta: workv1.ManifestResourceMeta{Group: group, Kind: kind, Name: name},
			Conditions:   []metav1.Condition{{Type: workv1.ManifestApplied, Status: applied}, {Type: workv1.ManifestAvailable, Status: exists}},
		}
	}
	config, refused := attempt("", "ConfigMap", wire.ClusterConfigMap, yes, yes), attempt("", "ConfigMap", wire.ClusterConfigMap, no, yes)
	noOLM := attempt(olmGroup, "Subscription", "operator", no, no)

	for name, test := range map[string]struct {
		generation int64
		attempts   []workv1.ManifestCondition
		want       bool
	}{
		"a refused Subscription": {2, []workv1.ManifestCondition{noOLM, config}, true},
		"an earlier generation":  {1, []workv1.ManifestCondition{noOLM, config}, false},
		"a refused config":       {2, []workv1.ManifestCondition{refused}, false},
	} {
		work := merged(t, nil, "")
		work.Generation = 2
		work.Status.Conditions = []metav1.Condition{{Type: workv1.WorkApplied, Status: no, ObservedGeneration: test.generation}}
		work.Status.ResourceStatus.Manifests = test.attempts

		seen := &Delivery{RamenNamespace: wire.DefaultRamenNamespace, Config: ramenconfig.Shipped(work), Work: Work{ManifestWork: work}}
		if confirmed := seen.configConfirmed("drClusterOperator: {}"); confirmed != test.want || orphaned(seen.Work) != test.want {
			t.Errorf("%s: config confirmed is %t and orphaned is %t, want %t", name, confirmed, orphaned(seen.Work), test.want)
		}
	}
}
