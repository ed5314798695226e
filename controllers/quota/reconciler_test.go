package quota

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/usage"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

const tenant = "tenant"

var gold = usage.Account{Namespace: tenant, Policy: syncer.Policy("gold"), StorageClass: "gold"}

// fixture is a reconciler over controller-runtime's fake client. test/e2e/quota has the real API server.
type fixture struct {
	*testing.T

	reconciler *reconciler
	store      client.Client
	recorder   *events.FakeRecorder
	// writes lists the reconciler's attempts, as "status" or "metadata".
	writes []string
	// beforeWrite, if set, runs first. Its error fails the write.
	beforeWrite func() error
}

func newFixture(t *testing.T, mode Mode, objects ...client.Object) *fixture {
	t.Helper()

	scheme := runtime.NewScheme()
	cns.Versions{Usage: "v1alpha3", Quota: "v1alpha2"}.AddToScheme(scheme)

	store := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).
		WithStatusSubresource(&cns.StoragePolicyUsage{}).
		WithIndex(&cns.VolumeInfo{}, accountIndex, indexBy(usage.ChargedTo)).
		WithIndex(&cns.StoragePolicyUsage{}, accountIndex, indexBy(usage.RecordedBy)).
		Build()
	f := &fixture{T: t, store: store, recorder: events.NewFakeRecorder(16)}

	write := func(what string, send func() error) error {
		f.writes = append(f.writes, what)

		if f.beforeWrite != nil {
			if err := f.beforeWrite(); err != nil {
				return err
			}
		}

		return send()
	}
	watched := interceptor.NewClient(store, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
			return write("metadata", func() error { return c.Patch(ctx, o, patch) })
		},
		SubResourcePatch: func(
			ctx context.Context, c client.Client, name string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
		) error {
			return write(name, func() error { return c.SubResource(name).Patch(ctx, o, patch) })
		},
	})
	f.reconciler = &reconciler{cache: store, client: watched, events: f.recorder, mode: mode, lastResults: newLastResults()}

	return f
}

func (f *fixture) must(err error) {
	f.Helper()

	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) expect(what string, got, want any) {
	f.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) reconcile() {
	f.Helper()

	_, err := f.reconciler.Reconcile(f.Context(), gold)
	f.must(err)
}

func (f *fixture) usage() *cns.StoragePolicyUsage {
	f.Helper()

	stored := &cns.StoragePolicyUsage{}
	f.must(f.store.Get(f.Context(), client.ObjectKey{Namespace: tenant, Name: gold.UsageName()}, stored))

	return stored
}

// record writes the usage's quantities as the syncer would.
func (f *fixture) record(used, reserved cns.Quantity) error {
	stored := f.usage()
	stored.Status.QuotaUsage = cns.QuotaUsage{Used: used, Reserved: reserved}

	return f.store.Status().Update(f.Context(), stored)
}

// expectEvents takes the events so far, and checks that there is one for each phrase.
func (f *fixture) expectEvents(phrases ...string) {
	f.Helper()

	if len(f.recorder.Events) != len(phrases) {
		f.Fatalf("there are %d events, want %q", len(f.recorder.Events), phrases)
	}

	for _, phrase := range phrases {
		event := <-f.recorder.Events
		if !strings.Contains(event, phrase) {
			f.Errorf("the event %q lacks %q", event, phrase)
		}
	}
}

// expectSeries checks all the samples of one metric.
func (f *fixture) expectSeries(name string, samples ...string) {
	f.Helper()

	registry := prometheus.NewPedanticRegistry()
	f.must(registry.Register(&collector{lastResults: f.reconciler.lastResults, quotas: f.store}))

	families, err := registry.Gather()
	f.must(err)

	var got []string

	for _, family := range families {
		if family.GetName() == "drlatch_quota_"+name {
			for _, sample := range family.GetMetric() {
				// The labels are sorted, and obj_name is the first.
				got = append(got, fmt.Sprint(sample.GetLabel()[0].GetValue(), "=", int64(sample.GetGauge().GetValue())))
			}
		}
	}

	f.expect(name, got, samples)
}

func volume(name string, size cns.Quantity) *cns.VolumeInfo {
	return syncer.Volume(tenant, name, "gold", size)
}

func unmeasured(name string, lastSize cns.Quantity) *cns.VolumeInfo {
	v := volume(name, lastSize)
	v.Spec.ValidSnapshotSize = false

	return v
}

func recorded(used, reserved cns.Quantity, annotations map[string]string) *cns.StoragePolicyUsage {
	u := syncer.Usage(tenant, "gold")
	u.Annotations, u.Status.QuotaUsage = annotations, cns.QuotaUsage{Used: used, Reserved: reserved}

	return u
}

