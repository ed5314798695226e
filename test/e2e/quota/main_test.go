// Package quota_test runs the quota overlay on a cluster that has a Supervisor's CRDs.
package quota_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

var (
	box      *sandbox.Sandbox
	operator *sandbox.Operator
)

func TestMain(m *testing.M) {
	os.Exit(sandbox.Main(m, sandbox.Options{HubKinds: sandbox.SupervisorKinds}, func(ctx context.Context, s *sandbox.Sandbox) (err error) {
		box = s

		operator, err = s.Hub.Deploy(ctx, "quota")
		if err != nil {
			return err
		}

		operator.Args = []string{sandbox.LogReconciles}

		return s.Hub.EnsureNamespace(ctx, syncer.DriverNamespace)
	}))
}

// serveUsages makes newest the last served version of StoragePolicyUsage.
func serveUsages(t *testing.T, newest string) {
	t.Helper()

	published := box.CRD("StoragePolicyUsage")
	third := published.Spec.Versions[1].DeepCopy()
	third.Name = "v1alpha3"
	third.Schema.OpenAPIV3Schema.Properties["spec"].Properties["volumeAttributesClassName"] = apiextensionsv1.JSONSchemaProps{Type: "string"}

	versions := slices.Concat(published.Spec.Versions, []apiextensionsv1.CustomResourceDefinitionVersion{*third})
	for i := range versions {
		versions[i].Served, versions[i].Storage = versions[i].Name <= newest, versions[i].Name == newest
	}

	sandbox.Eventually(t, func() error {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := box.Hub.Get(t.Context(), client.ObjectKeyFromObject(published), &crd); err != nil {
			return err
		}

		crd.Spec.Versions = versions

		return box.Hub.Update(t.Context(), &crd)
	})
	sandbox.Eventually(t, func() error {
		found, err := kube.RegisterCNS(box.Hub.Config, kube.NewScheme())
		// v1alpha1 has no status subresource, so with it alone nothing is found.
		if cmp.Or(found.Usage, "v1alpha1") != newest {
			return errors.Join(err, fmt.Errorf("discovery still gives %+v", found))
		}

		return nil
	})
}

// start runs drlatch against a version of StoragePolicyUsage until the test ends, and returns a client of that version.
func start(t *testing.T, version string, args ...string) client.WithWatch {
	t.Helper()
	serveUsages(t, version)

	scheme := kube.NewScheme()
	cns.Versions{Usage: version, Quota: "v1alpha2"}.AddToScheme(scheme)
	c, err := client.NewWithWatch(box.Hub.Config, client.Options{Scheme: scheme})
	sandbox.Must(t, err)
	sandbox.Must(t, operator.Restart(t.Context(), args...))
	t.Cleanup(func() { sandbox.Must(t, operator.Stop(context.WithoutCancel(t.Context()))) })

	return c
}

// tenant is one test's namespace.
type tenant struct {
	*testing.T
	client    client.WithWatch
	namespace string
}

var tenants atomic.Int32

func newTenant(t *testing.T, c client.WithWatch) tenant {
	t.Helper()

	namespace := fmt.Sprintf("tenant-%d", tenants.Add(1))
	sandbox.Must(t, box.Hub.EnsureNamespace(t.Context(), namespace))

	return tenant{t, c, namespace}
}

func create[T client.Object](t tenant, object T) T {
	t.Helper()
	sandbox.Must(t, t.client.Create(t.Context(), object))

	return object
}

func (t tenant) usage(class string) *cns.StoragePolicyUsage {
	t.Helper()

	return create(t, syncer.Usage(t.namespace, class))
}

func (t tenant) volume(name, class string, size cns.Quantity) *cns.VolumeInfo {
	t.Helper()

	return create(t, syncer.Volume(t.namespace, name, class, size))
}

func (t tenant) patch(object client.Object, json string) {
	t.Helper()
	sandbox.Must(t, t.client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(json))))
}

