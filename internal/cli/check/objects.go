package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

// helmCall is a template inside a string, where YAML has no quarrel with it.
var helmCall = regexp.MustCompile(`\{\{-?\s*(\$?\.(Values|Release|Chart)\b|(include|template|tpl|required|toYaml) )`)

// object is one that the rules read, or that otherwise concerns Ramen.
type object struct {
	key  rules.Key
	gvk  schema.GroupVersionKind
	json []byte
	// manifest is the file's own JSON, where json is what applying it to the live object gives.
	manifest []byte

	// file is empty for an object of the live cluster.
	file     string
	document yamlfile.Document
	delivery delivery
	// bareConfig says that the document is a RamenConfig, and json the ConfigMap made from it.
	bareConfig bool

	// inWork are a work's objects of Ramen's kinds.
	inWork []*object
	// notes are the findings that were made while it was read.
	notes []rules.Finding
}

// objects keeps the order in which they were read.
type objects struct {
	list  []*object
	byKey map[rules.Key]*object
	// others are of kinds that the rules do not read.
	others []*object
	// documents counts those that were passed over, too.
	documents int
}

func newObjects() *objects {
	return &objects{byKey: map[rules.Key]*object{}}
}

func (s *objects) put(o *object) {
	s.list = append(s.list, o)
	s.byKey[o.key] = o
}

// putOnce passes over a copy of an object that it has, and fails for another object of the same name.
func (s *objects) putOnce(o *object) error {
	twin := s.byKey[o.key]

	switch {
	case twin == nil:
		s.put(o)
	case sameJSON(twin.json, o.json) && twin.delivery == o.delivery:
	case o.delivery == byPolicy:
		// Policies may give each cluster its own version.
		s.list = append(s.list, o)
	case twin.delivery == byPolicy:
		s.put(o)
	case rules.Judges(o.key):
		return o.fault("", "%s is also at %s:%d, and differs: check each cluster's or overlay's files apart",
			o.key, twin.file, new(yamlfile.Locator).Line(twin.document, "", 0))
	default:
		s.list = append(s.list, o)
	}

	return nil
}

// header is what identifies a document.
type header struct {
	metav1.TypeMeta `json:",inline"`

	Metadata struct {
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
		Namespace    string `json:"namespace"`
	} `json:"metadata"`
	ControllerType ramen.ControllerType `json:"ramenControllerType"`
}

func (o *object) fault(path, format string, args ...any) error {
	return &yamlfile.Error{Line: new(yamlfile.Locator).Line(o.document, path, 0), Cause: fmt.Sprintf(format, args...)}
}

// add keeps a document if the rules read its kind, or it concerns Ramen. Anything that might be one of theirs, but is not
// readable as one, is an error or a warning: passing over it would report it as sound.
func (r *reader) add(found *objects, o *object) error {
	var head header

	decodeErr := kubejson.Unmarshal(o.json, &head)

	if head.Kind == "RamenConfig" {
		if err := r.wrapConfig(o, &head); err != nil {
			return err
		}
	}

	o.gvk = head.GroupVersionKind()

	kind, known := rules.KindNamed(head.Kind)
	if !known || head.APIVersion != "" && o.gvk.Group != kind.Group {
		return r.addOther(found, o, head)
	}

	o.key = r.keyOf(o, kind, head)

	if rules.Judges(o.key) {
		if err := o.checkHeader(head, decodeErr); err != nil {
			return err
		}
	}

	if o.key.Namespace != head.Metadata.Namespace || o.key.Name != head.Metadata.Name {
		if err := o.setKey(); err != nil {
			return err
		}
	}

	if o.key.Kind == rules.KindWork {
		if err := r.addNested(found, o); err != nil {
			return err
		}
	}

	return found.putOnce(o)
}

