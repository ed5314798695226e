// Package fleet_test runs the DRCluster and DRPolicy reconcilers, and the hub's metrics, in the sandbox. A cluster can be
// Metro or Regional but not both, so the tests take turns with the same two.
package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

var (
	sb              *sandbox.Sandbox
	operator        *sandbox.Operator
	hub, east, west *sandbox.Cluster

	must, eventually = sandbox.Must, sandbox.Eventually
)

func TestMain(m *testing.M) {
	os.Exit(sandbox.Main(m, sandbox.Options{Clusters: []string{"east", "west"}}, func(ctx context.Context, s *sandbox.Sandbox) (err error) {
		sb, hub, east, west = s, s.Hub, s.Cluster("east"), s.Cluster("west")

		err = hub.EnsureCreated(ctx, east.S3.Secret(), west.S3.Secret(), sandbox.HubConfigMap(sandbox.RamenConfig(east.S3, west.S3)))
		if err == nil {
			operator, err = hub.Install(ctx, "hub", sandbox.LogReconciles)
		}

		return err
	}))
}

// stays is for what must not happen to an object. After its reconcile, the stand-ins get time to carry out any wrong write.
func stays(t *testing.T, controller string, object client.Object, check func() error) {
	t.Helper()
	must(t, operator.AwaitReconcile(t.Context(), controller, object))
	sandbox.Consistently(t, settleTime, check)
}

// create makes objects that last as long as the test.
func create(t *testing.T, c *sandbox.Cluster, objects ...client.Object) {
	t.Helper()

	for _, object := range objects {
		must(t, c.Create(t.Context(), object))
		t.Cleanup(func() { remove(t, c, object) })
	}
}

// remove deletes an object and waits until it is gone. It works during a test's clean-up too.
func remove(t *testing.T, c *sandbox.Cluster, object client.Object) {
	t.Helper()
	must(t, client.IgnoreNotFound(c.Delete(context.Background(), object)))
	eventually(t, gone(c, object))
}

func gone(c *sandbox.Cluster, object client.Object) func() error {
	return func() error {
		left, _ := object.DeepCopyObject().(client.Object)

		err := c.Get(context.Background(), client.ObjectKeyFromObject(object), left)
		if apierrors.IsNotFound(err) {
			return nil
		}

		left.SetManagedFields(nil)
		text, _ := yaml.Marshal(left)

		return errors.Join(err, fmt.Errorf("%T %s is still on %s:\n%s", object, object.GetName(), c.Name, text))
	}
}

func patch(t *testing.T, object client.Object, mergePatch string) {
	t.Helper()
	must(t, hub.Patch(context.Background(), object, client.RawPatch(types.MergePatchType, []byte(mergePatch))))
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()

	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(manifest), object))

	return object
}

// withStorage gives both clusters the storage, and makes sure that their DRClusters exist.
func withStorage(t *testing.T, storage standin.Storage) {
	t.Helper()

	for _, c := range sb.Clusters {
		local := storage
		if local.StorageID == "" {
			local.StorageID = storage.Name + "-" + c.Name
		}

		create(t, c, local.Objects()...)
		must(t, hub.EnsureCreated(t.Context(), sandbox.DRCluster(c.Name, c.S3.Profile)))
	}
}

// withPolicy creates a policy over both clusters, and waits until it offers the storage and nothing else.
func withPolicy(t *testing.T, name, interval string, storage standin.Storage) *ramen.DRPolicy {
	t.Helper()
	withStorage(t, storage)

	policy := sandbox.DRPolicy(name, interval, "east", "west")
	create(t, hub, policy)
	eventually(t, has(drCluster("west"), "Validated=True/Succeeded"))
	eventually(t, func() error {
		return errors.Join(has(policy, "Validated=True/Succeeded", "PeerClassesDiscovered=True/Succeeded")(), offers(policy, storage.Name)())
	})

	return policy
}

func drCluster(name string) *ramen.DRCluster { return sandbox.DRCluster(name, "") }

func workOn(cluster, name string) *workv1.ManifestWork {
	return &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: name}}
}

func viewOn(cluster, name string) *view.ManagedClusterView {
	return &view.ManagedClusterView{ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: name}}
}

// reread replaces an object with what is stored. A plain Get would keep the fields that have been dropped.
func reread[T any, P interface {
	*T
	client.Object
}](c *sandbox.Cluster, object P) error {
	fresh := P(new(T))
	if err := c.Get(context.Background(), client.ObjectKeyFromObject(object), fresh); err != nil {
		return err
	}

	*object = *fresh

	return nil
}

// has checks a DRCluster's or a DRPolicy's conditions, each written as "Type=Status/Reason", at its current generation.
func has(object client.Object, want ...string) func() error {
	return func() (err error) {
		var conditions []metav1.Condition

		switch object := object.(type) {
		case *ramen.DRCluster:
			err = reread(hub, object)
			conditions = object.Status.Conditions
		case *ramen.DRPolicy:
			err = reread(hub, object)
			conditions = object.Status.Conditions
		}

		for _, text := range want {
			if !slices.ContainsFunc(conditions, func(c metav1.Condition) bool {
				return c.ObservedGeneration == object.GetGeneration() && fmt.Sprint(c.Type, "=", c.Status, "/", c.Reason) == text
			}) {
				return errors.Join(err, fmt.Errorf("%s at generation %d lacks %s: %+v", object.GetName(), object.GetGeneration(), text, conditions))
			}
		}

		return err
	}
}

func messageOf(conditions []metav1.Condition, conditionType string) string {
	return meta.FindStatusCondition(conditions, conditionType).Message
}

func offers(policy *ramen.DRPolicy, classes ...string) func() error {
	return func() error {
		err := reread(hub, policy)

		var got []string
		for _, entry := range slices.Concat(policy.Status.Sync.PeerClasses, policy.Status.Async.PeerClasses) {
			got = append(got, entry.StorageClassName)
		}

		return errors.Join(err, equal(classes, got))
	}
}

func equal[T any](want, got T) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}

	return nil
}

// protect deploys an application on east, and disables DR for it at the end of the test.
func protect(t *testing.T, app sandbox.App) sandbox.App {
	t.Helper()
	t.Cleanup(func() { remove(t, hub, app.DRPC()) })
	must(t, sb.Protect(t.Context(), app))

	return app
}

// cutOff kills a site and its store until the returned function is called, or the test ends.
func cutOff(t *testing.T, c *sandbox.Cluster) (restore func()) {
	t.Helper()
	must(t, c.CutOff(t.Context()))

	down := true
	restore = func() {
		if down {
			down = false

			must(t, c.Restore(context.Background()))
		}
	}
	t.Cleanup(restore)

	return restore
}
