package install

import (
	"slices"
	"testing"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

const deploymentKey = "Deployment drlatch-system/drlatch"

// components are what each overlay enables.
var components = map[string]string{"guard": "webhooks", "hub": "webhooks,dr", "quota": "quota"}

func TestOverlays(t *testing.T) {
	for overlay, enabled := range components {
		t.Run(overlay, func(t *testing.T) {
			objects := kustomize(t, "config/"+overlay)
			checkDeployment(t, objects, enabled)

			for key, object := range objects {
				switch object.GetKind() {
				case "CustomResourceDefinition":
					t.Errorf("uninstalling would delete %s, and every user's objects with it", key)
				case "Namespace":
					if object.GetName() != "drlatch-system" {
						t.Errorf("uninstalling would delete %s, which is not ours", key)
					}
				case "ClusterRole", "Role":
					checkRole(t, objects, key)
				}
			}
		})
	}
}

func checkDeployment(t *testing.T, objects manifests, enabled string) {
	t.Helper()

	var (
		deployment appsv1.Deployment
		budget     policyv1.PodDisruptionBudget
	)

	objects.decode(t, deploymentKey, &deployment)
	objects.decode(t, "PodDisruptionBudget drlatch-system/drlatch", &budget)

	pod := deployment.Spec.Template.Spec
	container := pod.Containers[0]

	for claim, holds := range map[string]bool{
		"enables " + enabled:           slices.Contains(container.Args, "--enable="+enabled),
		"has two replicas":             *deployment.Spec.Replicas == 2,
		"is covered by the budget":     cmp.Equal(budget.Spec.Selector, deployment.Spec.Selector),
		"runs as non-root":             *pod.SecurityContext.RunAsNonRoot,
		"has a read-only root":         *container.SecurityContext.ReadOnlyRootFilesystem,
		"is ready only by its own say": container.ReadinessProbe.HTTPGet.Path == "/readyz",
	} {
		if !holds {
			t.Errorf("want a Deployment that %s", claim)
		}
	}
}

func checkRole(t *testing.T, objects manifests, key string) {
	t.Helper()

	var role rbacv1.ClusterRole
	objects.decode(t, key, &role)

	for _, rule := range role.Rules {
		if slices.Contains(slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs), "*") {
			t.Errorf("%s has a wildcard: %v", key, rule)
		}

		browses := slices.Contains(rule.Verbs, "list") || slices.Contains(rule.Verbs, "watch")
		if browses && slices.Contains(rule.Resources, "secrets") && role.Namespace != "ramen-system" {
			t.Errorf("%s can list Secrets outside Ramen's namespace", key)
		}
	}
}

func TestDefaultIsGuard(t *testing.T) {
	if diff := cmp.Diff(kustomize(t, "config/guard"), kustomize(t, "config/default")); diff != "" {
		t.Errorf("-guard +default:\n%s", diff)
	}
}

func TestCAOutlivesManyServingCertificates(t *testing.T) {
	objects := kustomize(t, "config/certmanager")

	var ca, serving certmanagerv1.Certificate
	objects.decode(t, "Certificate drlatch-system/drlatch-ca", &ca)
	objects.decode(t, "Certificate drlatch-system/drlatch-serving", &serving)

	if ca.Spec.RenewBefore.Duration < 2*serving.Spec.Duration.Duration {
		t.Errorf("a serving certificate of %s could outlive a CA that is renewed %s early", serving.Spec.Duration, ca.Spec.RenewBefore)
	}

	if ca.Spec.PrivateKey.RotationPolicy != certmanagerv1.RotationPolicyNever {
		t.Error("a CA renewed with a new key would not verify the serving certificate in use")
	}
}
