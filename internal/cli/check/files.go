package check

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drlatch/drlatch/internal/yamlfile"
)

const (
	stdinName = "<stdin>"
	// mostErrors keeps a folder of something else from flooding the terminal.
	mostErrors = 20
)

// reader turns paths into objects.
type reader struct {
	stdin io.Reader
	// The namespaces of objects that name none.
	namespace, ramenNamespace string
	locator                   yamlfile.Locator
}

func (r *reader) read(paths []string) (*objects, error) {
	found := newObjects()

	return found, r.eachDocument(paths, func(o *object) error {
		found.documents++

		return r.add(found, o)
	})
}

// eachDocument reports on every file that cannot be read, not only the first.
func (r *reader) eachDocument(paths []string, visit func(*object) error) error {
	var faults []error

	for _, path := range paths {
		files, err := filesIn(path)
		if err != nil {
			faults = append(faults, err)
		}

		for _, file := range files {
			if err := r.readFile(file, visit); err != nil {
				faults = append(faults, inFile(file, err))
			}

			if len(faults) >= mostErrors {
				return errors.Join(append(faults, errors.New("too many errors"))...)
			}
		}
	}

	return errors.Join(faults...)
}

// filesIn lists a folder's YAML and JSON files, less hidden ones. Any other path is read whatever it is called.
func filesIn(root string) ([]string, error) {
	if root == "-" {
		return []string{stdinName}, nil
	}

	if info, err := os.Stat(root); err != nil {
		return nil, inFile(root, err)
	} else if !info.IsDir() {
		return []string{root}, nil
	}

	var files []string

	// The separator makes the walk enter a root that is a link.
	top := root + string(filepath.Separator)

	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != top && strings.HasPrefix(entry.Name(), ".")

		switch {
		case err != nil:
			return inFile(path, err)
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			return nil
		}

		// A pipe would never end. A broken link is left for the read to report.
		if info, statErr := os.Stat(path); statErr != nil || info.Mode().IsRegular() {
			files = append(files, path)
		}

		return nil
	})

	return files, err
}

func (r *reader) readFile(file string, visit func(*object) error) error {
	data, err := r.contents(file)
	if err != nil {
		return err
	}

	empty := true

	for document, err := range yamlfile.Documents(data) {
		if err != nil {
			return err
		}

		if err := visit(&object{file: file, document: document, json: document.JSON}); err != nil {
			return err
		}

		empty = false
	}

	if empty && file == stdinName {
		return errors.New("it holds no document: did the command before the pipe fail?")
	}

	return nil
}

func (r *reader) contents(file string) ([]byte, error) {
	var data bytes.Buffer

	source := r.stdin

	if file == stdinName {
		if r.stdin == nil {
			return nil, errors.New("it can be read only once")
		}

		r.stdin = nil
	} else {
		opened, err := os.Open(filepath.Clean(file))
		if err != nil {
			return nil, err
		}
		defer opened.Close()

		if info, err := opened.Stat(); err == nil {
			if info.Size() > yamlfile.MaxBytes {
				return nil, yamlfile.ErrTooLarge
			}

			data.Grow(int(info.Size()) + bytes.MinRead)
		}

		source = opened
	}

	_, err := data.ReadFrom(io.LimitReader(source, yamlfile.MaxBytes+1))

	return data.Bytes(), err
}

// inFile gives an error the FILE:LINE form that editors and CI systems link to.
func inFile(file string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}

	if fault, ok := errors.AsType[*yamlfile.Error](err); ok && fault.Line > 0 {
		return fmt.Errorf("%s:%d: %s", file, fault.Line, fault.Cause)
	}

	return fmt.Errorf("%s: %w", file, err)
}
