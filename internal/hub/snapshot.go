package hub

import (
	"context"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Snapshot serves objects that were listed once as a cache would, so that the plugin can use an Observer. It copies
// nothing deeply, and lists only by one of ObserverIndexes.
type Snapshot struct {
	indexes []Index
	objects map[objectKey]client.Object
	indexed map[indexKey][]client.Object
}

type objectKey struct {
	kind reflect.Type
	client.ObjectKey
}

type indexKey struct {
	kind         reflect.Type
	index, value string
}

// NewSnapshot returns an empty Snapshot.
func NewSnapshot() *Snapshot {
	return &Snapshot{indexes: ObserverIndexes(), objects: map[objectKey]client.Object{}, indexed: map[indexKey][]client.Object{}}
}

// AddAll puts a list's items into a Snapshot.
func AddAll[T any, P interface {
	*T
	client.Object
}](s *Snapshot, items []T) {
	kind := reflect.TypeFor[P]()

	for i := range items {
		object := P(&items[i])
		s.objects[objectKey{kind, client.ObjectKeyFromObject(object)}] = object

		for _, index := range s.indexes {
			if reflect.TypeOf(index.Object) != kind {
				continue
			}

			for _, value := range index.Values(object) {
				key := indexKey{kind, index.Name, value}
				s.indexed[key] = append(s.indexed[key], object)
			}
		}
	}
}

// Get implements client.Reader.
func (s *Snapshot) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	object, found := s.objects[objectKey{reflect.TypeOf(into), key}]
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}

	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())

	return nil
}

// List implements client.Reader.
func (s *Snapshot) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	items, err := meta.GetItemsPtr(list)
	if err != nil {
		return err
	}

	options := (&client.ListOptions{}).ApplyOptions(opts)
	kind, field := reflect.PointerTo(reflect.TypeOf(items).Elem().Elem()), options.FieldSelector.Requirements()[0]

	var found []runtime.Object

	for _, object := range s.indexed[indexKey{kind, field.Field, field.Value}] {
		if options.Namespace == "" || options.Namespace == object.GetNamespace() {
			found = append(found, object)
		}
	}

	return meta.SetList(list, found)
}
