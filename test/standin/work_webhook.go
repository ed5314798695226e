package standin

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// ManifestLimit is how many bytes of manifests OCM admits in one work.
const ManifestLimit = 512_000

// serveWorkWebhook stands in for the webhook by which an OCM hub refuses malformed and oversized works.
func serveWorkWebhook(c *crew, hub *cluster) error {
	return serveWebhook(c, hub, "manifestworkvalidators.admission.work.open-cluster-management.io", "manifestworks", admitWork)
}

// serveWebhook validates each write of a resource of OCM's work API, until the crew stops.
func serveWebhook(c *crew, hub *cluster, name, resource string, admit admission.HandlerFunc) error {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admit})
	registration := &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionregistrationv1.ValidatingWebhook{{
			Name:                    name,
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
			ClientConfig: admissionregistrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create, admissionregistrationv1.Update},
				Rule: admissionregistrationv1.Rule{
					APIGroups: []string{workv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{resource},
				},
			}},
		}},
	}
	err := hub.Create(c.ctx, registration)
	c.onStop(func() {
		defer server.Close()

		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), time.Second)
		defer cancel()

		_ = hub.Delete(ctx, registration) // The hub may have stopped first.
	})

	return err
}

func admitWork(_ context.Context, req admission.Request) admission.Response {
	var work workv1.ManifestWork

	err := json.Unmarshal(req.Object.Raw, &work)
	if err == nil {
		err = validateManifests(work.Spec.Workload.Manifests)
	}

	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}

	return admission.Allowed("")
}

func validateManifests(manifests []workv1.Manifest) error {
	if len(manifests) == 0 {
		return errors.New("manifests should not be empty")
	}

	size, seen := 0, map[ref]bool{}
	for _, manifest := range manifests {
		size += len(manifest.Raw)

		obj := &unstructured.Unstructured{}
		switch err := obj.UnmarshalJSON(manifest.Raw); {
		case err != nil:
			return err
		case obj.GetName() == "":
			return errors.New("name must be set in manifest")
		case obj.GetGenerateName() != "":
			return errors.New("generateName must not be set in manifest")
		case seen[refTo(obj)]:
			return fmt.Errorf("duplicate manifest for %s %s", obj.GetKind(), refTo(obj).key)
		}

		seen[refTo(obj)] = true
	}

	if size > ManifestLimit {
		return fmt.Errorf("the size of manifests is %d bytes which exceeds the %d limit", size, ManifestLimit)
	}

	return nil
}