func (t tenant) resize(volume *cns.VolumeInfo, size cns.Quantity) {
	t.Helper()
	t.patch(volume, fmt.Sprintf(`{"spec":{"validaggregatedsnapshotsize":true,"aggregatedsnapshotsize":%q}}`, size))
}

func (t tenant) invalidate(volume *cns.VolumeInfo) {
	t.Helper()
	t.patch(volume, `{"spec":{"validaggregatedsnapshotsize":false}}`)
}

// record writes a usage's quantities as another writer would.
func (t tenant) record(usage *cns.StoragePolicyUsage, json string) {
	t.Helper()

	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"quotaUsage":`+json+`}}`))
	sandbox.Must(t, t.client.Status().Patch(t.Context(), usage, patch))
}

// state is what a usage should show.
type state struct {
	used, reserved cns.Quantity
	flag           string
}

func known(used cns.Quantity) state   { return state{used: used, reserved: "0"} }
func flagged(used cns.Quantity) state { return state{used: used, reserved: "0", flag: "true"} }

func (t tenant) shows(usage *cns.StoragePolicyUsage, want state) error {
	var stored cns.StoragePolicyUsage
	if err := t.client.Get(t.Context(), client.ObjectKeyFromObject(usage), &stored); err != nil {
		return err
	}

	*usage = stored

	recorded := stored.Status.QuotaUsage
	if got := (state{recorded.Used, recorded.Reserved, stored.Annotations[cns.AnnotationMissingSnapshotCapacity]}); got != want {
		return fmt.Errorf("%s/%s shows %+v, want %+v", usage.Namespace, usage.Name, got, want)
	}

	return nil
}

func (t tenant) expect(usage *cns.StoragePolicyUsage, want state) {
	t.Helper()
	sandbox.Eventually(t, func() error { return t.shows(usage, want) })
}

// awaitReconcile comes before each check that something has not happened to a volume's account.
func (t tenant) awaitReconcile(volume *cns.VolumeInfo) {
	t.Helper()
	// The sandbox's own client does not know the CNS types, whose versions each test chooses.
	kind, err := t.client.GroupVersionKindFor(volume)
	sandbox.Must(t, err)

	trigger := &metav1.PartialObjectMetadata{ObjectMeta: volume.ObjectMeta}
	trigger.SetGroupVersionKind(kind)

	usage := syncer.Usage(t.namespace, volume.Spec.StorageClassName)
	sandbox.Must(t, operator.AwaitReconcile(t.Context(), sandbox.QuotaController, usage, trigger))
}

// writes returns the operator's requests to change this tenant's usages.
func (t tenant) writes(since time.Time) []sandbox.Request {
	t.Helper()

	writes, err := box.Hub.Writes(since)
	sandbox.Must(t, err)

	return slices.DeleteFunc(writes, func(r sandbox.Request) bool {
		return r.Object.Namespace != t.namespace || r.Object.Resource != "storagepolicyusages"
	})
}

func (t tenant) metric(name string) (float64, error) {
	return operator.Metric(t.Context(), "drlatch_quota_"+name, fmt.Sprintf("obj_namespace=%q", t.namespace))
}

func (t tenant) expectMetric(name string, want float64) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		got, err := t.metric(name)
		if err == nil && got != want {
			return fmt.Errorf("%s is %v, want %v", name, got, want)
		}

		return err
	})
}

// expectOneEvent waits for the only event of that reason about this tenant, which must contain the words.
func (t tenant) expectOneEvent(reason, words string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		var events eventsv1.EventList
		if err := t.client.List(t.Context(), &events); err != nil {
			return err
		}

		found := slices.DeleteFunc(events.Items, func(e eventsv1.Event) bool {
			return e.Reason != reason || e.Namespace != t.namespace && !strings.HasPrefix(e.Regarding.Name, t.namespace+"-")
		})
		if len(found) != 1 || found[0].Series != nil || !strings.Contains(found[0].Note, words) {
			return fmt.Errorf("want one %s event that says %q, got %+v", reason, words, found)
		}

		return nil
	})
}
