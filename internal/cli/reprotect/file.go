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
)

func defaultFile(key client.ObjectKey) string {
	return fmt.Sprintf("%.*s.%s.drpc.yaml", maxStem, key.Name, key.Namespace)
}

// load returns the DRPC that an earlier run saved, or nil if there is no file. Any other file is an error, so that it
// is never overwritten.
func load(path string, key client.ObjectKey) (*unstructured.Unstructured, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}

	foreign := func(why string) error {
		return fmt.Errorf("%s is not a file that reprotect saved for %s (%s): choose another with --file", path, key, why)
	}

	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, foreign("it is not a regular file of at most 4 MiB")
	}

	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}

	saved, err := decode(data)
	if err != nil {
		return nil, foreign(err.Error())
	}

	switch {
	case saved.GroupVersionKind() != readiness.UnstructuredDRPC(key).GroupVersionKind() || client.ObjectKeyFromObject(saved) != key:
		return nil, foreign("it holds another object")
	case replaces(saved) == "":
		return nil, foreign("it lacks the annotation " + wire.AnnotationReplaces)
	default:
		return saved, nil
	}
}

func decode(data []byte) (*unstructured.Unstructured, error) {
	var documents []yamlfile.Document

	for document, err := range yamlfile.Documents(data) {
		if err != nil {
			return nil, err
		}

		documents = append(documents, document)
	}

	if len(documents) != 1 {
		return nil, fmt.Errorf("it holds %d objects", len(documents))
	}

	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(documents[0].JSON) != nil {
		return nil, errors.New("it holds no Kubernetes object")
	}

	return object, nil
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
