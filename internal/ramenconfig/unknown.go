package ramenconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/internal/yamlfile"
)

// UnknownKey is a key that Ramen's types lack: a typo, or a setting of another release.
type UnknownKey struct {
	Parent string
	Name   string
	// Near is the known key that was probably meant, if any.
	Near string
}

// Path returns the key's place in the document.
func (k UnknownKey) Path() string {
	return joinKey(k.Parent, k.Name)
}

// UnknownKeys returns the keys that Ramen ignores.
func (s Source) UnknownKeys() []UnknownKey {
	var walk keyWalk

	walk.value(s.Document.JSON, reflect.TypeFor[ramen.RamenConfig](), "")

	return walk.unknown
}

// misfit finds the value that the decoder stumbled over, as its error gives no line and at times no field.
func (s Source) misfit(decoderError error) *yamlfile.Error {
	var walk keyWalk

	walk.value(s.Document.JSON, reflect.TypeFor[ramen.RamenConfig](), "")

	if walk.wanted == "" {
		return &yamlfile.Error{Cause: fmt.Sprintf("%.200s", decoderError)}
	}

	subject := walk.misfit
	if subject == "" {
		subject = "the configuration"
	}

	return &yamlfile.Error{Line: new(yamlfile.Locator).Line(s.Document, walk.misfit, 0), Cause: subject + " must be " + walk.wanted}
}

// keyWalk compares a document with a Go type.
type keyWalk struct {
	unknown []UnknownKey
	// misfit is the path of the first value of the wrong type, and wanted describes the right one.
	misfit, wanted string
}

func (w *keyWalk) value(raw json.RawMessage, target reflect.Type, path string) {
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}

	var (
		members map[string]json.RawMessage
		items   []json.RawMessage
	)

	decodesItself := reflect.PointerTo(target).Implements(reflect.TypeFor[json.Unmarshaler]())

	switch {
	case target.Kind() == reflect.Struct && !decodesItself && json.Unmarshal(raw, &members) == nil:
		w.members(members, knownKeys(target), path)
	case target.Kind() == reflect.Slice && json.Unmarshal(raw, &items) == nil:
		for index, item := range items {
			w.value(item, target.Elem(), fmt.Sprintf("%s[%d]", path, index))
		}
	case w.wanted == "" && yaml.Unmarshal(raw, reflect.New(target).Interface()) != nil:
		w.misfit, w.wanted = path, describeType(target, decodesItself)
	}
}

func (w *keyWalk) members(members map[string]json.RawMessage, known map[string]reflect.Type, path string) {
	names := slices.Sorted(maps.Keys(known))

	for _, key := range slices.Sorted(maps.Keys(members)) {
		if match := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) }); match >= 0 {
			w.value(members[key], known[names[match]], joinKey(path, key))
		} else {
			w.unknown = append(w.unknown, UnknownKey{Parent: path, Name: key, Near: nearestKey(key, names)})
		}
	}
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

// nearestKey prefers a slip of the fingers, and then a key that holds the given one, as s3Bucket holds "bucket".
func nearestKey(key string, names []string) string {
	const longestKey, shortestPart = 64, 4

	if len(key) > longestKey {
		return ""
	}

	key = strings.ToLower(key)
	nearest, least := "", max(2, len(key)/4)+1

	for _, name := range names {
		if distance := levenshtein.ComputeDistance(key, strings.ToLower(name)); distance < least {
			nearest, least = name, distance
		}
	}

	part := strings.TrimPrefix(key, "s3")

	for _, name := range names {
		if nearest == "" && len(part) >= shortestPart && strings.Contains(strings.ToLower(name), part) {
			nearest = name
		}
	}

	return nearest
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
