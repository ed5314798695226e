// Package writes holds the objects and edits with which the guard is tested: the same ones against the rules, the
// matchConditions, `drlatch check` and a real API server. Objects are JSON, and edits are merge patches in YAML.
package writes

import (
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
)

// The users who write.
const (
	User  = "alice"
	Hub   = "system:serviceaccount:ramen-system:ramen-hub-operator"
	OLM   = "system:serviceaccount:openshift-operator-lifecycle-manager:olm-operator-serviceaccount"
	Agent = "system:serviceaccount:open-cluster-management-agent:klusterlet-work-sa"
)

// Object is a Kubernetes object in JSON.
type Object []byte

// Parse reads YAML that a test has written, and panics if it is wrong.
func Parse(text string) Object {
	object, err := yaml.YAMLToJSONStrict([]byte(text))
	utilruntime.Must(err)

	return object
}

// With returns the object after merge patches.
func (o Object) With(patches ...string) Object {
	for _, patch := range patches {
		var err error

		o, err = jsonpatch.MergePatch(o, Parse(patch))
		utilruntime.Must(err)
	}

	return o
}

// Named returns the object under another name.
func (o Object) Named(namespace, name string) Object {
	return o.With(fmt.Sprintf("metadata: {namespace: %q, name: %q}", namespace, name))
}

// Unstructured returns the object for a client.
func (o Object) Unstructured() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	utilruntime.Must(object.UnmarshalJSON(o))

	return object
}

// AsStored returns the object as the API server writes it, with its keys in order.
func (o Object) AsStored() Object {
	return marshal(o.Unstructured().Object)
}

