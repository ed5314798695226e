// Package gitops tells which tool, if any, keeps an object as it is in Git, and so would undo a command's edit.
package gitops

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tool names what applies the object from Git, or returns "".
func Tool(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()

	// Argo CD's older mark, the label app.kubernetes.io/instance, is one that Helm charts and people set too.
	byArgo := slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return strings.HasPrefix(entry.Manager, "argocd-")
	})

	switch {
	case byArgo, annotations["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	case labels["kustomize.toolkit.fluxcd.io/name"] != "" && annotations["kustomize.toolkit.fluxcd.io/reconcile"] != "disabled",
		labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case annotations["apps.open-cluster-management.io/hosting-subscription"] != "":
		return "an OCM Subscription"
	default:
		return ""
	}
}
