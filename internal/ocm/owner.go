package ocm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

// DRPCAnnotations mark an object as a DRPC's. Owner references cannot, as they do not cross namespaces.
func DRPCAnnotations(drpc metav1.Object) map[string]string {
	return map[string]string{
		wire.AnnotationDRPCName:      drpc.GetName(),
		wire.AnnotationDRPCNamespace: drpc.GetNamespace(),
	}
}

// DRPCOf returns the DRPC that an object is marked with.
func DRPCOf(object metav1.Object) (client.ObjectKey, bool) {
	annotations := object.GetAnnotations()
	key := client.ObjectKey{
		Namespace: annotations[wire.AnnotationDRPCNamespace],
		Name:      annotations[wire.AnnotationDRPCName],
	}

	return key, key.Name != "" && key.Namespace != ""
}

// DRClusterAnnotations mark an object as a DRCluster's.
func DRClusterAnnotations(cluster string) map[string]string {
	return map[string]string{wire.AnnotationDRClusterName: cluster}
}

// MadeByRamen reports whether either hub has marked an object. Older releases of Ramen set no label, so the annotations
// count too.
func MadeByRamen(object metav1.Object) bool {
	_, ofDRPC := DRPCOf(object)

	return ofDRPC || object.GetLabels()[wire.LabelCreatedByRamen] == wire.True || object.GetAnnotations()[wire.AnnotationDRClusterName] != ""
}
