package ocm

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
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

// MarkWork adds a DRPC's annotations to a work, which it does not change, and returns what is stored.
func MarkWork(ctx context.Context, c client.Client, work *workv1.ManifestWork, drpc metav1.Object) (*workv1.ManifestWork, error) {
	work = work.DeepCopy()
	mark := newMeta(work.Namespace, work.Name, DRPCAnnotations(drpc))

	return work, kube.Patch(ctx, c, work, func() { addMeta(&work.ObjectMeta, &mark) })
}
