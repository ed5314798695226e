package hub

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/ocm"
)

// kind is a kind of cluster-scoped object, with the name and the label that Ramen gives to views of it.
type kind struct {
	schema.GroupVersionKind
	viewType, label string
}

func newKind(apiVersion, name, viewType, label string) kind {
	return kind{schema.FromAPIVersionAndKind(apiVersion, name), viewType, label}
}

const (
	replicationAPI         = "replication.storage.openshift.io/v1alpha1"
	publicGroupSnapshotCRD = "volumegroupsnapshots.groupsnapshot.storage.k8s.io"
	subscriptionCRD        = "subscriptions.operators.coreos.com"
	vrgCRD                 = "volumereplicationgroups.ramendr.openshift.io"
)

var (
	clusterConfig = newKind(ramen.GroupVersion.String(), "DRClusterConfig", "drcconfig", "")
	definition    = newKind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd", "")

	storageClass  = newKind("storage.k8s.io/v1", "StorageClass", "sc", wire.LabelStorageClassView)
	snapshotClass = newKind("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass", "vsc", wire.LabelSnapshotClassView)
	fenceClass    = newKind(csiaddons.GroupVersion.String(), "NetworkFenceClass", "nfc", wire.LabelFenceClassView)

	replicationClass      = newKind(replicationAPI, "VolumeReplicationClass", "vrc", wire.LabelReplicationClassView)
	groupReplicationClass = newKind(replicationAPI, "VolumeGroupReplicationClass", "vgrc", wire.LabelGroupReplicationClassView)

	publicGroupSnapshotClass = newKind(
		"groupsnapshot.storage.k8s.io/v1", "VolumeGroupSnapshotClass", "vgsc", wire.LabelGroupSnapshotClassView)
	openShiftGroupSnapshotClass = newKind(
		"groupsnapshot.storage.openshift.io/v1beta1", "VolumeGroupSnapshotClass", "vgsc", wire.LabelGroupSnapshotClassView)
)

func (k kind) view(cluster, name string) *view.ManagedClusterView {
	annotations := map[string]string{wire.AnnotationPolicyCluster: cluster}

	switch k {
	case clusterConfig:
		annotations[wire.AnnotationDRClusterName] = cluster
	case fenceClass:
		annotations = nil
	}

	v := ocm.NewView(cluster, wire.ViewName(k.viewType, name).Plain, annotations, k.GroupVersionKind, client.ObjectKey{Name: name})
	if k.label != "" {
		v.Labels[k.label] = ""
	}

	return v
}

// IsClusterInfoView reports whether a view is one of a ManagedClusterInfo's. Other programs' views of the same objects are not.
func IsClusterInfoView(v *view.ManagedClusterView) bool {
	if v.Spec.Scope.Kind == clusterConfig.Kind {
		return v.Name == wire.ViewName(clusterConfig.viewType, v.Namespace).Plain
	}

	if v.Spec.Scope.Kind == definition.Kind {
		return v.Annotations[wire.AnnotationPolicyCluster] != ""
	}

	return slices.ContainsFunc(
		[]kind{storageClass, snapshotClass, fenceClass, replicationClass, groupReplicationClass, publicGroupSnapshotClass},
		func(k kind) bool {
			_, labelled := v.Labels[k.label]

			return labelled && v.Spec.Scope.Kind == k.Kind
		})
}