func TestEnforceWritesOnlyWhatDiffers(t *testing.T) {
	flagged := map[string]string{cns.AnnotationMissingSnapshotCapacity: "true"}

	tests := map[string]struct {
		volume        *cns.VolumeInfo
		before, after *cns.StoragePolicyUsage
		writes        []string
		events        []string
	}{
		"a right total in another spelling": {
			volume: volume("a", "1Ki"), before: recorded("1024", "0", nil), after: recorded("1024", "0", nil),
		},
		"a wrong total, beside a reservation": {
			volume: volume("a", "1Ki"), before: recorded("9Ki", "5Ki", nil), after: recorded("1Ki", "5Ki", nil),
			writes: []string{"status"},
		},
		"a new usage and an unknown size": {
			volume: unmeasured("a", "1Ki"), before: recorded("", "", nil), after: recorded("1Ki", "0", flagged),
			writes: []string{"status", "metadata"}, events: []string{"volume tenant-a is unknown"},
		},
		"a size that is known again": {
			volume: volume("a", "1Ki"), before: recorded("1Ki", "0", flagged), after: recorded("1Ki", "0", nil),
			writes: []string{"metadata"},
		},
		"a volume of another class": {
			volume: syncer.Volume(tenant, "a", "silver", "1Ki"), before: recorded("1Ki", "0", nil), after: recorded("0", "0", nil),
			writes: []string{"status"},
		},
	}

	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Enforce, test.volume, test.before)

			// The second reconcile must add neither a write nor an event.
			f.reconcile()
			f.reconcile()

			f.expect("status", f.usage().Status, test.after.Status)
			f.expect("annotations", f.usage().Annotations, test.after.Annotations)
			f.expect("writes", f.writes, test.writes)
			f.expectEvents(test.events...)
			f.expectSeries("drift_bytes", "gold-snapshot-usage=0")
		})
	}
}

func TestAReservationMadeAfterTheReadSurvives(t *testing.T) {
	f := newFixture(t, Enforce, volume("a", "1Ki"), recorded("3Ki", "0", nil))
	f.beforeWrite = func() error { return f.record("3Ki", "5Ki") }

	// The conflict is no error: the syncer's write queues the account again.
	f.reconcile()
	f.expect("after the conflict", f.usage().Status.QuotaUsage, cns.QuotaUsage{Used: "3Ki", Reserved: "5Ki"})

	f.beforeWrite = nil
	f.reconcile()
	f.expect("after the next reconcile", f.usage().Status.QuotaUsage, cns.QuotaUsage{Used: "1Ki", Reserved: "5Ki"})
}

func TestAFailedWriteIsRetriedAndShowsAsDrift(t *testing.T) {
	refusal := errors.New("refused")
	f := newFixture(t, Enforce, unmeasured("a", "1Ki"), recorded("3Ki", "0", nil))
	f.beforeWrite = func() error { return refusal }

	if _, err := f.reconciler.Reconcile(t.Context(), gold); !errors.Is(err, refusal) {
		t.Errorf("got %v, want the write's error", err)
	}

	f.expectEvents()
	f.expectSeries("drift_bytes", "gold-snapshot-usage=2048")
	f.expectSeries("annotation_drift", "gold-snapshot-usage=1")
}

func TestReportModeTellsOfEachDriftOnce(t *testing.T) {
	f := newFixture(t, Report, volume("a", "1Ki"), recorded("3Ki", "0", nil))

	f.reconcile()
	f.reconcile()
	f.expectEvents("it records 3Ki, but its volumes' snapshots total 1Ki")

	f.must(f.record("0", "0"))
	f.reconcile()
	f.expectEvents("it records 0,")
	f.expectSeries("drift_bytes", "gold-snapshot-usage=-1024")

	f.must(f.record("1Ki", "0"))
	f.reconcile()
	f.expectEvents()
	f.expect("writes", f.writes, []string(nil))
}

func TestAMissingUsageIsReportedOnceAndNotCreated(t *testing.T) {
	f := newFixture(t, Enforce, volume("new", ""))

	f.reconcile()
	f.expectEvents()

	f.must(f.store.Create(t.Context(), volume("a", "1Ki")))
	f.reconcile()
	f.reconcile()
	f.expectEvents(`No StoragePolicyUsage records the snapshots of StorageClass "gold"`)
	f.expectSeries("missing_usage", "gold-snapshot-usage=1")

	f.must(f.store.Create(t.Context(), syncer.Usage(tenant, "gold")))
	f.reconcile()
	f.expectSeries("missing_usage")
	f.expectSeries("snapshot_bytes", "gold-snapshot-usage=1024")
}

func TestSeriesGoWithTheirAccount(t *testing.T) {
	data := volume("a", "1Ki")
	f := newFixture(t, Enforce, data, recorded("0", "2Ki", nil), syncer.Quota(tenant, "gold", "8Ki"))

	f.reconcile()
	f.expectSeries("snapshot_bytes", "gold-snapshot-usage=1024")
	f.expectSeries("used_bytes", "gold-storagepolicyquota=1024")
	f.expectSeries("reserved_bytes", "gold-storagepolicyquota=2048")
	f.expectSeries("limit_bytes", "gold-storagepolicyquota=8192")

	f.must(errors.Join(f.store.Delete(t.Context(), data), f.store.Delete(t.Context(), f.usage())))
	f.reconcile()
	f.expectSeries("snapshot_bytes")
	f.expect("accounts", len(f.reconciler.lastResults.all()), 0)
}

func TestTwoAccountsWithOneUsageNameDoNotFailTheScrape(t *testing.T) {
	f := newFixture(t, Enforce)

	for _, account := range []usage.Account{{StorageClass: "vac-fast"}, {AttributesClass: "fast"}} {
		f.reconciler.lastResults.put(account, entry{total: usage.Total{Bytes: 1}})
	}

	f.expectSeries("missing_usage", "vac-fast-snapshot-usage=1")
}

func TestAnUnknownModeIsRefused(t *testing.T) {
	mode := Report

	if err := mode.Set("Enforce"); err == nil || mode != Report {
		t.Errorf("got the mode %s and the error %v", mode, err)
	}
}
