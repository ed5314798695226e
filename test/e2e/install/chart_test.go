package install

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/drlatch/drlatch/test/sandbox"
)

const namespaceKey = "Namespace /drlatch-system"

func TestChartEqualsOverlays(t *testing.T) {
	for overlay, enabled := range components {
		t.Run(overlay, func(t *testing.T) {
			want := kustomize(t, "config/"+overlay)
			delete(want, namespaceKey) // Helm makes it, outside the release.

			if diff := cmp.Diff(want, chart(t, "--include-crds", "--set=components={"+enabled+"}")); diff != "" {
				t.Errorf("run make generate, or bring templates/deployment.yaml into step (-overlay +chart):\n%s", diff)
			}
		})
	}
}

func TestChartAddsMonitoring(t *testing.T) {
	want := kustomize(t, "config/prometheus")
	maps.Copy(want, chart(t))

	if diff := cmp.Diff(want, chart(t, "--set=monitoring.enabled=true")); diff != "" {
		t.Errorf("run make generate (-config +chart):\n%s", diff)
	}
}

func TestChartFollowsRamensNamespaceAndOrchestrators(t *testing.T) {
	// A name of digits must stay a string in every manifest.
	objects := chart(t, "--set=components={webhooks,dr}", "--set-string=ramenNamespace=1234",
		"--set=webhooks.extraOrchestrators={gitops@example.com}")
	if objects["Role 1234/drlatch-webhooks"] == nil {
		t.Error("the webhooks' Role is not in Ramen's namespace")
	}

	for key, object := range objects {
		if object.GetNamespace() == "ramen-system" {
			t.Errorf("%s stayed behind", key)
		}
	}

	var deployment appsv1.Deployment
	objects.decode(t, deploymentKey, &deployment)
	args := deployment.Spec.Template.Spec.Containers[0].Args

	_, users, _ := strings.Cut(args[len(args)-1], "--orchestrators=")
	if !slices.Contains(args, "--ramen-namespace=1234") ||
		!strings.HasSuffix(users, ",system:serviceaccount:1234:ramen-hub-operator,gitops@example.com") {
		t.Fatalf("args are %q", args)
	}

	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	objects.decode(t, "ValidatingWebhookConfiguration /drlatch", &configuration)

	for _, webhook := range configuration.Webhooks {
		if *webhook.FailurePolicy == admissionregistrationv1.Fail && !strings.Contains(webhook.MatchConditions[0].Expression, `"`+users+`"`) {
			t.Errorf("%s fails closed and does not name the server's orchestrators", webhook.Name)
		}
	}
}

func TestChartInstallsInAnyNamespace(t *testing.T) {
	for _, namespace := range []string{"1234", "ramen-system"} {
		args := []string{"--namespace=" + namespace, "--set=components={webhooks,dr,quota},monitoring.enabled=true,ramenNamespace=ramen"}

		out, err := helmTemplate(t, args...)
		sandbox.Must(t, err)

		if strings.Contains(out, "drlatch-system") || !strings.Contains(out, "system:serviceaccount:"+namespace+":drlatch") {
			t.Errorf("in %s, the chart names drlatch-system, or does not trust its own ServiceAccount", namespace)
		}

		for key, object := range parse(t, out) {
			if !slices.Contains([]string{"", namespace, "ramen"}, object.GetNamespace()) {
				t.Errorf("%s is not in %s", key, namespace)
			}
		}
	}
}

func TestChartPassesTheDigestAndTheEnvironment(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)

	var deployment appsv1.Deployment

	chart(t, "--set=components={dr},s3TrustBundle.configMap=ours,image.tag=v1,image.digest="+digest,
		`--set-json=env=[{"name":"NO_PROXY","value":".svc, 10.0.0.0/8"}]`).decode(t, deploymentKey, &deployment)

	pod := deployment.Spec.Template.Spec
	if container := pod.Containers[0]; container.Image != "drlatch@"+digest || container.Env[1].Value != ".svc, 10.0.0.0/8" ||
		pod.Volumes[0].ConfigMap.Name != "ours" || container.Env[0].Value != container.VolumeMounts[0].MountPath {
		t.Errorf("the pod is %+v", pod)
	}
}

// An upgrade with --reuse-values brings none of the defaults that the chart has gained since.
func TestChartRendersWithoutItsNewerValues(t *testing.T) {
	components := "--set=components={webhooks,dr}"

	older := chart(t, components, "--set=certificates=null,s3TrustBundle=null,env=null,image.digest=null")
	if diff := cmp.Diff(chart(t, components), older); diff != "" {
		t.Error(diff)
	}
}

func TestValuesForAnODFManagedCluster(t *testing.T) {
	objects := chart(t, "--values=charts/drlatch/values-odf-managed.yaml")

	if objects["Role openshift-dr-system/drlatch-webhooks"] == nil || objects["Certificate drlatch-system/drlatch-serving"] != nil {
		t.Errorf("it renders %v", slices.Sorted(maps.Keys(objects)))
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for arg, want := range map[string]string{
		"--set=components={hub}":                  "components",
		"--set-json=components=[]":                "components",
		"--set=webhooks.enforcment=warn":          "enforcment",
		"--set=ramenNamespace=Ramen":              "ramenNamespace",
		`--set=webhooks.extraOrchestrators={a"b}`: "extraOrchestrators",
		"--set=image.digest=v1":                   "digest",
		"--set=certificates.source=secret":        "--set-file certificates.caBundle",
		"--set=certificates.caBundle=ca.crt":      "caBundle",
	} {
		if _, err := helmTemplate(t, arg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that names %q", arg, err, want)
		}
	}
}
