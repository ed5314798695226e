package reprotect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

const (
	// maxFileSize is well above the largest object that an API server stores.
	maxFileSize = 4 << 20
	// maxStem keeps the default name within what file systems allow.
	maxStem = 150

	fileSuffix = ".drpc.yaml"
)

func defaultFile(key client.ObjectKey) string {
	return fmt.Sprintf("%.*s.%s%s", maxStem, key.Name, key.Namespace, fileSuffix)
}

// load returns the DRPC that an earlier run saved, or nil if there is no file. Any other file is an error, so that it
// is never overwritten.
func load(path string, key client.ObjectKey) (*unstructured.Unstructured, error) {
	objects, err := readObjects(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	foreign := func(why string) error {
		return fmt.Errorf("%s is not a file that reprotect saved for %s (%s): choose another with --file", path, key, why)
	}

	switch {
	case errors.As(err, new(*fs.PathError)):
		return nil, err
	case err != nil:
		return nil, foreign(err.Error())
	case len(objects) != 1:
		return nil, foreign(fmt.Sprintf("it holds %d objects", len(objects)))
	case objects[0].GroupVersionKind() != readiness.UnstructuredDRPC(key).GroupVersionKind() || client.ObjectKeyFromObject(objects[0]) != key:
		return nil, foreign("it holds another object")
	case replaces(objects[0]) == "":
		return nil, foreign("it lacks the annotation " + wire.AnnotationReplaces + "; a changed DRPC is given with -f")
	default:
		return objects[0], nil
	}
}

// savedHere returns the selected applications that an earlier run has left a file for in the current folder.
func savedHere(selection readiness.Selection) ([]client.ObjectKey, error) {
	paths, err := filepath.Glob("*" + fileSuffix)

	var keys []client.ObjectKey

	for _, path := range paths {
		objects, _ := readObjects(path)
		if len(objects) != 1 || replaces(objects[0]) == "" || !selection.Matches(objects[0]) {
			continue
		}

		if key := client.ObjectKeyFromObject(objects[0]); defaultFile(key) == path {
			keys = append(keys, key)
		}
	}

	return keys, err
}

func readObjects(path string) ([]*unstructured.Unstructured, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}

	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, errors.New("it is not a regular file of at most 4 MiB")
	}

	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}

	var objects []*unstructured.Unstructured

	for document, err := range yamlfile.Documents(data) {
		if err != nil {
			return nil, err
		}

		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON(document.JSON) != nil {
			return nil, errors.New("it holds something that is no Kubernetes object")
		}

		objects = append(objects, object)
	}

	return objects, nil
}

func replaces(drpc client.Object) string {
	return drpc.GetAnnotations()[wire.AnnotationReplaces]
}

// save writes the whole file or none of it, and to the disk: it is about to be the only copy.
func save(path string, drpc *unstructured.Unstructured) error {
	data, err := yaml.Marshal(drpc)
	if err != nil {
		return err
	}

	file, err := os.CreateTemp(filepath.Dir(path), ".drlatch-*")
	if err != nil {
		return fmt.Errorf("saving the DRPC (see --file): %w", err)
	}

	_, err = file.Write(data)

	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}

	if err != nil {
		return fmt.Errorf("saving the DRPC (see --file): %w", errors.Join(err, os.Remove(file.Name())))
	}

	return nil
}
