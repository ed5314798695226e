package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
)

// delivery is how an object reaches its cluster.
type delivery int

const (
	// applied objects stand by themselves in a file.
	applied delivery = iota
	// byPolicy objects are in an OCM Policy, which creates them, or patches those that exist.
	byPolicy
	// byWork objects are in a ManifestWork, which the rules judge as a whole.
	byWork
)

// concernsRamen is a quick test, which spares most documents a closer look.
func concernsRamen(object []byte) bool {
	return bytes.Contains(object, []byte(ramen.GroupVersion.Group+"/")) || bytes.Contains(object, []byte(wire.ConfigKey))
}

// nested is an object inside another.
type nested struct {
	unstructured.Unstructured

	path string
	// holder is the mapping that has it as a value, if any.
	holder map[string]any
}

// findNested returns the objects under a value that hold no further ones. A status holds only reports of objects.
func findNested(value any, path string, holder map[string]any) []nested {
	var found []nested

	switch value := value.(type) {
	case []any:
		for index, item := range value {
			found = append(found, findNested(item, fmt.Sprintf("%s[%d]", path, index), nil)...)
		}
	case map[string]any:
		this := nested{Unstructured: unstructured.Unstructured{Object: value}, path: path, holder: holder}

		// A reference has a kind too, but its name is not under metadata.
		isObject := path != "" && this.GetKind() != "" && (value["metadata"] != nil || holder["objectDefinition"] != nil)
		if isObject && (this.GroupVersionKind().Group != governance.PolicyVersion.Group || value["spec"] == nil) {
			return []nested{this}
		}

		for _, key := range slices.Sorted(maps.Keys(value)) {
			if text, isText := value[key].(string); isText && key == "object-templates-raw" && concernsRamen([]byte(text)) {
				found = append(found, nested{path: strings.TrimPrefix(path+"."+key, ".")})
			} else if key != "status" {
				found = append(found, findNested(value[key], strings.TrimPrefix(path+"."+key, "."), value)...)
			}
		}
	}

	return found
}

// addNested adds the objects that a Policy or a work delivers. For any other that concerns Ramen, it leaves a warning
// on the outer object.
func (r *reader) addNested(found *objects, outer *object) error {
	if !concernsRamen(outer.json) {
		return nil
	}

	var content any
	if err := kubejson.Unmarshal(outer.json, &content); err != nil {
		return outer.fault("", "%.200s", err)
	}

	for _, inner := range findNested(content, "", nil) {
		raw, err := json.Marshal(inner.Object)
		if err != nil {
			return err
		}

		o := &object{file: outer.file, document: outer.document.Within(inner.path, raw), json: raw, delivery: byPolicy}
		ofRamen := inner.GroupVersionKind().Group == ramen.GroupVersion.Group
		obstacle := inner.obstacle(outer, raw)

		switch {
		case outer.key.Kind == rules.KindWork && ofRamen && outer.delivery == applied:
			o.delivery, o.gvk = byWork, inner.GroupVersionKind()
			o.key = rules.Key{Kind: inner.GetKind(), Namespace: inner.GetNamespace(), Name: inner.GetName()}
			outer.inWork = append(outer.inWork, o)
		case obstacle == "":
			err = r.add(found, o)
		case ofRamen || inner.Object == nil || bytes.Contains(raw, []byte(wire.ConfigKey)):
			outer.notes = append(outer.notes, rules.NotChecked.Finding(rules.Plain(inner.path), "what is here is not checked, because %s", obstacle))
		}

		if err != nil {
			return err
		}
	}

	return nil
}

// obstacle says why an object cannot be judged as a write, if it cannot.
func (n nested) obstacle(outer *object, raw []byte) string {
	compliance, _ := n.holder["complianceType"].(string)

	switch {
	case outer.key.Kind == rules.KindWork:
		return "drlatch looks only at Ramen's own kinds in a ManifestWork, and at their schema only if the work is in no Policy"
	case outer.gvk.Group != governance.PolicyVersion.Group:
		return "drlatch does not know what a " + rules.Quote(outer.gvk.Kind) + " does with the objects in it"
	case n.Object == nil || bytes.Contains(raw, []byte("{{")):
		return "it is a template, which the Policy fills in"
	case strings.EqualFold(compliance, "mustnothave"):
		return "the Policy removes the object, from clusters that drlatch does not see"
	case n.GetName() == "" || n.GetAPIVersion() == "":
		return "it lacks a name or an apiVersion"
	default:
		return ""
	}
}
