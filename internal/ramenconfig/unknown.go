package ramenconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/internal/yamlfile"
)

// keyFaults returns the keys that Ramen ignores: typos, and settings of another release.
func (c *Config) keyFaults() []Fault {
	walk := keyWalk{outline: c.outline}
	walk.value(c.fields, reflect.TypeFor[ramen.RamenConfig](), "")

	return walk.faults
}

// misfit finds the value that the decoder stumbled over, as its error gives no line and at times no field.
func misfit(document any, outline *yamlfile.Outline, decoderError error) *yamlfile.Error {
	walk := keyWalk{outline: outline, findMisfit: true}
	walk.value(document, reflect.TypeFor[ramen.RamenConfig](), "")

	if walk.misfit == nil {
		return &yamlfile.Error{Cause: fmt.Sprintf("%.200s", decoderError)}
	}

	return walk.misfit
}

// keyWalk compares a document with a Go type.
type keyWalk struct {
	outline *yamlfile.Outline
	faults  []Fault
	// findMisfit asks for misfit, the first value of the wrong type.
	findMisfit bool
	misfit     *yamlfile.Error
}

func (w *keyWalk) value(value any, target reflect.Type, path string) {
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}

	members, isMap := value.(map[string]any)
	items, isList := value.([]any)
	decodesItself := reflect.PointerTo(target).Implements(reflect.TypeFor[json.Unmarshaler]())

	switch {
	case target.Kind() == reflect.Struct && !decodesItself && isMap:
		w.members(members, knownKeys(target), path)
	case target.Kind() == reflect.Slice && isList:
		for index, item := range items {
			w.value(item, target.Elem(), fmt.Sprintf("%s[%d]", path, index))
		}
	case w.findMisfit && w.misfit == nil && !fits(value, target):
		w.misfit = &yamlfile.Error{
			Line:  w.outline.Line(path, 0),
			Cause: cmp.Or(path, "the configuration") + " must be " + describeType(target, decodesItself),
		}
	}
}

func fits(value any, target reflect.Type) bool {
	text, err := json.Marshal(value)

	return err == nil && yaml.Unmarshal(text, reflect.New(target).Interface()) == nil
}

func (w *keyWalk) members(members map[string]any, known map[string]reflect.Type, path string) {
	names, spelt := slices.Sorted(maps.Keys(known)), map[int]string{}

	for _, key := range slices.Sorted(maps.Keys(members)) {
		match := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
		if match < 0 {
			w.add(KeyUnknown, path, key, "unknown key %.100q%s", key, yamlfile.DidYouMean(key, names))

			continue
		}

		if other, repeated := spelt[match]; repeated {
			w.add(TextIgnored, path, key, "duplicate key %q, which Ramen does not tell from %q: remove one", key, other)
		}

		spelt[match] = key
		w.value(members[key], known[names[match]], joinKey(path, key))
	}
}

func (w *keyWalk) add(kind FaultKind, parent, key, format string, args ...any) {
	// Finding a line takes a pass over the mapping, and nobody reads this many.
	const mostLocated = 100

	fault := Fault{Kind: kind, Key: key, Message: fmt.Sprintf(format, args...)}
	if len(w.faults) < mostLocated {
		fault.Line = w.outline.Line(joinKey(parent, key), 0)
	}

	w.faults = append(w.faults, fault)
}

func knownKeys(object reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}

	for _, field := range reflect.VisibleFields(object) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			keys[name] = field.Type
		}
	}

	return keys
}

func describeType(target reflect.Type, decodesItself bool) string {
	switch kind := target.Kind(); {
	case decodesItself:
		return "a duration, such as 15s"
	case target == reflect.TypeFor[[]byte]():
		return "base64, as `base64 -w0 ca.pem` prints it"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Struct:
		return "a mapping of keys to values"
	case kind == reflect.Bool:
		return "true or false, without quotes"
	case kind == reflect.String:
		return "a string"
	default:
		return "a whole number, without quotes"
	}
}

func joinKey(parent, key string) string {
	if parent == "" {
		return key
	}

	return parent + "." + key
}