// addOther takes a document of no kind that the rules read.
func (r *reader) addOther(found *objects, o *object, head header) error {
	if err := o.checkStray(head); err != nil {
		return err
	}

	o.key = rules.Key{Kind: head.Kind, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name}
	ofRamen := o.gvk.Group == ramen.GroupVersion.Group

	if !ofRamen && strings.Contains(strings.ToLower(head.APIVersion), "ramendr") {
		o.notes = append(o.notes, rules.NotChecked.Finding("apiVersion", "%s is not Ramen's: did you mean %s?",
			rules.Quote(head.APIVersion), ramen.GroupVersion))
	}

	if concernsRamen(o.json) && decoded[corev1.ConfigMap](o).Data[wire.ConfigKey] != "" {
		o.notes = append(o.notes, rules.ConfigMisnamed.Finding("kind", "it has the key %s, but Ramen will not read it: "+
			"write `apiVersion: v1` and `kind: ConfigMap`", wire.ConfigKey))
	}

	if !ofRamen && head.Kind != "" {
		if err := r.addNested(found, o); err != nil {
			return err
		}
	}

	// It stays out of byKey, where a kind of the same name from another group would be taken for Ramen's.
	if ofRamen || len(o.notes) > 0 {
		found.others = append(found.others, o)
	}

	return nil
}

func sameJSON(a, b []byte) bool {
	var first, second any

	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

func (r *reader) keyOf(o *object, kind rules.Kind, head header) rules.Key {
	key := rules.Key{Kind: head.Kind, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name}

	if key.Name == "" && head.Metadata.GenerateName != "" {
		// The API server's suffix is random. This one need only differ from object to object.
		place := fmt.Sprintf("%s:%d", o.file, r.locator.Line(o.document, "", 0))
		key.Name = fmt.Sprintf("%s%08x", head.Metadata.GenerateName, crc32.ChecksumIEEE([]byte(place)))
	}

	switch {
	case kind.Scope == rules.ClusterScoped:
		key.Namespace = ""
	case key.Namespace != "":
	case kind.Scope == rules.RamenNamespace:
		key.Namespace = r.ramenNamespace
	default:
		key.Namespace = r.namespace
	}

	return key
}

func (o *object) checkHeader(head header, decodeErr error) error {
	switch {
	case decodeErr != nil:
		return o.fault("metadata", "the %s's apiVersion, name and namespace must be strings: quote them", head.Kind)
	case head.APIVersion == "":
		return o.fault("", "the %s has no apiVersion", head.Kind)
	case o.key.Name == "":
		return o.fault("metadata", "the %s has no metadata.name", head.Kind)
	case head.Kind == rules.KindWork || !helmCall.Match(o.json):
		// A work may well deliver templates.
		return nil
	}

	text, line := o.document.Source()
	if at := helmCall.FindIndex(text); at != nil {
		line += bytes.Count(text[:at[0]], []byte("\n"))
	}

	return &yamlfile.Error{Line: line, Cause: yamlfile.UnrenderedTemplate}
}

func (o *object) checkStray(head header) error {
	if head.Kind == "" && head.GroupVersionKind().Group == ramen.GroupVersion.Group {
		return o.fault("", "the object has no kind")
	}

	var items []header

	// Most documents are not lists.
	_ = kubejson.Unmarshal(o.json, &items)

	if slices.ContainsFunc(items, func(item header) bool { return rules.Judges(rules.Key{Kind: item.Kind, Name: item.Metadata.Name}) }) {
		return o.fault("", "a bare list of objects, which kubectl does not read: put it under the items of a `kind: List`")
	}

	return nil
}

// setKey writes the name and the namespace that kubectl and the API server would give the object.
func (o *object) setKey() error {
	patch, err := json.Marshal(map[string]map[string]string{"metadata": {"namespace": o.key.Namespace, "name": o.key.Name}})
	if err == nil {
		o.json, err = jsonpatch.MergePatch(o.json, patch)
	}

	return err
}

// wrapConfig takes a RamenConfig in a file of its own for the ConfigMap that kustomize would generate from it.
func (r *reader) wrapConfig(o *object, head *header) (err error) {
	text, _ := o.document.Source()
	if o.document.Nested() {
		text = o.json
	}

	configMap := corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: rules.KindConfigMap},
		ObjectMeta: metav1.ObjectMeta{Namespace: r.ramenNamespace, Name: wire.HubConfigMap},
		Data:       map[string]string{wire.ConfigKey: string(text)},
	}

	if head.ControllerType == ramen.DRClusterType {
		configMap.Name = wire.ClusterConfigMap
	}

	head.TypeMeta, head.Metadata.Name, head.Metadata.Namespace = configMap.TypeMeta, configMap.Name, configMap.Namespace
	o.bareConfig = !o.document.Nested()
	o.json, err = json.Marshal(configMap)

	return err
}