// ViewChanges returns the views to open, and those of classes that the cluster is known to have no longer. With
// askForOLM, they include the view of whether the cluster has OLM.
func (s *ManagedClusterInfo) ViewChanges(askForOLM bool) (open, prune []*view.ManagedClusterView) {
	want := []*view.ManagedClusterView{clusterConfig.view(s.Name, s.Name), definition.view(s.Name, vrgCRD)}
	if olm := definition.view(s.Name, subscriptionCRD); askForOLM {
		want = append(want, olm)
	} else if stored := s.stored(olm); stored != nil {
		// The view holds a whole CRD, which is too large to keep for an answer that is no longer needed.
		prune = append(prune, stored)
	}

	if config, err := s.Config(); err == nil {
		listed := map[string]bool{}

		for _, list := range s.lists(config) {
			for _, name := range list.names {
				v := list.kind.view(s.Name, name)

				listed[v.Name] = true
				if list.unknown == nil {
					want = append(want, v)
				}
			}
		}

		for i, v := range s.Views {
			if kind := v.Spec.Scope.Kind; !listed[v.Name] && kind != clusterConfig.Kind && kind != definition.Kind {
				prune = append(prune, &s.Views[i])
			}
		}

		if len(config.Status.VolumeGroupSnapshotClasses) > 0 {
			want = append(want, definition.view(s.Name, publicGroupSnapshotCRD))
		}
	}

	return slices.DeleteFunc(want, func(v *view.ManagedClusterView) bool { return s.stored(v) != nil }), prune
}

// ConfigView returns the view of the DRClusterConfig, or nil.
func (s *ManagedClusterInfo) ConfigView() *view.ManagedClusterView {
	return s.stored(clusterConfig.view(s.Name, s.Name))
}

// OLM reports whether the cluster has the Operator Lifecycle Manager.
func (s *ManagedClusterInfo) OLM() view.Presence {
	_, presence := view.Read[struct{}](s.stored(definition.view(s.Name, subscriptionCRD)), ocm.Available(s.Cluster))

	return presence
}

// Operator returns what the cluster's dr-cluster operator can do. Its view stays open, since an upgrade changes the answer.
func (s *ManagedClusterInfo) Operator() (feature.Support, error) {
	crd, err := viewed[apiextensionsv1.CustomResourceDefinition](s, definition, vrgCRD)
	if err != nil {
		return feature.Support{}, err
	}

	return feature.InCRD(crd), nil
}

// IsOLMView reports whether a view is the one that ManagedClusterInfo.OLM reads.
func IsOLMView(v *view.ManagedClusterView) bool {
	return IsClusterInfoView(v) && v.Spec.Scope.Name == subscriptionCRD
}

// list is the classes of one kind that a DRClusterConfig names.
type list struct {
	kind  kind
	names []string
	// unknown is set while the kind's API is not known.
	unknown error
}

func (s *ManagedClusterInfo) lists(config *ramen.DRClusterConfig) []list {
	return []list{
		{kind: storageClass, names: config.Status.StorageClasses},
		{kind: snapshotClass, names: config.Status.VolumeSnapshotClasses},
		{kind: replicationClass, names: config.Status.VolumeReplicationClasses},
		{kind: groupReplicationClass, names: config.Status.VolumeGroupReplicationClasses},
		{kind: fenceClass, names: config.Status.NetworkFenceClasses},
		s.groupSnapshotList(config),
	}
}

// groupSnapshotList takes Kubernetes' API for group snapshots where the cluster serves it, and else OpenShift's.
func (s *ManagedClusterInfo) groupSnapshotList(config *ramen.DRClusterConfig) list {
	classes := list{kind: openShiftGroupSnapshotClass, names: config.Status.VolumeGroupSnapshotClasses}

	_, presence := view.Read[struct{}](s.stored(definition.view(s.Name, publicGroupSnapshotCRD)), ocm.Available(s.Cluster))
	if len(classes.names) == 0 || presence == view.Absent {
		return classes
	}

	crd, err := viewed[apiextensionsv1.CustomResourceDefinition](s, definition, publicGroupSnapshotCRD)

	classes.unknown = err
	if err == nil && slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Served && v.Name == publicGroupSnapshotClass.Version
	}) {
		classes.kind = publicGroupSnapshotClass
	}

	return classes
}

func (s *ManagedClusterInfo) stored(want *view.ManagedClusterView) *view.ManagedClusterView {
	for i := range s.Views {
		if v := &s.Views[i]; v.Name == want.Name && ocm.SameScope(v, want) {
			return v
		}
	}

	return nil
}
