package writes

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
)

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func marshal(value any) Object {
	raw, err := json.Marshal(value)
	utilruntime.Must(err)

	return raw
}

// RandomUser is an ordinary user twice as often as an orchestrator.
func RandomUser(t *rapid.T) string {
	return oneOf(t, "user", User, User, Hub)
}

// RandomVRG returns a VRG that its CRD accepts, at times with a status.
func RandomVRG(t *rapid.T) Object {
	vrg := VRG(oneOf(t, "start", of(), of(noList), of(Async(FastNative)), metro, of(Sync(FilesVolSync)))...)
	if rapid.Bool().Draw(t, "has a status") {
		vrg = vrg.With(Protecting)
	}

	for range rapid.IntRange(0, 2).Draw(t, "earlier edits") {
		vrg = RandomEdit(t, vrg)
	}

	return vrg
}

// RandomEdit changes one or two things that the latch looks at, in a way that the CRD accepts.
func RandomEdit(t *rapid.T, vrg Object) Object {
	for range oneOf(t, "changes", 1, 1, 2) {
		if rapid.Bool().Draw(t, "in a list") {
			vrg = editList(t, vrg)

			continue
		}

		vrg = vrg.With(oneOf(t, "patch", Force, unforce, allowGroups, Disable, "spec: {volSync: null}", "metadata: {annotations: null}",
			Demote, Promote, withRDSpec, "spec: {action: Failover}", "spec: {runFinalSync: true}", "spec: {prepareForFinalSync: false}",
			NoAsync, "spec: {sync: null}", "spec: {sync: {}}", "spec: {async: {schedulingInterval: 5m}}", Async()))
	}

	return vrg
}

func editList(t *rapid.T, vrg Object) Object {
	mode := oneOf(t, "mode", "async", "async", "async", "sync")
	list, _, _ := unstructured.NestedSlice(vrg.Unstructured().Object, "spec", mode, "peerClasses")

	entry := map[string]any{"storageClassName": oneOf(t, "class", "fast", "files", "new", "")}
	index := rapid.IntRange(0, len(list)).Draw(t, "index")

	if index < len(list) {
		existing, _ := list[index].(map[string]any)
		maps.Copy(entry, existing)
	}

	if field := oneOf(t, "field", "replicationID", "groupreplicationID", "offloaded", "global", "grouping"); field[len(field)-1] == 'D' {
		entry[field] = oneOf(t, "identifier", "", "r1", "r2")
	} else {
		entry[field] = rapid.Bool().Draw(t, "flag")
	}

	switch operation := oneOf(t, "operation", "set", "set", "insert", "append", "drop", "reverse"); {
	case operation == "append" || index == len(list):
		list = append(list, entry)
	case operation == "set":
		list[index] = entry
	case operation == "insert":
		list = slices.Insert(list, index, any(entry))
	case operation == "drop":
		list = slices.Delete(list, index, index+1)
	default:
		slices.Reverse(list)
	}

	block := map[string]any{"peerClasses": list}
	if mode == "async" {
		block["schedulingInterval"] = "5m"
	}

	return vrg.With(marshal(map[string]any{"spec": map[string]any{mode: block}}).String())
}

// Corrupt puts a value of any type somewhere in a VRG's spec or status, as a work allows.
func Corrupt(t *rapid.T, vrg Object) Object {
	object := vrg.Unstructured().Object
	value := oneOf[any](t, "value", nil, "yes", "", 1, true, []any{}, []any{[]any{}}, []any{nil, 1}, map[string]any{})
	part := oneOf(t, "part", "spec", "spec", "spec", "status")
	object[part] = corrupt(t, object[part], value)

	return marshal(object)
}

func corrupt(t *rapid.T, node, value any) any {
	if oneOf(t, "depth", "deeper", "deeper", "deeper", "deeper", "here") == "here" {
		return value
	}

	switch node := node.(type) {
	case map[string]any:
		key := oneOf(t, "key", append(slices.Sorted(maps.Keys(node)), "async", "volSync", "grouping", "rdSpec")...)
		node[key] = corrupt(t, node[key], value)

		return node
	case []any:
		if len(node) > 0 {
			index := rapid.IntRange(0, len(node)-1).Draw(t, "index")
			node[index] = corrupt(t, node[index], value)

			return node
		}
	}

	return value
}