// Key identifies the object.
func (o Object) Key() rules.Key {
	object := o.Unstructured()

	return rules.Key{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (o Object) String() string { return string(o) }

// Inventory returns the objects as the context of a write.
func Inventory(objects ...Object) *rules.Inventory {
	inventory := rules.NewInventory(wire.DefaultRamenNamespace)
	for _, object := range objects {
		inventory.Put(object.Key(), object)
	}

	return inventory
}

// Annotate is the patch that sets an annotation.
func Annotate(key, value string) string {
	return fmt.Sprintf("metadata: {annotations: {%q: %q}}", key, value)
}

// Entries of peerClasses.
const (
	FastNative   = "{storageClassName: fast, replicationID: r1, storageID: [e1, w1], clusterIDs: [e, w]}"
	FastVolSync  = "{storageClassName: fast, storageID: [e1, w1], clusterIDs: [e, w]}"
	FilesVolSync = "{storageClassName: files, storageID: [e2, w2], clusterIDs: [e, w]}"
	FilesNative  = "{storageClassName: files, replicationID: r2, storageID: [e2, w2], clusterIDs: [e, w]}"
)

// Entry returns an entry with more fields.
func Entry(entry, fields string) string {
	return Parse(entry).With("{" + fields + "}").String()
}

// Async is the patch that sets a VRG's async list.
func Async(entries ...string) string {
	return "spec: {async: {schedulingInterval: 5m, peerClasses: [" + strings.Join(entries, ", ") + "]}}"
}

// Sync is the patch that sets a VRG's sync list.
func Sync(entries ...string) string {
	return "spec: {sync: {peerClasses: [" + strings.Join(entries, ", ") + "]}}"
}

const ramenAPI = "apiVersion: ramendr.openshift.io/v1alpha1\n"

// VRG returns a primary with a native class, "fast", and a VolSync class, "files".
func VRG(patches ...string) Object {
	return Parse(ramenAPI + `kind: VolumeReplicationGroup
metadata: {namespace: shop, name: shop}
spec: {replicationState: primary, pvcSelector: {}, s3Profiles: [NoS3]}`).With(Async(FastNative, FilesVolSync)).With(patches...)
}

// Work returns the work for cluster east, with a Namespace ahead of the manifests.
func Work(manifests ...Object) Object {
	all := []json.RawMessage{[]byte(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`)}
	for _, manifest := range manifests {
		all = append(all, json.RawMessage(manifest))
	}

	list, err := json.Marshal(all)
	utilruntime.Must(err)

	return fmt.Appendf(nil, `{"apiVersion":"work.open-cluster-management.io/v1","kind":"ManifestWork",`+
		`"metadata":{"namespace":"east","name":"shop-shop-vrg-mw"},"spec":{"workload":{"manifests":%s}}}`, list)
}

// DRCluster returns a cluster whose profile has its name.
func DRCluster(name string, patches ...string) Object {
	return Parse(ramenAPI + "kind: DRCluster\nmetadata: {name: " + name + "}\nspec: {s3ProfileName: " + name + "}").With(patches...)
}

// DRPolicy returns the policy "regional", over east and west.
func DRPolicy(patches ...string) Object {
	return Parse(ramenAPI + `kind: DRPolicy
metadata: {name: regional}
spec: {drClusters: [east, west], schedulingInterval: 5m}`).With(patches...)
}

// DRPC returns a DRPC under DRPolicy(). Its namespace and its Placement have its name.
func DRPC(name string, patches ...string) Object {
	return Parse(ramenAPI+`kind: DRPlacementControl
spec: {drPolicyRef: {name: regional}, preferredCluster: east, pvcSelector: {}, placementRef: {kind: Placement, name: `+name+`}}`).
		Named(name, name).With(patches...)
}

// Discovered returns the DRPC of a discovered application. It is in Ramen's ops namespace, and so is its Placement.
func Discovered(name, namespaces string, patches ...string) Object {
	return DRPC(name, "spec: {protectedNamespaces: ["+namespaces+"]}").Named(OpsNamespace, name).With(patches...)
}

// OpsNamespace is Ramen's default ramenOpsNamespace.
const OpsNamespace = "ramen-ops"

// OwnedBy is the patch that marks a Work as the hub does for DRPC(name).
func OwnedBy(name string) string {
	return fmt.Sprintf("metadata: {annotations: {%[1]s: %[2]s, %[3]s: %[2]s}}", wire.AnnotationDRPCName, name, wire.AnnotationDRPCNamespace)
}

// Placement returns the Placement of DRPC(name).
func Placement(name string, patches ...string) Object {
	return Parse("{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, spec: {}}").
		Named(name, name).With(Annotate(wire.AnnotationSchedulingDisabled, wire.True)).With(patches...)
}

// Profile returns a sound S3 profile whose secret is Secret(), with more fields.
func Profile(name, fields string) string {
	return Entry("{s3ProfileName: "+name+", s3Bucket: backups, s3CompatibleEndpoint: 'https://s3.example', s3SecretRef: {name: s3}}", fields)
}

// Profiles returns the text of a RamenConfig. The first profile is on line 2, the next on line 3, and so on.
func Profiles(profiles ...string) string {
	return strings.Join(append([]string{"s3StoreProfiles:"}, profiles...), "\n- ") + "\n"
}

// Config returns the hub's ConfigMap.
func Config(text string, patches ...string) Object {
	return Parse(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, data: {%s: %q}}", wire.ConfigKey, text)).
		Named(wire.DefaultRamenNamespace, wire.HubConfigMap).With(patches...)
}

// OnCluster is the patch that makes a Config a managed cluster's.
const OnCluster = "metadata: {name: " + wire.ClusterConfigMap + "}"

// Secret returns the secret of every Profile.
func Secret(patches ...string) Object {
	return Parse("{apiVersion: v1, kind: Secret, data: {AWS_ACCESS_KEY_ID: aWQ=, AWS_SECRET_ACCESS_KEY: a2V5}}").
		Named(wire.DefaultRamenNamespace, "s3").With(patches...)
}

// BothProfiles is the text of a sound RamenConfig.
var BothProfiles = Profiles(Profile("east", ""), Profile("west", ""))

// SoundHub returns a hub in which no rule finds anything, with one application, "shop".
func SoundHub() []Object {
	return []Object{Secret(), Config(BothProfiles), DRCluster("east"), DRCluster("west"), DRPolicy(), Placement("shop"), DRPC("shop")}
}

// HourlyClassView returns the hub's view of a cluster's replication class, whose interval is spelt "1h".
func HourlyClassView(cluster string) Object {
	return Parse(`apiVersion: view.open-cluster-management.io/v1beta1
kind: ManagedClusterView
spec: {scope: {kind: VolumeReplicationClass, name: hourly}}
status:
  conditions: [{type: Processing, status: "True", reason: GetResourceProcessing, message: "", lastTransitionTime: "2026-03-01T12:00:00Z"}]
  result:
    apiVersion: replication.storage.openshift.io/v1alpha1
    kind: VolumeReplicationClass
    spec: {parameters: {schedulingInterval: 1h}}`).Named(cluster, "hourly-vrc-mcv")
}
