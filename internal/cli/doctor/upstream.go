package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/gitops"
	"github.com/drlatch/drlatch/internal/kube"
)

var olm = schema.GroupVersion{Group: "operators.coreos.com", Version: "v1alpha1"}

// stopUpstream says how to stop Ramen's hub operator so that it stays stopped.
func (e *examination) stopUpstream(ctx context.Context, namespace string) ([]finding, error) {
	deployment, err := kube.GetOrNil[appsv1.Deployment](ctx, e.Client, namespace, upstreamHub)
	if deployment == nil {
		return []finding{passed.because("there is no Deployment %s in namespace %s", upstreamHub, namespace)}, err
	}

	byOLM := func(owner metav1.OwnerReference) bool { return owner.Kind == "ClusterServiceVersion" }
	if i := slices.IndexFunc(deployment.OwnerReferences, byOLM); i >= 0 {
		return e.stopThroughOLM(ctx, client.ObjectKey{Namespace: namespace, Name: deployment.OwnerReferences[i].Name})
	}

	switch tool := gitops.Tool(deployment); {
	case ptr.Deref(deployment.Spec.Replicas, 1) == 0:
		return []finding{passed.because("it is scaled to 0")}, nil
	case tool != "":
		return []finding{warned.because("it is running, and %s would scale it up again", tool).
			fix("Commit replicas: 0 to its Deployment. Do not remove it from Git, which could delete its CRDs and every DRPC.", "")}, nil
	default:
		return []finding{warned.because("it is running").
			fix("Stop it, without uninstalling it:", e.Kubectl("scale", "deployment", upstreamHub, "-n", namespace, "--replicas=0"))}, nil
	}
}

// stopThroughOLM edits what OLM restores the Deployment from, and keeps an upgrade from replacing that.
func (e *examination) stopThroughOLM(ctx context.Context, key client.ObjectKey) ([]finding, error) {
	version := kube.NewUnstructured(olm.WithKind("ClusterServiceVersion"))
	subscriptions := kube.NewUnstructuredList(olm.WithKind("Subscription"))

	if err := errors.Join(e.Client.Get(ctx, key, version), e.Client.List(ctx, subscriptions, client.InNamespace(key.Namespace))); err != nil {
		return nil, err
	}

	var findings []finding

	for _, subscription := range subscriptions.Items {
		installed, _, _ := unstructured.NestedString(subscription.Object, "status", "installedCSV")
		approval, _, _ := unstructured.NestedString(subscription.Object, "spec", "installPlanApproval")

		if installed == key.Name && approval != "Manual" {
			findings = append(findings, warned.because("OLM upgrades it by itself, and each upgrade would start it again").
				fix("Approve upgrades by hand. That holds for every operator in "+key.Namespace+":", e.Kubectl("patch",
					"subscriptions."+olm.Group, subscription.GetName(), "-n", key.Namespace, "--type=merge",
					"-p", `{"spec":{"installPlanApproval":"Manual"}}`)))
		}
	}

	deployments, _, _ := unstructured.NestedSlice(version.Object, "spec", "install", "spec", "deployments")

	for i, item := range deployments {
		deployment, _ := item.(map[string]any)
		replicas, set, _ := unstructured.NestedInt64(deployment, "spec", "replicas")

		if deployment["name"] != upstreamHub || set && replicas == 0 {
			continue
		}

		patch := fmt.Sprintf(`[{"op":"add","path":"/spec/install/spec/deployments/%d/spec/replicas","value":0}]`, i)

		return append(findings, warned.because("it is running, and ClusterServiceVersion %s would undo a kubectl scale", key.Name).
			fix("Stop it there, without uninstalling it:",
				e.Kubectl("patch", "clusterserviceversion", key.Name, "-n", key.Namespace, "--type=json", "-p", patch))), nil
	}

	return append(findings, passed.because("ClusterServiceVersion %s keeps it at 0 replicas", key.Name)), nil
}