// RandomWorks returns a work before and after a write that edits, corrupts, adds, repeats, moves or removes a VRG.
func RandomWorks(t *rapid.T) (before, after Object) {
	olds := make([]Object, oneOf(t, "VRGs", 1, 1, 1, 2, 5))
	for i := range olds {
		olds[i] = RandomVRG(t).Named("shop", fmt.Sprint("vrg", rapid.IntRange(0, i).Draw(t, "name")))
	}

	news := slices.Clone(olds)
	index := rapid.IntRange(0, len(olds)-1).Draw(t, "which")
	news[index] = RandomEdit(t, news[index])

	switch oneOf(t, "twist", "none", "none", "corrupt old", "corrupt new", "corrupt new", "repeat", "reverse", "remove", "rename") {
	case "corrupt old":
		olds[index] = Corrupt(t, olds[index])
	case "corrupt new":
		news[index] = Corrupt(t, oneOf(t, "base", news[index], olds[index]))
	case "repeat":
		news = slices.Insert(news, rapid.IntRange(0, len(news)).Draw(t, "place"), olds[index])
	case "reverse":
		slices.Reverse(news)
	case "remove":
		news = slices.Delete(news, index, index+1)
	case "rename":
		news[index] = news[index].With(oneOf(t, "identity", "metadata: {name: other}", "metadata: {namespace: other}", "kind: Other"))
	}

	return Work(olds...), Work(news...)
}

// RandomHub returns SoundHub, at times with a work, a VRG and a second application, and at times with parts missing.
func RandomHub(t *rapid.T) []Object {
	all := append(SoundHub(), Work(VRG("spec: {s3Profiles: [east]}")), VRG("spec: {s3Profiles: [west]}"), DRPC("blog", discovered))

	return slices.DeleteFunc(all, func(Object) bool { return rapid.IntRange(0, 4).Draw(t, "missing") == 4 })
}

const discovered = "spec: {protectedNamespaces: [blog-data]}"

// RandomObject returns an object of any guarded kind, sound or not, with a name that RandomHub may have.
func RandomObject(t *rapid.T) Object {
	const noProfiles = "spec: {s3Profiles: null}"

	var object Object

	switch oneOf(t, "kind", "config", "cluster", "policy", "drpc", "vrg", "work") {
	case "config":
		object = Config(oneOf(t, "text", BothProfiles, BothProfiles+"volSync: {disabled: true}", BothProfiles+"volsinc: {}", "a: [",
			Profiles(Profile("east", "s3Bucket: other")), Profiles(Profile("east", "s3Bucket: ''"), Profile("east", ""))),
			oneOf(t, "side", "{}", "{}", OnCluster))
	case "cluster":
		object = DRCluster(oneOf(t, "name", "east", "north"), oneOf(t, "patch", "{}", "spec: {cidrs: [10.0.0.1]}",
			"spec: {s3ProfileName: null}", "spec: {s3ProfileName: gone}", "spec: {clusterFence: Fenced, cidrs: [x]}"))
	case "policy":
		object = DRPolicy(oneOf(t, "name", "{}", "metadata: {name: other}"),
			oneOf(t, "patch", "{}", "spec: {drClusters: [east, east]}", "spec: {schedulingInterval: 0m}"))
	case "drpc":
		object = DRPC(oneOf(t, "name", "shop", "wiki"), oneOf(t, "patch", "{}", discovered, Force, "metadata: {namespace: shop, name: again}",
			"spec: {action: Failover, failoverCluster: north}", "spec: {action: Relocate, preferredCluster: null}"))
	case "vrg":
		object = RandomEdit(t, VRG(oneOf(t, "patch", "{}", noProfiles, "spec: {replicationState: Primary}")))
	default:
		object = Work(RandomEdit(t, VRG(oneOf(t, "patch", "{}", noProfiles))))
	}

	return object.With(oneOf(t, "override", "{}", "{}", "{}", Annotate(wire.AnnotationOverride, "planned")))
}
