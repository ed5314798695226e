package readiness_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

const profiles = `s3StoreProfiles:
- {s3ProfileName: s3-east, s3SecretRef: {name: east-keys}}
- {s3ProfileName: s3-west, s3SecretRef: {name: west-keys}}
- {s3ProfileName: s3-north, s3SecretRef: {name: north-keys}}
`

// secretPolicy is a Policy as Ramen's own hub writes it, with east's verdict.
func secretPolicy(secret, verdict string) governance.Policy {
	template := fmt.Appendf(nil, `{"metadata":{"name":"cfg-policy-%s"},"spec":{"object-templates":[{"complianceType":"musthave",`+
		`"objectDefinition":{"kind":"Secret","metadata":{"name":%[1]q,"namespace":"ramen-system"}}}]}}`, secret)

	return governance.Policy{
		ObjectMeta: metav1.ObjectMeta{Name: secret},
		Spec:       governance.PolicySpec{Templates: []governance.PolicyTemplate{{ObjectDefinition: runtime.RawExtension{Raw: template}}}},
		Status:     governance.PolicyStatus{Clusters: []governance.ClusterCompliance{{Cluster: "east", Compliant: verdict}}},
	}
}

func describe(clusters []readiness.Cluster) []string {
	var lines []string

	for _, cluster := range clusters {
		for _, p := range cluster.Profiles {
			lines = append(lines, fmt.Sprintf("%s: %s %s, %s %s %s, for %v %v",
				cluster.Name, p.Profile, p.Delivery, p.Secret, p.SecretDelivery, p.SecretCarrier, p.Policies, p.VRGs))
		}
	}

	return lines
}

func TestClustersShowWhatHasArrivedAndWhatNeedsIt(t *testing.T) {
	hub := upstream.Hub("shop")

	config, err := ramenconfig.Parse(profiles)
	if err != nil {
		t.Fatal(err)
	}

	work, err := ocm.NewWork("east", wire.ClusterWork, nil, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: wire.ClusterConfigMap},
		Data:       map[string]string{wire.ConfigKey: profiles},
	})
	if err != nil {
		t.Fatal(err)
	}

	work.Generation, work.Status = 1, hub.Works[east].Status
	byWork := hub.Works[west].DeepCopy()
	byWork.Spec.Workload.Manifests, byWork.Annotations = nil, map[string]string{wire.AnnotationSecret: "ramen-system/west-keys"}
	hub.Works = append(hub.Works, *work, *byWork)
	sources := readiness.Sources{Namespace: "ramen-system", Config: config.RamenConfig, Policies: []governance.Policy{
		secretPolicy("east-keys", governance.Compliant), secretPolicy("west-keys", ""),
	}}

	clusters := hub.Clusters(sources)

	if diff := cmp.Diff([]string{
		"east: s3-east applied, east-keys applied Policy, for [regional] [shop/shop]",
		"east: s3-west applied, west-keys pending Policy, for [regional] [shop/shop]",
		"east: s3-north applied, north-keys missing , for [] []",
		"west: s3-east missing, east-keys missing , for [regional] [shop/shop]",
		"west: s3-west missing, west-keys applied ManifestWork, for [regional] [shop/shop]",
	}, describe(clusters)); diff != "" {
		t.Error(diff)
	}

	if profile, _ := clusters[east].Lacking(); profile.Profile != "s3-west" {
		t.Errorf("east lacks %q, want s3-west", profile.Profile)
	}

	config.DrClusterOperator.DeploymentAutomationEnabled, config.DrClusterOperator.S3SecretDistributionEnabled = false, false

	if profile, lacks := hub.Clusters(sources)[west].Lacking(); lacks {
		t.Errorf("%s is the administrator's to deliver", profile.Profile)
	}
}
