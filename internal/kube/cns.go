package kube

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/drlatch/drlatch/api/cns"
)

// RegisterCNS finds the versions of the vSphere CSI driver's kinds that a cluster serves, and adds them to the
// scheme. Nothing else may be using the scheme meanwhile.
func RegisterCNS(cfg *rest.Config, scheme *runtime.Scheme) (cns.Versions, error) {
	server, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return cns.Versions{}, err
	}

	var (
		versions cns.Versions
		volumes  bool
	)
	// Oldest first, so that the newest wins: only v1alpha3 names a usage's VolumeAttributesClass.
	for _, version := range []string{"v1alpha1", "v1alpha2", "v1alpha3"} {
		list, err := server.ServerResourcesForGroupVersion(cns.Group + "/" + version)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return cns.Versions{}, fmt.Errorf("asking which kinds %s/%s serves: %w", cns.Group, version, err)
		}

		serves := func(name string) bool {
			return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name })
		}

		volumes = volumes || version == cns.VolumeVersion && serves("cnsvolumeinfoes")
		if serves("storagepolicyusages/status") {
			versions.Usage = version
		}

		if serves("storagepolicyquotas") {
			versions.Quota = version
		}
	}

	switch {
	case !volumes:
		return cns.Versions{}, errors.New("this cluster does not serve the CRD cnsvolumeinfoes." + cns.Group +
			": quota needs a vSphere Supervisor, whose CSI driver installs it")
	case versions.Usage == "":
		return cns.Versions{}, errors.New("this cluster serves no version of the CRD storagepolicyusages." + cns.Group +
			" with a status subresource: quota needs a vSphere Supervisor that has v1alpha2 or v1alpha3")
	}

	versions.AddToScheme(scheme)

	return versions, nil
}
