package standin

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"
)

// Storage describes one StorageClass on one cluster, and what can replicate it.
type Storage struct {
	Name string
	// StorageID is the same on two clusters for Metro storage, and differs for Regional.
	StorageID string
	// ReplicationID, if set, adds a VolumeReplicationClass for Interval, which is 5m unless set.
	ReplicationID, Interval string
	// Snapshots adds a VolumeSnapshotClass, which VolSync needs.
	Snapshots bool
	// MaintenanceMode makes the replication class ask for a maintenance mode before a failover.
	MaintenanceMode bool
}

// Provisioner is the name of the storage's CSI driver.
func (s Storage) Provisioner() string { return s.Name + ".csi.example.com" }

// Objects returns the classes to create on the cluster. All have the storage's name.
func (s Storage) Objects() []client.Object {
	storageClass := &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: s.Name, Labels: map[string]string{storageIDLabel: s.StorageID}},
		Provisioner: s.Provisioner(),
	}
	objects := []client.Object{storageClass}

	if s.Snapshots {
		class := ref{snapshotClassKind, client.ObjectKey{Name: s.Name}}.object()
		class.SetLabels(map[string]string{storageIDLabel: s.StorageID})
		class.Object["driver"], class.Object["deletionPolicy"] = s.Provisioner(), "Delete"
		objects = append(objects, class)
	}

	if s.ReplicationID != "" {
		storageClass.Labels[replicationIDLabel] = s.ReplicationID

		labels := map[string]string{storageIDLabel: s.StorageID, replicationIDLabel: s.ReplicationID}
		if s.MaintenanceMode {
			labels[maintenanceModesLabel] = "Failover"
		}

		class := ref{replicationClassKind, client.ObjectKey{Name: s.Name}}.object()
		class.SetLabels(labels)
		class.Object["spec"] = map[string]any{
			"provisioner": s.Provisioner(), "parameters": map[string]any{"schedulingInterval": cmp.Or(s.Interval, "5m")},
		}
		objects = append(objects, class)
	}

	return objects
}

// Claim returns a PVC labelled app=<namespace>.
func Claim(namespace, name, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": namespace}},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		},
	}
}

// Writer is Pod on a node, for a fleet whose volumes hold data. It writes to its PVC for as long as it runs.
func Writer(namespace, claim string) *corev1.Pod {
	pod := Pod(namespace, claim)
	pod.Spec.NodeName = "node"

	return pod
}

// Pod returns a pod that keeps a PVC in use. It is on no node.
func Pod(namespace, claim string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: claim + "-user"},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "app", Image: "app"}},
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
			}}},
		},
	}
}

// Application returns the hub ConfigMap, named after the placement, that has the deployer keep objects on the
// placement's clusters. It panics on an object of a type that it does not know.
func Application(namespace, placement string, objects ...client.Object) *corev1.ConfigMap {
	app := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: placement, Labels: map[string]string{PlacementLabel: placement}},
		Data:       map[string]string{},
	}

	for _, obj := range objects {
		gvk, err := apiutil.GVKForObject(obj, scheme)
		utilruntime.Must(err)

		typed := obj.DeepCopyObject()
		typed.GetObjectKind().SetGroupVersionKind(gvk)
		manifest, err := yaml.Marshal(typed)
		utilruntime.Must(err)

		app.Data[strings.ToLower(gvk.Kind)+"."+obj.GetNamespace()+"."+obj.GetName()] = string(manifest)
	}

	return app
}
