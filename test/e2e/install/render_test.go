// Package install tests what an administrator installs: the overlays, the chart, and the way back out.
package install

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/drlatch/drlatch/test/sandbox"
)

// manifests holds rendered objects under "Kind namespace/name".
type manifests map[string]*unstructured.Unstructured

func parse(t *testing.T, text string) manifests {
	t.Helper()

	objects := manifests{}

	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}

		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}

		sandbox.Must(t, err)

		if len(object.Object) == 0 {
			continue
		}

		key := object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
		if objects[key] != nil {
			t.Fatalf("%s is rendered twice", key)
		}

		objects[key] = object
	}
}

func (m manifests) decode(t *testing.T, key string, into any) {
	t.Helper()

	if m[key] == nil {
		t.Fatalf("%s is not rendered", key)
	}

	sandbox.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(m[key].Object, into, true))
}

// offline runs a program from the top of the checkout, with no cluster to reach.
func offline(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()

	var stderr bytes.Buffer

	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = root(t), &stderr

	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)

	out, err := cmd.Output()
	if err != nil {
		err = errors.Join(err, errors.New(stderr.String()))
	}

	return string(out), err
}

func root(t *testing.T) string {
	t.Helper()

	dir, err := filepath.Abs("../../..")
	sandbox.Must(t, err)

	return dir
}

func kustomize(t *testing.T, dir string) manifests {
	t.Helper()
	assets, err := sandbox.Assets(t.Context(), os.Stderr)
	sandbox.Must(t, err)
	out, err := offline(t, filepath.Join(assets, "kubectl"), "kustomize", dir)
	sandbox.Must(t, err)

	return parse(t, out)
}

func helm(t *testing.T) string {
	t.Helper()
	path, err := sandbox.Helm(t.Context(), os.Stderr)
	sandbox.Must(t, err)

	return path
}

func helmTemplate(t *testing.T, args ...string) (string, error) {
	t.Helper()

	return offline(t, helm(t), append([]string{"template", "drlatch", "charts/drlatch", "--namespace=drlatch-system"}, args...)...)
}

func chart(t *testing.T, args ...string) manifests {
	t.Helper()
	out, err := helmTemplate(t, args...)
	sandbox.Must(t, err)

	return parse(t, out)
}
