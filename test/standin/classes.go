package standin

import (
	"context"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	storageIDLabel          = "ramendr.openshift.io/storageid"
	replicationIDLabel      = "ramendr.openshift.io/replicationid"
	groupReplicationIDLabel = "ramendr.openshift.io/groupreplicationid"
	offloadedLabel          = "ramendr.openshift.io/offloaded"
	maintenanceModesLabel   = "ramendr.openshift.io/maintenancemodes"
)

var (
	replicationAPI = schema.GroupVersion{Group: "replication.storage.openshift.io", Version: "v1alpha1"}

	storageClassKind          = schema.FromAPIVersionAndKind("storage.k8s.io/v1", "StorageClass")
	snapshotClassKind         = schema.FromAPIVersionAndKind("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass")
	replicationClassKind      = replicationAPI.WithKind("VolumeReplicationClass")
	groupReplicationClassKind = replicationAPI.WithKind("VolumeGroupReplicationClass")

	classKinds = []schema.GroupVersionKind{
		storageClassKind, snapshotClassKind, replicationClassKind, groupReplicationClassKind,
		schema.FromAPIVersionAndKind("groupsnapshot.storage.k8s.io/v1", "VolumeGroupSnapshotClass"),
		schema.FromAPIVersionAndKind("groupsnapshot.storage.openshift.io/v1beta1", "VolumeGroupSnapshotClass"),
		fenceKind.GroupVersion().WithKind("NetworkFenceClass"),
	}
)

// classes is every class object of a cluster, by kind.
type classes map[string][]*unstructured.Unstructured

func (o *operator) classes(ctx context.Context) (classes, error) {
	all := classes{}

	for _, kind := range o.servedClasses {
		list := listOf(kind)
		if err := o.site.managed.cache.List(ctx, list); err != nil {
			return nil, err
		}

		for i := range list.Items {
			all[kind.Kind] = append(all[kind.Kind], &list.Items[i])
		}
	}

	return all, nil
}

// find returns a class that the selector picks and that fits, or nil.
func (c classes) find(kind string, selector metav1.LabelSelector, fits func(*unstructured.Unstructured) bool) *unstructured.Unstructured {
	picks, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil
	}

	for _, class := range c[kind] {
		if picks.Matches(labels.Set(class.GetLabels())) && fits(class) {
			return class
		}
	}

	return nil
}

// names lists the classes of a kind whose labels or annotations, whichever metadata returns, have a key.
func (c classes) names(kind string, metadata func(*unstructured.Unstructured) map[string]string, key string) []string {
	var names []string

	for _, class := range c[kind] {
		if _, ok := metadata(class)[key]; ok {
			names = append(names, class.GetName())
		}
	}

	slices.Sort(names)

	return slices.Compact(names)
}

func (o *operator) reconcileClusterConfig(ctx context.Context, key client.ObjectKey) error {
	var config ramen.DRClusterConfig
	if err := o.Get(ctx, key, &config); err != nil {
		return client.IgnoreNotFound(err)
	}

	all, err := o.classes(ctx)
	if err != nil {
		return err
	}

	labelled, annotated := (*unstructured.Unstructured).GetLabels, (*unstructured.Unstructured).GetAnnotations
	before, status := config.Status.DeepCopy(), &config.Status
	status.StorageClasses = all.names(storageClassKind.Kind, labelled, storageIDLabel)
	status.VolumeSnapshotClasses = all.names(snapshotClassKind.Kind, labelled, storageIDLabel)
	status.VolumeGroupSnapshotClasses = all.names("VolumeGroupSnapshotClass", labelled, storageIDLabel)
	status.VolumeReplicationClasses = all.names(replicationClassKind.Kind, labelled, replicationIDLabel)
	status.VolumeGroupReplicationClasses = all.names(groupReplicationClassKind.Kind, labelled, groupReplicationIDLabel)
	status.NetworkFenceClasses = all.names("NetworkFenceClass", annotated, storageIDLabel)
	setConditions(&status.Conditions, config.Generation,
		condition(ramen.DRClusterConfigConfigurationProcessed, true, "Succeeded", "Configuration processed and validated"))

	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}

	return o.Status().Update(ctx, &config)
}
