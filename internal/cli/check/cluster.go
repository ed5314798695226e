package check

import (
	"context"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/rules"
)

const pageSize = 500

var errSecretsHidden = errors.New("you may not list the Secrets in Ramen's namespace, so missing ones are not reported")

// readCluster lists every kind that the rules read and the cluster serves. With errSecretsHidden, it returns the rest.
func readCluster(ctx context.Context, c client.Reader, ramenNamespace string) (*objects, error) {
	var (
		hidden    error
		hasRamen  bool
		ramenKind = map[string]bool{rules.KindDRPolicy: true, rules.KindVRG: true, rules.KindWork: true}
	)

	live := newObjects()

	for _, kind := range rules.Kinds() {
		// Nothing is deleted here.
		if kind.FilesOnly || kind.DeletionsOnly {
			continue
		}

		switch err := readKind(ctx, c, kind, ramenNamespace, live); {
		case err == nil:
			hasRamen = hasRamen || ramenKind[kind.Kind]
		case apierrors.IsForbidden(err) && kind.Kind == rules.KindSecret:
			hidden = errSecretsHidden
		case !meta.IsNoMatchError(err):
			return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
	}

	if !hasRamen {
		return nil, errors.New("the cluster has no CRD of Ramen's: choose a hub or a managed cluster with --context")
	}

	return live, hidden
}

func readKind(ctx context.Context, c client.Reader, kind rules.Kind, ramenNamespace string, live *objects) error {
	var namespace, token string
	if kind.Scope == rules.RamenNamespace {
		namespace = ramenNamespace
	}

	for {
		// Unstructured and as stored, so that an object that Ramen cannot decode is a finding.
		page := kube.NewUnstructuredList(kind.GroupVersionKind)
		if err := c.List(kube.AsStored(ctx), page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(token)); err != nil {
			return err
		}

		for _, item := range page.Items {
			item.SetManagedFields(nil)

			raw, err := item.MarshalJSON()
			if err != nil {
				return err
			}

			key := rules.Key{Kind: kind.Kind, Namespace: item.GetNamespace(), Name: item.GetName()}
			live.put(&object{key: key, gvk: kind.GroupVersionKind, json: raw})
		}

		token = page.GetContinue()
		if token == "" {
			return nil
		}
	}
}

// afterApply returns what `kubectl apply` would make of a live object. What the file never had stays as it is: the
// peerClasses that a hub added, a defaulted profile, another writer's annotations.
func afterApply(live, proposed []byte) ([]byte, error) {
	var current metav1.PartialObjectMetadata
	if err := json.Unmarshal(live, &current); err != nil {
		return nil, err
	}

	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(current.Annotations[corev1.LastAppliedConfigAnnotation]), proposed, live)
	if err != nil {
		return nil, err
	}

	return jsonpatch.MergePatch(live, patch)
}
