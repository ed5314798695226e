package standin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// gateFeedback gives WithholdReports a hold on real work agents: the hub refuses new feedback about a withheld VRG, and
// the agent tries again later.
func (f *Fleet) gateFeedback(hub *cluster) error {
	return serveWebhook(f.crew, hub, "feedback.standin.drlatch.io", "manifestworks/status", f.admitFeedback)
}

func (f *Fleet) admitFeedback(ctx context.Context, req admission.Request) admission.Response {
	var old, work workv1.ManifestWork
	if err := errors.Join(json.Unmarshal(req.OldObject.Raw, &old), json.Unmarshal(req.Object.Raw, &work)); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}

	site := f.sites[work.Namespace]

	for _, manifest := range work.Status.ResourceStatus.Manifests {
		known := slices.ContainsFunc(old.Status.ResourceStatus.Manifests, func(m workv1.ManifestCondition) bool {
			return reflect.DeepEqual(m.StatusFeedbacks, manifest.StatusFeedbacks)
		})
		if site == nil || known || len(manifest.StatusFeedbacks.Values) == 0 {
			continue
		}

		of := manifest.ResourceMeta
		live := object(schema.GroupVersionKind{Group: of.Group, Version: of.Version, Kind: of.Kind})

		if site.managed.Get(ctx, client.ObjectKey{Namespace: of.Namespace, Name: of.Name}, live) == nil && site.withholds(live) {
			return admission.Denied("a test withholds the reports of this VRG")
		}
	}

	return admission.Allowed("")
}
