package rules

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// The kinds that rules judge.
const (
	KindVRG       = wire.KindVRG
	KindWork      = "ManifestWork"
	KindConfigMap = "ConfigMap"
	KindDRCluster = "DRCluster"
	KindDRPolicy  = "DRPolicy"
	KindDRPC      = "DRPlacementControl"
)

// The kinds that are context, and that rules judge only when something that DR relies on is changed or deleted.
const (
	KindSecret        = "Secret"
	KindPlacement     = "Placement"
	KindPlacementRule = "PlacementRule"
)

// The kinds that are only context.
const (
	KindNamespace      = "Namespace"
	KindManagedCluster = "ManagedCluster"
	KindView           = "ManagedClusterView"

	kindReplicationClass      = "VolumeReplicationClass"
	kindGroupReplicationClass = "VolumeGroupReplicationClass"
)

// Scope says where the objects of a kind are.
type Scope int

// The scopes.
const (
	ClusterScoped Scope = iota
	AnyNamespace
	// RamenNamespace kinds are namespaced, and are read from a cluster in Ramen's namespace alone.
	RamenNamespace
)

// Kind is a kind that an Inventory holds.
type Kind struct {
	schema.GroupVersionKind

	Scope Scope
	// FilesOnly kinds are not read from a cluster. A hub sees them through views.
	FilesOnly bool
	// DeletionsOnly kinds matter only to the rules that judge a deletion.
	DeletionsOnly bool

	summarize func(*entry, []byte)
}

var (
	core        = schema.GroupVersion{Version: "v1"}
	replication = schema.GroupVersion{Group: "replication.storage.openshift.io", Version: "v1alpha1"}
)

func ocmKind(group, version, kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: group + ".open-cluster-management.io", Version: version, Kind: kind}
}

var kinds = []Kind{
	{GroupVersionKind: core.WithKind(KindConfigMap), Scope: RamenNamespace, summarize: (*entry).ofConfigMap},
	{GroupVersionKind: core.WithKind(KindSecret), Scope: RamenNamespace, summarize: (*entry).ofSecret},
	{GroupVersionKind: core.WithKind(KindNamespace), DeletionsOnly: true, summarize: (*entry).ofMetadata},
	{GroupVersionKind: ocmKind("cluster", "v1", KindManagedCluster), DeletionsOnly: true, summarize: (*entry).ofMetadata},
	{GroupVersionKind: ramen.GroupVersion.WithKind(KindDRCluster), summarize: (*entry).ofDRCluster},
	{GroupVersionKind: ramen.GroupVersion.WithKind(KindDRPolicy), summarize: (*entry).ofDRPolicy},
	{GroupVersionKind: ramen.GroupVersion.WithKind(KindDRPC), Scope: AnyNamespace, summarize: (*entry).ofDRPC},
	{GroupVersionKind: ramen.GroupVersion.WithKind(KindVRG), Scope: AnyNamespace, summarize: (*entry).ofVRG},
	{GroupVersionKind: ocmKind("work", "v1", KindWork), Scope: AnyNamespace, summarize: (*entry).ofWork},
	{GroupVersionKind: ocmKind("cluster", "v1beta1", KindPlacement), Scope: AnyNamespace, summarize: (*entry).ofPlacement},
	{GroupVersionKind: ocmKind("apps", "v1", KindPlacementRule), Scope: AnyNamespace, summarize: (*entry).ofPlacement},
	{GroupVersionKind: view.GroupVersion.WithKind(KindView), Scope: AnyNamespace, summarize: (*entry).ofView},
	{GroupVersionKind: replication.WithKind(kindReplicationClass), FilesOnly: true, summarize: (*entry).ofReplicationClass},
	{GroupVersionKind: replication.WithKind(kindGroupReplicationClass), FilesOnly: true, summarize: (*entry).ofReplicationClass},
}

// Kinds returns every kind that rules read.
func Kinds() []Kind {
	return slices.Clone(kinds)
}

// KindNamed returns one of Kinds.
func KindNamed(name string) (Kind, bool) {
	for _, kind := range kinds {
		if kind.Kind == name {
			return kind, true
		}
	}

	return Kind{}, false
}

// Judges reports whether any rule judges writes to the object.
func Judges(key Key) bool {
	switch key.Kind {
	case KindVRG, KindWork, KindDRCluster, KindDRPolicy, KindDRPC:
		return true
	default:
		return key.Kind == KindConfigMap && (key.Name == wire.HubConfigMap || key.Name == wire.ClusterConfigMap)
	}
}

// JudgesChangesTo is Judges, and also true of the objects for which only an update or a deletion is judged.
func JudgesChangesTo(key Key) bool {
	return Judges(key) || key.Kind == KindPlacement || key.Kind == KindPlacementRule || key.Kind == KindSecret
}

// ReadsView reports whether any rule reads the view. Most views are of VRGs, and change all the time.
func ReadsView(scope view.Scope) bool {
	return scope.Kind == kindReplicationClass || scope.Kind == kindGroupReplicationClass
}
