package standin_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/test/sandbox"
)

// The stand-ins are tested without drlatch: these tests play the hub's part themselves.
var hub, east *sandbox.Cluster

func TestMain(m *testing.M) {
	os.Exit(sandbox.Main(m, sandbox.Options{Clusters: []string{"east"}}, func(ctx context.Context, s *sandbox.Sandbox) error {
		hub, east = s.Hub, s.Clusters[0]
		config := sandbox.HubConfigMap(sandbox.RamenConfig(east.S3))

		config.Name = "ramen-dr-cluster-operator-config"
		if err := east.EnsureCreated(ctx, config, east.S3.Secret()); err != nil {
			return err
		}

		if err := sandbox.AddStorage(ctx, sandbox.NativeStorage(sandbox.NativeClass), east); err != nil {
			return err
		}

		return sandbox.AddStorage(ctx, sandbox.VolSyncStorage(sandbox.VolSyncClass), east)
	}))
}

func create(t *testing.T, c *sandbox.Cluster, objects ...client.Object) {
	t.Helper()

	for _, obj := range objects {
		if namespace := obj.GetNamespace(); namespace != "" {
			sandbox.Must(t, c.EnsureNamespace(t.Context(), namespace))
		}

		sandbox.Must(t, c.Create(t.Context(), obj))
	}
}

func edit(t *testing.T, c client.Client, obj client.Object, change func()) {
	t.Helper()
	sandbox.Must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}

		change()

		return c.Update(t.Context(), obj)
	}))
}

// await reads obj again until holds is true.
func await(t *testing.T, c client.Client, obj client.Object, holds func() bool) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); err != nil || holds() {
			return err
		}

		obj.SetManagedFields(nil)
		text, _ := yaml.Marshal(obj)

		return fmt.Errorf("not as expected:\n%s", text)
	})
}

func awaitPresent(t *testing.T, c client.Client, obj client.Object) {
	t.Helper()
	await(t, c, obj, func() bool { return obj.GetDeletionTimestamp() == nil })
}

func awaitGone(t *testing.T, c client.Client, obj client.Object) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there: %w", obj.GetName(), err)
		}

		return nil
	})
}

func remove(t *testing.T, c client.Client, obj client.Object) {
	t.Helper()
	sandbox.Must(t, c.Delete(t.Context(), obj))
	awaitGone(t, c, obj)
}

// says reports whether a condition, written as "Status/Reason: message", contains text.
func says(conditions []metav1.Condition, kind, text string) bool {
	c := meta.FindStatusCondition(conditions, kind)

	return c != nil && strings.Contains(fmt.Sprintf("%s/%s: %s", c.Status, c.Reason, c.Message), text)
}

func configMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Data:       map[string]string{"value": value},
	}
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()

	obj := &unstructured.Unstructured{}
	sandbox.Must(t, yaml.Unmarshal([]byte(manifest), obj))

	return obj
}

func field(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)

	return fmt.Sprint(value)
}
