// Package kube holds what every component needs from the Kubernetes API: the scheme, discovery and careful writes.
package kube

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // For kubeconfigs that name an auth provider, such as oidc.
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/view"
)

// NewScheme returns a scheme with the types that the components share.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		v1alpha1.AddToScheme,
		ramen.AddToScheme,
		workv1.Install,
		clusterv1.Install,
		clusterv1beta1.Install,
		view.AddToScheme,
		governance.AddToScheme,
		argocd.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))

	return scheme
}
