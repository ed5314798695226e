package cli_test

import (
	"archive/tar"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/test/sandbox"
)

func unpack(t *testing.T, path string) map[string]string {
	t.Helper()

	file, err := os.Open(path)
	sandbox.Must(t, err)

	defer file.Close()

	unzipped, err := gzip.NewReader(file)
	sandbox.Must(t, err)

	files := map[string]string{}

	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}

		sandbox.Must(t, err)

		text, err := io.ReadAll(archive)
		sandbox.Must(t, err)

		files[strings.TrimPrefix(header.Name, "drlatch-gather/")] = string(text)
	}
}

// plantSecrets puts secret values wherever a hub can hold one, and returns them with those that are there anyway.
func plantSecrets(t *testing.T, app sandbox.App) []string {
	t.Helper()

	ctx, key := t.Context(), &corev1.Secret{}
	sandbox.Must(t, box.Hub.Get(ctx, client.ObjectKey{Namespace: app.Name, Name: wire.VolSyncHubSecretName(app.Name)}, key))

	secrets := []string{"key-of-s3-east", "id-of-s3-west", "in-a-work", "in-an-annotation", "in-the-environment"}
	for _, value := range key.Data {
		secrets = append(secrets, string(value))
	}

	work, err := ocm.NewWork("east", "planted", ocm.DRClusterAnnotations("elsewhere"), &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "planted"}, Data: map[string][]byte{"key": []byte("in-a-work")},
	})
	sandbox.Must(t, err)

	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: wire.Namespace, Name: "replica", Labels: map[string]string{"app.kubernetes.io/name": "drlatch"}},
		Spec: corev1.PodSpec{ServiceAccountName: "drlatch", Containers: []corev1.Container{{
			Name: "drlatch", Image: "drlatch", Env: []corev1.EnvVar{{Name: "PASSWORD", Value: "in-the-environment"}},
			SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}}},
	}
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: app.Name, Name: "planted"}, Message: "id-of-s3-west is refused",
		InvolvedObject: corev1.ObjectReference{Kind: "DRPlacementControl", Namespace: app.Name, Name: app.Name},
	}
	sandbox.Must(t, box.Hub.EnsureCreated(ctx, work, pod, event))
	sandbox.Must(t, kube.PatchStatus(ctx, box.Hub, pod, func() { pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "drlatch"}} }))
	kubectl(t, "annotate", "drpc", app.Name, "-n", app.Name, "note=in-an-annotation")

	return secrets
}

func TestGatherHoldsWhatSupportNeedsAndNoSecret(t *testing.T) {
	t.Parallel()

	secrets := plantSecrets(t, protect(t, sandbox.App{Name: "gathered", Class: sandbox.VolSyncClass}))

	// No kubelet runs, so the proxy serves the pod's log: the operator's own, and a line that quotes a key.
	through := " --kubeconfig=" + kubeconfigThrough(t, box.Hub, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/log") {
				fmt.Fprintln(w, operator.Log(), "signed with key-of-s3-east")
			} else {
				next.ServeHTTP(w, r)
			}
		})
	})

	for args, wholeHub := range map[string]bool{"": true, "gathered -n gathered": false} {
		archive := filepath.Join(t.TempDir(), "case.tar.gz")
		drlatch(t, "gather "+args+" -o "+archive+through).expect(0, "Wrote")
		drlatch(t, "gather -o "+archive).expect(1, "file exists")
		files := unpack(t, archive)

		for name, want := range map[string]string{
			"status.txt": "gathered", "status.json": `"canFailOver": true`, "doctor.txt": "Lease", "status-clusters.txt": "s3-east",
			"objects/drplacementcontrol/gathered/gathered.yaml":              "note: REDACTED",
			"objects/manifestwork/west/gathered-gathered-vrg-mw.yaml":        "rdSpec",
			"objects/managedclusterview/east/gathered-gathered-vrg-mcv.yaml": "protectedPVCs",
			"objects/placementdecision/gathered/gathered-decision-1.yaml":    "east",
			"objects/manifestwork/east/planted.yaml":                         "kind: Secret",
			"objects/policy/gathered/gathered-vs-secret.yaml":                "ConfigurationPolicy",
			"objects/configmap/ramen-system/ramen-hub-operator-config.yaml":  "s3Bucket",
			"objects/event/gathered/planted.yaml":                            "REDACTED is refused",
			"logs/drlatch-system/replica/drlatch.log":                        "signed with REDACTED",
		} {
			if !strings.Contains(files[name], want) {
				t.Errorf("%s lacks %q:\n%s", name, want, files[name])
			}
		}

		for name, text := range files {
			if !wholeHub && strings.HasSuffix(name, "-vrg-mw.yaml") && !strings.Contains(name, "gathered") || name == "problems.txt" {
				t.Errorf("the archive has %s:\n%s", name, text)
			}

			for _, secret := range secrets {
				if strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(secret))) {
					t.Errorf("%s holds %q", name, secret)
				}
			}
		}
	}
}
